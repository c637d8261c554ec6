# Writes the report that report.test.js opens, and the results that it should show.
#   Rscript tools/report/write-fixture.R DIRECTORY
library(zipgm)
options(cli.progress_show_after = Inf)
directory <- commandArgs(trailingOnly = TRUE)
set.seed(1)
counts <- gut_example$counts
# More edges than one page of a table shows.
counts[, 41:60] <- stats::rpois(200 * 20, counts[, 21:40])
# Text that HTML, CSV or a spreadsheet could take for something else.
awkward_names <- c(
  "<img src=x onerror=alert(1)>&", "=1+1", "332608", "SEPT2", "</script>, \"quoted\"\n\u00e9"
)
colnames(counts)[match(gut_example$truth$taxa[1:5], colnames(counts))] <- awkward_names
counts <- cbind(counts, Rara_avis = rep(c(5, 0), c(12, nrow(counts) - 12)))
samples <- gut_example$samples
samples$diagnosis <- ifelse(samples$diagnosis == "ibd", "<b>ibd</b>", "healthy")
results <- zipgm_report(
  counts, "diagnosis",
  samples = samples, groups = "subject", baseline = "healthy", min_prevalence = 0.1, threads = 1,
  file = file.path(directory, "report.html")
)
jsonlite::write_json(
  list(tests = tidy(results$tests), edges = tidy(results$network)),
  file.path(directory, "results.json"),
  digits = NA
)

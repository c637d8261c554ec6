# Tests the installed package, from the repository's root, and ends with a count of the tests.
#   Rscript tools/run-tests.R [PATTERN]
pattern <- commandArgs(trailingOnly = TRUE)
# Tests run in their own directory, so the path to the public tables must be absolute.
Sys.setenv(
  NOT_CRAN = "true",
  ZIPGM_DATA = normalizePath(Sys.getenv("ZIPGM_DATA", "../shared/data"), mustWork = FALSE)
)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(pattern) > 0) pattern[1],
  reporter = testthat::SummaryReporter$new(show_praise = FALSE, max_reports = 50),
  package = "zipgm", load_package = "installed", stop_on_failure = FALSE
))
seconds <- sort(tapply(results$real, results$file, sum), decreasing = TRUE)
cat("The slowest files, in seconds:\n")
print(round(utils::head(seconds, 6)))
failed <- results$failed > 0 | results$error
skipped <- results$skipped & !failed
passed <- !failed & !skipped
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(passed), sum(failed), sum(skipped)))
quit(status = as.integer(any(failed)))

# tools/report/report.test.js tests the page in a browser.
skip_if_not_installed("DT")

study <- simulate_effect_study()
counts <- cbind(study$counts[, 1:14], Rara = rep(c(9, 0, 0, 0, 0), 24))
# One strong edge, whose taxa are both null.
counts[, 6] <- counts[, 6] + 4 * counts[, 5]
file <- withr::local_tempfile(fileext = ".html")
read_page <- function(file) paste(readLines(file, encoding = "UTF-8"), collapse = "\n")
# Some tests need the sections' text alone, and figures take most of a report's time.
render_text <- function(x, y, ...) {
  arguments <- list(..., threads = 1)
  design <- read_report_design(x, y, arguments)
  results <- run_report_analyses(design, arguments, 0.1)
  report <- c(results, list(design = design, arguments = arguments, fdr = 0.1))
  report <- c(report, prepare_report_tables(report))
  parts <- list(
    build_summary_section(report),
    build_tests_table(report$table, report$displayed, report, "taxa"),
    build_methods_section(report),
    build_skipped_note(report, "assessment"), htmltools::HTML(format_taxon_details(report))
  )
  c(results, text = gsub("\\s+", " ", as.character(htmltools::tagList(parts))))
}
set.seed(1)
results <- zipgm_report(
  counts, "status",
  samples = study$samples, covariates = ~date, groups = c("cage", "mouse"), cohort = "site",
  baseline = "control", min_prevalence = 0.3, threads = 1, file = file
)

test_that("every analysis has the design, and equals that of the exported function", {
  run_method <- function(method, ...) {
    method(
      counts, "status", ...,
      samples = study$samples, covariates = ~date, groups = c("cage", "mouse"), cohort = "site",
      baseline = "control"
    )
  }
  expect_length(results$skipped, 0)
  expect_identical(results$tests, run_method(taxon_tests, min_prevalence = 0.3))
  expect_identical(tidy(results$diversity), tidy(run_method(test_diversity)))
  expected <- run_method(compare_networks, min_prevalence = 0.3)
  expect_identical(results$comparison$pairs, expected$pairs)
  for (name in c("global", "assessment", "network")) {
    notes <- paste(results[[name]]$notes, collapse = " ")
    expect_match(notes, "date .*cohort.* 60 units of mouse, nested in 20 units of cage")
  }
})

test_that("the methods state the design, the filter, the folds and the network's adjustment", {
  methods <- sub(".*<section id=\"methods\">", "", read_page(file))
  expected <- c(
    "The baseline of status is control", "Adjusted for date (a date, in days)",
    "at least 30% of the samples; 14 of the 15 were tested", "nested cross-validation with 5 folds",
    "The network is adjusted for date", "The network is adjusted for status too", "own methods"
  )
  for (text in expected) expect_match(methods, text, fixed = TRUE)
})

test_that("the page loads nothing, and a taxon's details have its own samples", {
  page <- read_page(file)
  expect_false(grepl("(src|srcset|href)=\"(?!data:|#)", page, perl = TRUE))
  encoded <- sub('(?s).*id="details" data-strings="[^,]*,([^"]*)".*', "\\1", page, perl = TRUE)
  json <- memDecompress(base64enc::base64decode(encoded), "gzip", asChar = TRUE)
  details <- grep("<h2>Casimonas</h2>", jsonlite::fromJSON(json), value = TRUE)
  percentages <- 100 * prop.table(counts, 1)[counts[, "Casimonas"] > 0, "Casimonas"]
  expect_match(details, sprintf(
    "<b>case</b>: present in %d of 60 .*with median %.2g%%", length(percentages),
    median(percentages)
  ))
  expect_match(details, "<b>control</b>: present in 0 of 60.*It is a bound")
})

test_that("a file is replaced only on request, and a bad path is refused before any work", {
  before <- read_page(file)
  expect_refused(zipgm_report(counts, study$samples$status, file = file), "file", "overwrite")
  expect_refused(zipgm_report(stop("read"), file = file.path(file, "a.html")), "file", "directory")
  expect_refused(zipgm_report(counts, study$samples$status), pattern = "file")
  expect_refused(zipgm_report(counts, "missing", file = file, overwrite = TRUE), "column")
  expect_refused(zipgm_report(counts, fold = 3, file = file, overwrite = TRUE), pattern = "fold")
  expect_identical(read_page(file), before)
})

test_that("only an error that says that an analysis does not apply skips it", {
  expect_identical(catch_inapplicable(stop_zipgm("too_few_samples", "Too few.")), "Too few.")
  expect_error(catch_inapplicable(stop("bug")), "bug")
  expect_error(catch_inapplicable(check_number("a")), class = "zipgm_error_argument")
  withr::local_options(zipgm.max_memory = 1e5)
  expect_error(catch_inapplicable(zipgm_network(counts)), class = "zipgm_error_memory")
})

test_that("three classes get each contrast's discoveries, and an AUC each", {
  report <- render_text(counts, study$samples$arm)
  direct <- taxon_tests(counts, study$samples$arm, contrasts = "pairwise")
  expect_identical(report$contrasts, direct)
  count <- sum(selected_taxa(direct)$term == "c against b")
  expect_match(report$text, paste(count, "of 15 taxa differs? in the contrast c against b"))
  expect_match(report$text, "AUC of each class against the rest: a [0-9.]+, b")
})

test_that("a survival report explains hazard ratios, and no fold change", {
  report <- render_text(counts, survival::Surv(study$samples$time, seq_len(120) %% 4 > 0))
  expect_named(report$skipped, "comparison")
  expect_match(report$text, "With a higher hazard.*Hazard ratio, per SD of rank.*Cox model")
  expect_false(grepl("fold change", report$text))
})

test_that("a formula's other variables are covariates of the network", {
  report <- render_text(counts, ~ date + status, samples = study$samples)
  expect_match(report$text, "does not apply. Prediction needs one outcome")
  direct <- compare_networks(counts, "status", covariates = ~date, samples = study$samples)
  expect_equal(report$comparison$pairs, direct$pairs)
})

test_that("a fit supplies its data, and an identifier has one label everywhere", {
  colnames(counts) <- 1000 + seq_len(15)
  taxonomy <- data.frame(
    Family = paste0("Family", gl(5, 3, labels = letters[1:5])),
    Genus = paste0("Genus", letters[1:15]), row.names = colnames(counts)
  )
  report <- render_text(empty_model(counts, study$samples$status, taxonomy = taxonomy), NULL)
  expect_length(report$skipped, 0)
  label <- plot(report$tests, taxa = "1001")$data$label[1]
  expect_identical(label, "Genusa (1001)")
  expect_match(report$text, paste0("<td><button[^>]*>\\Q", label, "\\E</button>"), perl = TRUE)
  direct <- taxon_tests(counts, study$samples$status, taxonomy = taxonomy, rank = "all")
  expect_identical(report$clades$q_value, direct$q_value)
  median_percentage <- stats::median(100 * rowSums(prop.table(counts, 1)[1:60, 1:3]))
  expect_match(report$text, sprintf(
    "<h2>Familya</h2>[^/]*/p><h3>Data</h3><p><b>case</b>[^<]*with median %.2g%%", median_percentage
  ))
})

test_that("a taxonomy that has no clade adds no rows", {
  taxonomy <- data.frame(
    Kingdom = "Bacteria", Genus = colnames(counts), row.names = colnames(counts)
  )
  design <- read_report_design(counts, study$samples$status, list(taxonomy = taxonomy))
  report <- list(
    design = design, fdr = 0.1, tests = taxon_tests(share_design(design)),
    clades = taxon_tests(share_design(design), rank = "all")
  )
  expect_setequal(prepare_report_tables(report)$catalogue$taxon, colnames(counts))
})

test_that("a CSV field is unchanged, unless a spreadsheet would run it", {
  text <- c("332608", "007", "SEPT2", "-80C", "a, \"b\"\nc", "=1+1", "@x", "-2+cmd|'x'!A0")
  parsed <- utils::read.csv(
    text = format_csv_fields(text), header = FALSE, colClasses = "character"
  )
  expect_identical(parsed[[1]], paste0(rep(c("", "'"), c(5, 3)), text))
  expect_identical(format_csv_fields(c(-Inf, NA, 1 / 3)), c("-Inf", "", "0.3333333333"))
})

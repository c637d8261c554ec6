tests <- taxon_tests(example_fit(covariates = ~ age + site, groups = "subject"))
study <- simulate_effect_study()

# Numbers belong to the methods' own tests, so the snapshots record the wording and the columns.
expect_printout <- function(result, ...) {
  lines <- withr::with_options(list(width = 1000), utils::capture.output(print(result, ...)))
  lines <- gsub(" +", " ", gsub("-?\\b[0-9][0-9.,]*(e-[0-9]+)?(?<![.,])", "#", lines, perl = TRUE))
  expect_snapshot(writeLines(strwrap(lines, 90, exdent = 2)))
}

test_that("printouts name both classes, the unit of a number, and the type of the table", {
  run_tests <- function(y, ..., x = study$counts, others_separate = FALSE) {
    tests <- taxon_tests(x, y, samples = study$samples, ...)
    tests$others_separate <- others_separate
    tests$q_conditional <- if (others_separate) NA else c(0, rep(1, 29))
    tests
  }
  expect_printout(run_tests("status", groups = c("cage", "mouse")), fdr = 0.01, n = 1)
  expect_printout(run_tests("status", cohort = "site"), fdr = 1e-4, n = 1)
  expect_printout(run_tests("arm", others_separate = TRUE), fdr = 1e-4, n = 1)
  expect_printout(run_tests("date"), fdr = 1e-4, n = 1)
  expect_printout(run_tests(survival::Surv(study$samples$time, rep(1, 120))), fdr = 1e-4, n = 1)
  logs <- log(study$counts + 1)
  log_tests <- run_tests("status", x = logs, transform = "none", depth = "adjust")
  expect_printout(log_tests, fdr = 0, n = 0)
  withr::local_seed(1)
  expect_printout(global_test(study$counts, study$samples$status, permutations = 99))
})

test_that("the printed counts are the signs of effect_size, even where a fold change differs", {
  tests$estimate <- -abs(tests$estimate)
  signs <- sign(selected_taxa(tests)$effect_size)
  expect_match(printed(tests), sprintf(
    "^%d of 60 taxa .* %d higher in ibd than in healthy, and %d higher in healthy than in ibd",
    length(signs), sum(signs > 0), sum(signs < 0)
  ))
  expect_match(printed(tests), "age \\(a number\\), site \\(2 classes\\)")
})

test_that("a taxon that one class lacks is printed as a bound, on the correct side", {
  test_status <- function(...) taxon_tests(study$counts, "status", samples = study$samples, ...)
  expect_match(printed(test_status()), "Casimonas +-0.[0-9]+ < -[0-9.]+ below -[0-9.]+ ")
  expect_match(printed(test_status(baseline = "control")), "Casimonas +0.[0-9]+ > [0-9.]+ above ")
  expect_false(grepl("Inf", printed(test_status())))
})

test_that("an interaction's columns are named by their classes", {
  is_affected <- study$samples$arm == "c" & study$samples$site == "south"
  study$counts[is_affected, 5] <- 20 * study$counts[is_affected, 5]
  tests <- taxon_tests(study$counts, ~ site * arm, samples = study$samples)
  expect_match(printed(tests), "largest interaction: .* Nulla_a south:c ")
  expect_match(levels(plot(tests)$data$panel), "^interaction south:c$", all = FALSE)
})

test_that("a printout fits the console, and omits the prevalences if they do not", {
  colnames(study$counts)[1] <- "Lachnospiraceae bacterium 9 143B"
  tests <- taxon_tests(study$counts, study$samples$status)
  expect_lte(max(nchar(utils::capture.output(print(tests)))), 80)
  expect_false(grepl("prevalence", printed(tests)))
  withr::local_options(width = 100)
  expect_match(printed(tests), "prevalence is in control / case")
})

test_that("a table prints its measurement type", {
  expect_match(printed(microbiome_data(study$counts)), "The values are read counts")
  expect_match(printed(microbiome_data(prop.table(study$counts, 1))), "rescaled read counts")
  expect_false(grepl("The values are", printed(microbiome_data((study$counts > 200) + 0))))
})

test_that("tests of format 2 are printed with the baseline that they implied", {
  saved <- readRDS(test_path("fixtures", "results-format-2.rds"))$zipgm_tests$result
  expect_match(printed(saved), "higher in ibd than in healthy")
  expect_false(grepl(" effect ", printed(saved)))
  for (type in c("effects", "parts", "volcano", "heatmap", "data")) expect_draws(plot(saved, type))
})

test_that("tidy() and summary() give plain tables", {
  expect_equal(summary(tests)$marginal[3], nrow(selected_taxa(tests)))
  expect_identical(names(attributes(tidy(tests))), c("names", "class", "row.names"))
  expect_refused(tidy(tests, conf.int = TRUE), pattern = "conf.int")
  expect_refused(tidy(tests, by = "cohort"), pattern = "no cohorts")
})

test_that("sorted or selected rows can be plotted, and selected columns are a plain data frame", {
  subsets <- list(subset(tests, log2_fold_change < 0), tests[0, ], tail(tests, 1))
  for (rows in subsets) {
    expect_s3_class(rows, "zipgm_tests")
    expect_output(print(rows))
    for (type in c("effects", "parts", "volcano", "heatmap")) expect_draws(plot(rows, type))
  }
  expect_identical(class(tests[c("taxon", "q_value")]), "data.frame")
  expect_identical(tests[2, "taxon"], tests$taxon[2])
})

# A result of every entry point, from a table with numbers over 1,000 and fractions in it.
compute_all_results <- function() {
  withr::local_seed(1)
  data <- simulate_study(n = 60, p = 8)
  counts <- 100 * data$counts
  results <- lapply(data_entries, function(entry) entry(counts, data$y))
  fit <- results$cv_zipgm
  c(results, list(
    microbiome_data(counts, data$samples), taxon_tests(fit), global_test(fit, permutations = 19),
    selection_stability(fit, subsamples = 4), zipgm_model(fit),
    data_entries$cv_zipgm(counts, data$samples$age, covariates = data$samples["site"])
  ))
}

test_that("a decimal comma changes no result, and nothing printed warns", {
  expected <- compute_all_results()
  withr::local_options(OutDec = ",", warn = 2)
  expect_no_warning(results <- compute_all_results())
  for (k in seq_along(results)) {
    expect_no_warning(printed(results[[k]]))
    expect_no_warning(printed(summary(results[[k]])))
    if (!inherits(results[[k]], "microbiome_data")) {
      expect_identical(extract_estimates(results[[k]]), extract_estimates(expected[[k]]))
    }
  }
  expect_identical(format_thousands(1234.5), "1 234,5")
})

test_that("progress is shown, but not in a knitted report", {
  skip_if_not_installed("knitr")
  count_open_bars <- function() map_outer(1, function(k) cli::cli_progress_num(), "Counting")[[1]]
  expect_identical(count_open_bars(), 1L)
  report <- knitr::knit(text = "`r count_open_bars()` bars", quiet = TRUE, envir = environment())
  expect_identical(report, "0 bars")
})

test_that("every progress bar is made by the one function that knows when to hide it", {
  functions <- Filter(is.function, as.list(environment(map_outer)))
  has_progress_call <- function(f) any(startsWith(all.names(body(f)), "cli_progress"))
  expect_named(Filter(has_progress_call, functions), "local_progress")
})

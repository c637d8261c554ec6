for (file in list.files(test_path("fixtures"), "^results-format", full.names = TRUE)) {
  saved <- readRDS(file)
  for (class in names(saved)) {
    test_that(paste("a", class, "saved in", basename(file), "still reads the same"), {
      result <- saved[[class]]$result
      expect_plain_data(result)
      actual <- readings(result)
      expected <- saved[[class]]$readings
      # An ensemble stores no intercepts or edges: coef() solves for them, to a tolerance at which
      # the saved readings are themselves up to 1.1% from the exact minimum.
      if (inherits(result, "zipgm") && anyNA(result$grid$lambda_taxa)) {
        expect_equal(actual$coef, expected$coef, tolerance = 0.02)
        actual$coef <- actual$coef[c("Gamma", "Psi")]
        expected$coef <- expected$coef[c("Gamma", "Psi")]
      }
      expect_equal(actual, expected)
      expect_output(print(result))
      expect_no_error(summary(result))
      expect_no_error(ggplot2::ggplot_build(plot(result)))
    })
  }
}

test_that("a saved fit predicts the same in a fresh process, and holds nothing of its caller", {
  skip_if(is.null(utils::packageDescription("zipgm")$Built), "the package is not installed")
  make_fit <- function() {
    ballast <- stats::runif(1e6)
    cv_zipgm(gut_example$counts[, 1:15], "diagnosis",
      covariates = ~ log(age) + site, samples = gut_example$samples, threads = 1
    )
  }
  fit <- make_fit()
  expect_lt(length(serialize(fit, NULL)), 1e6)
  files <- tempfile(c("fit", "predictions", "script"))
  saveRDS(fit, files[1])
  writeLines(c(
    "files <- commandArgs(trailingOnly = TRUE)",
    "fit <- readRDS(files[1])",
    "library(zipgm)",
    "saveRDS(predict(fit, gut_example$counts, samples = gut_example$samples), files[2])"
  ), files[3])
  system2(file.path(R.home("bin"), "Rscript"), shQuote(files[c(3, 1, 2)]))
  expected <- predict(fit, gut_example$counts, samples = gut_example$samples)
  expect_identical(readRDS(files[2]), expected)
})

test_that("a fit of format 1 can still be tested, simulated from and made a network of", {
  fit <- readRDS(test_path("fixtures", "results-format-1.rds"))$cv_zipgm$result
  expect_match(printed(taxon_tests(fit)), "age \\(a number\\), site \\(2 classes\\)")
  expect_lte(global_test(fit, permutations = 19)$p.value, 0.05)
  expect_identical(zipgm_network(fit)$n_samples, 120L)
  expect_identical(
    nrow(simulate(fit, 3, covariates = data.frame(age = 40, site = gut_example$samples$site[1]))),
    3L
  )
  fit$format_version <- 99L
  expect_refused(print(fit), "format", "later release")
})

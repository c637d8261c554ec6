fit_method <- function(...) {
  data <- small_counts()
  set.seed(1)
  cv_zipgm(data$x, data$y, ..., folds = 2, threads = 1)
}

test_that("each method equals the arguments that select it, which a message announces", {
  expect_silent(default <- fit_method())
  expect_identical(fit_method(method = "ensemble", zero_inflated = NULL, refit = FALSE), default)
  expect_match(printed(default), "method is \"ensemble\"")

  expect_message(
    inferred <- fit_method(outcome_weight = 3), "outcome_weight",
    class = "zipgm_message_method"
  )
  expect_silent(graphical <- fit_method(method = "graphical"))
  expect_identical(graphical, inferred)
  expect_match(printed(graphical), "method is \"graphical\"")

  expect_message(
    inferred <- fit_method(
      outcome_weight = 0, tie = 1, penalty = "hierarchical", scaling = "fisher", refit = TRUE,
      calibrate = FALSE
    ),
    "koplin"
  )
  expect_identical(fit_method(method = "koplin", refit = TRUE), inferred)
  expect_match(printed(inferred), "method is \"koplin\"")
})

test_that("an argument that contradicts the method is an error", {
  expect_refused(fit_method(method = "ensemble", outcome_weight = 3), pattern = "outcome_weight")
  expect_refused(fit_method(method = "ensemble", family = "ising"), pattern = "family.*ensemble")
  expect_refused(fit_method(method = "koplin", calibrate = TRUE), pattern = "calibrate.*koplin")
  expect_refused(fit_method(method = "koplin", tie = NULL, refit = FALSE), pattern = "tie.*refit")
  expect_refused(fit_method(method = "lasso"), pattern = "method")
})

test_that("an assessment names its method", {
  data <- small_counts()
  set.seed(1)
  assessment <- assess_zipgm(data$x, data$y, method = "koplin", folds = 2, inner_folds = 2)
  expect_match(printed(assessment), "method is \"koplin\"")
  fit <- fit_method()
  expect_match(printed(assess_zipgm(fit, data$x, data$y)), "method is \"ensemble\"")
  expect_refused(assess_zipgm(fit, data$x, data$y, method = "koplin"), pattern = "method")
})

test_that("results saved without a method name theirs", {
  read_results <- function(format) {
    saved <- readRDS(test_path("fixtures", sprintf("results-format-%d.rds", format)))
    lapply(saved, `[[`, "result")
  }
  for (saved in lapply(1:2, read_results)) {
    expect_match(printed(saved$cv_zipgm), "method is \"graphical\"")
    expect_match(printed(saved$zipgm_assessment), "method is \"graphical\"")
  }
  expect_match(printed(read_results(2)$`default fit`), "method is \"ensemble\"")
  expect_identical(infer_saved_method(fit_method(method = "koplin")), "koplin")
  data <- small_counts()
  expect_identical(infer_saved_method(assess_zipgm(fit_method(), data$x, data$y)), "ensemble")
})

test_that("the change-point rules select what kosel selects", {
  skip_if_not_installed("kosel")
  withr::local_seed(1)
  for (case in seq_len(150)) {
    w <- c(rexp(sample(3:12, 1)), -rexp(4), runif(sample(0:5, 1), 3, 9), 0)
    # Repeated values, as a coarse grid of penalties gives.
    w <- sample(c(w, if (case %% 3 == 0) w[1:2]))
    for (rule in c("stats", "gaps")) {
      expected <- kosel::ko.sel(w, method = rule)$estimation == 1
      expect_identical(w >= knockoff_threshold(w, rule), expected)
    }
  }
  expect_equal(knockoff_threshold(c(1, 2), "stats"), kosel::ko.sel(c(1, 2))$threshold)
})

test_that("a clear gap is found at any scale", {
  w <- c(-0.3, 0.1, 0.2, 0.25, 0.3, 0.4, 5, 5.1, 5.3)
  for (scale in c(1e-200, 1, 1e200)) {
    expect_equal(knockoff_threshold(scale * w, "stats"), scale * 5)
    expect_equal(knockoff_threshold(scale * w, "gaps"), scale * 5)
  }
})

test_that("zero, one, two and tied positive statistics have defined results", {
  for (rule in c("stats", "gaps")) {
    expect_equal(knockoff_threshold(numeric(), rule), Inf)
    expect_equal(knockoff_threshold(c(-1, 0), rule), Inf)
    expect_equal(knockoff_threshold(c(-1, 2), rule), 2)
    expect_equal(knockoff_threshold(c(3, -1, 2), rule), 3)
    expect_equal(knockoff_threshold(c(2, 2, -5, 2), rule), 2)
  }
  expect_equal(knockoff_threshold(numeric()), Inf)
  expect_equal(knockoff_threshold(rep(2, 9)), Inf)
  expect_equal(knockoff_threshold(rep(2, 10)), 2)
  expect_equal(knockoff_threshold(rep(2, 3), copies = 4), 2)
})

test_that("knockoff and knockoff+ select as their definitions say", {
  withr::local_seed(2)
  for (case in seq_len(100)) {
    w <- round(c(rnorm(30), rnorm(sample(0:20, 1), 3)), 1)
    copies <- sample(4, 1)
    for (offset in 0:1) {
      is_admissible <- function(t) (offset + sum(w <= -t)) / copies / max(1, sum(w >= t)) <= 0.21
      expected <- min(Filter(is_admissible, abs(w[w != 0])), Inf)
      selection <- knockoff_threshold(w, c("knockoff", "knockoff+")[offset + 1], 0.21, copies)
      expect_identical(w >= selection, w >= expected)
    }
  }
})

test_that("a user's threshold is returned, and bad input refused", {
  expect_equal(knockoff_threshold(1:5, 2.5), 2.5)
  error_class <- "zipgm_error_argument"
  expect_error(knockoff_threshold(c(1, NA)), "finite", class = error_class)
  expect_error(knockoff_threshold(1:5, 0), "rule", class = error_class)
  expect_error(knockoff_threshold(1:5, "cusum"), "rule", class = error_class)
  expect_error(knockoff_threshold(1:5, fdr = 10), "fdr", class = error_class)
})

is_rejected <- function(...) global_test(..., permutations = 49)$p.value <= 0.1

test_that("a signal gives the smallest p-value, as an htest with its methods", {
  set.seed(1)
  test <- global_test(example_fit(), permutations = 299)
  expect_s3_class(test, "htest")
  expect_equal(test$p.value, 1 / 300)
  expect_equal(dim(test$null), c(299, 2))
  expect_match(printed(test), "It explains [0-9.]+% of")
  expect_equal(tidy(test)$p_value, test$p.value)
  expect_equal(summary(test)$observed, unname(test$statistic))
  expect_draws(plot(test))
  expect_refused(global_test(example_fit(), permutations = 0))
})

test_that("the explained variation is the mean squared partial correlation of the ranks", {
  set.seed(2)
  x <- matrix(rnorm(120), 40)
  y <- rep(0:1, 20)
  batch <- rep(c("a", "b"), c(15, 25))
  squares <- cor(resid(lm(apply(x, 2, rank) ~ batch)), resid(lm(y ~ batch)))^2
  test <- global_test(x, y, covariates = batch, transform = "none", permutations = 9)
  expect_equal(c(test$estimate, test$by_chance), c(mean(squares), 1 / 38))
  expect_equal(
    test$statistic, 38 * c(mean = mean(squares), largest = max(squares)), tolerance = 0.2
  )
  expect_refused(global_test(empty_model(x, y, transform = "none"), 199), pattern = "permutations")
})

test_that("the level is controlled when cases have one visit and controls have eight", {
  set.seed(8)
  subject <- rep(1:24, rep(c(1, 8), 12))
  expect_level(replicate(100, {
    x <- community_counts(108, 10, exp(matrix(rnorm(1080, 0, 2), 108)), subject = subject)
    is_rejected(x, subject %% 2, groups = subject)
  }))
})

test_that("the level is controlled when a covariate moves the taxa and the outcome", {
  set.seed(3)
  batch <- rep(0:1, each = 30)
  fold <- exp(outer(batch, rep(c(2, 0, -2), 4)))
  draw <- function() list(community_counts(60, 12, fold), rbinom(60, 1, 0.1 + 0.6 * batch))
  expect_level(replicate(100, do.call(is_rejected, c(draw(), list(covariates = batch)))))
  expect_gt(mean(replicate(10, do.call(is_rejected, draw()))), 0.7)
})

test_that("subjects are permuted or flipped whole", {
  set.seed(4)
  subject <- rep(1:20, each = 4)
  counts <- function(fold = 1) community_counts(80, 10, fold, subject = subject)
  expect_level(replicate(100, is_rejected(counts(), subject %% 2, groups = subject)))
  drifting <- function() rnorm(20)[subject] + rnorm(80, sd = 0.3)
  expect_level(replicate(100, is_rejected(counts(), drifting(), groups = subject)))
  visit <- rep(0:1, 40)
  paired <- global_test(
    counts(6^outer(visit, 1:10 == 3)), visit, groups = subject, permutations = 99
  )
  expect_match(paired$method, "flipped")
  expect_lte(paired$p.value, 0.05)
})

test_that("workers give the same result", {
  skip_if_not_installed("future")
  skip_on_cran()
  set.seed(5)
  fit <- empty_model(community_counts(40, 6), rnorm(40))
  run <- function() {
    withr::with_seed(1, list(
      global_test(fit, permutations = 600), selection_stability(fit, subsamples = 4)
    ))
  }
  alone <- run()
  old <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(old))
  expect_equal(run(), alone)
})

test_that("the level is controlled when only depth differs, in counts and in proportions", {
  set.seed(6)
  y <- rep(0:1, 30)
  errors <- replicate(100, {
    x <- thinned(community_counts(60, 15), 0.2^y)
    c(is_rejected(x, y), is_rejected(x / rowSums(x), y), is_rejected(x, y, depth = "ignore"))
  })
  expect_level(errors[1, ])
  expect_level(errors[2, ])
  expect_gt(mean(errors[3, ]), 0.8)
})

test_that("a formula gives a row for each term, and only the true ones are small", {
  set.seed(7)
  samples <- expand.grid(week = 0:5, subject = 1:24)
  samples$arm <- ifelse(samples$subject > 12, "drug", "placebo")
  fold <- exp(outer(samples$week * (samples$arm == "drug"), 0.6 * (1:12 == 3)))
  x <- community_counts(144, 12, fold, subject = samples$subject)
  samples$noise <- rnorm(144)
  test <- global_test(
    x, ~ arm * week + noise, samples = samples, groups = "subject", permutations = 199
  )
  expect_identical(tidy(test)$term, c("arm", "week", "noise", "arm:week"))
  expect_identical(tidy(test)$p_value[3:4] <= 0.01, c(FALSE, TRUE))
  expect_draws(plot(test))
})

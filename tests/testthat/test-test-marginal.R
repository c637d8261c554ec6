compute_fdp <- function(tests, true = character()) {
  discoveries <- selected_taxa(tests)$taxon
  sum(!discoveries %in% true) / max(length(discoveries), 1)
}

test_that("the rate is controlled when only depth differs, in counts and in proportions", {
  set.seed(1)
  y <- rep(c(0, 0, 1), 20)
  errors <- replicate(100, {
    x <- thinned(community_counts(60, 20), 0.2^y)
    tests <- taxon_tests(x, y)
    c(
      compute_fdp(tests), any(tests$q_conditional <= 0.1, na.rm = TRUE),
      compute_fdp(taxon_tests(x / rowSums(x), y))
    )
  })
  apply(errors, 1, expect_level)
  x <- thinned(community_counts(60, 20), 0.2^y)
  expect_match(
    printed(taxon_tests(x, y)), "Sequencing depth differs: about [0-9]+ reads a sample in 1"
  )
  expect_gt(nrow(selected_taxa(taxon_tests(x, y, depth = "ignore"))), 3)
})

test_that("a bloom is significant, and the taxa that it crowds out are not", {
  set.seed(2)
  y <- rep(0:1, 50)
  runs <- replicate(100, {
    tests <- taxon_tests(community_counts(100, 20, 8^outer(y, 1:20 == 1), correlation = 0), y)
    c(compute_fdp(tests, "t1"), "t1" %in% selected_taxa(tests)$taxon)
  })
  expect_level(runs[1, ])
  expect_true(all(runs[2, ] == 1))
})

test_that("the rate is controlled when a covariate moves the outcome and most taxa", {
  set.seed(3)
  expect_level(replicate(100, {
    age <- rnorm(60)
    x <- community_counts(60, 15, exp(outer(age, rep(c(1, 0, -1), 5))))
    compute_fdp(taxon_tests(x, rbinom(60, 1, plogis(1.5 * age)), covariates = age))
  }))
})

test_that("with few subjects, the rate is controlled between them, within them and in slopes", {
  set.seed(4)
  samples <- expand.grid(week = 1:6, subject = 1:12)[-c(2, 3, 10, 30:32), ]
  samples$arm <- samples$subject %% 2
  rownames(samples) <- NULL
  errors <- replicate(100, {
    slopes <- matrix(rnorm(12 * 10, sd = 0.3), 12)[samples$subject, ]
    x <- community_counts(66, 10, exp(slopes * (samples$week - 3.5)), subject = samples$subject)
    tests <- taxon_tests(x, ~ arm * week, samples = samples, groups = "subject")
    tapply(tests$q_value <= 0.1, tests$term, any, na.rm = TRUE)
  })
  apply(errors, 1, expect_level)
})

test_that("a tenfold rise in each of 8 pairs is significant among 200 taxa", {
  set.seed(5)
  visit <- rep(0:1, each = 8)
  discoveries <- replicate(10, {
    means <- exp(matrix(rnorm(1600, 5), 8)[c(1:8, 1:8), ] + rnorm(3200, 0, 0.3)) *
      10^outer(visit, 1:200 == 1)
    tests <- taxon_tests(matrix(rpois(3200, means), 16), visit, groups = rep(1:8, 2))
    "taxon_1" %in% selected_taxa(tests)$taxon
  })
  expect_gte(mean(discoveries), 0.9)
})

test_that("a main effect in one arm is no interaction, and an interaction is significant", {
  set.seed(6)
  samples <- expand.grid(week = 0:3, arm = c("a", "b"), copy = 1:25)
  main <- outer(0.5 * samples$week - 2 * (samples$arm == "b"), 1:12 %in% c(3, 9))
  crossed <- outer(samples$week * (samples$arm == "b"), 0.8 * (1:12 == 5))
  runs <- replicate(100, {
    tests <- taxon_tests(
      community_counts(200, 12, exp(main + crossed)), ~ arm * week, samples = samples
    )
    tests <- tests[tests$term == "arm:week", ]
    c(
      compute_fdp(tests, "t5"), unlist(tests[tests$taxon == "t5", c("q_value", "log2_fold_change")])
    )
  })
  expect_level(runs[1, ])
  expect_gt(mean(runs[2, ] <= 0.1), 0.7)
  expect_equal(mean(runs[3, ]), 0.8 / log(2), tolerance = 0.1)
})

test_that("the rate is controlled for survival when censoring depends on a covariate", {
  set.seed(7)
  runs <- replicate(100, {
    age <- rnorm(80)
    x <- community_counts(80, 10, exp(outer(age, rep(c(1, 0), 5))), correlation = 0)
    time <- rexp(80, exp(0.5 * age))
    end <- rexp(80, exp(-age) / 2)
    compute_fdp(taxon_tests(x, survival::Surv(pmin(time, end), time < end), covariates = age))
  })
  expect_level(runs)
})

test_that("a huge bloom keeps its reference, and communities with nothing in common need none", {
  set.seed(8)
  y <- rep(0:1, 60)
  deep <- function(fold) Reduce(`+`, replicate(3, community_counts(120, 40, fold, 0), FALSE))
  expect_lte(nrow(selected_taxa(taxon_tests(deep(100^outer(y, 1:40 == 1)), y), fdr = 0.01)), 2)
  apart <- taxon_tests(deep(1e-4^outer(y, 1:40 %% 2, `==`)), y)
  expect_gte(nrow(selected_taxa(apart)), 38)
  expect_identical(apart$statistic > 0, as.integer(substring(apart$taxon, 2)) %% 2 == 0)
})

test_that("changes that differ in size between a few subjects do not cost each other power", {
  set.seed(1)
  subject <- rep(1:6, each = 30)
  treated <- rep(0:1, 90)
  discoveries <- replicate(10, {
    log_fold <- cbind(matrix(0, 6, 10), matrix(3 * (runif(6 * 8) < 0.7), 6), matrix(0, 6, 42))
    x <- community_counts(180, 60, exp(-log_fold[subject, ] * treated), subject = subject)
    tests <- taxon_tests(x, treated, groups = subject, threads = 1)
    changed <- tests$taxon[which(tests$q_value <= 0.1)] %in% paste0("t", 11:18)
    c(true = sum(changed), false = sum(!changed))
  })
  expect_gte(mean(discoveries["true", ]), 6)
  expect_lte(mean(discoveries["false", ]), 1.5)
})

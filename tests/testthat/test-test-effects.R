select_rows <- function(tests, taxa) tidy(tests)[match(taxa, tests$taxon), ]

test_that("differences are those of least squares, with about its sandwich errors", {
  set.seed(1)
  batch <- rbinom(200, 1, 0.5)
  y <- rnorm(200, batch)
  x <- matrix(rnorm(600, 5) * rbinom(600, 1, 0.7), 200, dimnames = list(NULL, c("a", "b", "c")))
  rows <- select_rows(taxon_tests(x, y, covariates = batch, transform = "none"), colnames(x))
  expect_coefficient <- function(estimate, std_error, response, is_used = TRUE) {
    fit <- lm(response ~ y + batch, subset = is_used)
    influence <- solve(crossprod(model.matrix(fit)), t(model.matrix(fit)))["y", ]
    expect_lt(abs(estimate - coef(fit)[["y"]]), 0.02 * std_error)
    expect_equal(std_error / sqrt(sum((influence * resid(fit))^2)), 1, tolerance = 0.05)
  }
  for (j in 1:3) {
    expect_coefficient(rows$estimate[j], rows$std_error[j], x[, j])
    expect_coefficient(rows$presence[j], rows$presence_std_error[j], x[, j] != 0)
    expect_coefficient(rows$abundance[j], rows$abundance_std_error[j], x[, j], x[, j] != 0)
  }
})

test_that("with subjects, the estimate is that of generalised least squares", {
  set.seed(2)
  subject <- rep(1:10, rep(c(3, 6), 5))
  week <- sequence(tabulate(subject))
  x <- matrix(rnorm(20, 9), 10)[subject, ] + rnorm(90)
  tests <- select_rows(
    taxon_tests(x, week, groups = subject, transform = "none"), paste0("taxon_", 1:2)
  )
  correlation <- estimate_intraclass_correlation(subject, apply(x, 2, rank))
  root <- chol(solve(correlation * outer(subject, subject, `==`) + (1 - correlation) * diag(45)))
  expect_equal(tests$estimate, qr.coef(qr(root %*% cbind(1, week)), root %*% x)["week", ])
})

test_that("without zeros, the fold change and its interval are those of the log-ratios", {
  set.seed(3)
  y <- rep(0:1, 20)
  x <- cbind(a = round(1e5 * exp(log(2) * y + rnorm(40, 0, 0.1))), spike = 1e6)
  row <- select_rows(taxon_tests(x, y, reference = "spike"), "a")
  welch <- t.test(log2(x[y == 1, "a"]), log2(x[y == 0, "a"]))
  expect_equal(c(row$conf_low, row$conf_high), c(welch$conf.int), tolerance = 0.005)
})

test_that("a taxon that is a quarter as prevalent has a log2 fold change of -2", {
  set.seed(8)
  y <- rep(0:1, 60)
  runs <- replicate(100, {
    x <- community_counts(120, 12)
    x[, 3] <- x[, 3] * (runif(120) < 4^-y)
    with(select_rows(taxon_tests(x, y), "t3"), c(log2_fold_change, conf_low > -2 | conf_high < -2))
  })
  expect_equal(median(runs[1, ]), -2, tolerance = 0.1)
  expect_level(runs[2, ], 0.05)
})

test_that("pooled estimates and heterogeneity are metafor's", {
  skip_if_not_installed("metafor")
  set.seed(9)
  y <- rep(0:1, 60)
  cohort <- gl(4, 30)
  x <- community_counts(120, 12, exp(outer(y * as.integer(cohort), 0.7 * (1:12 == 3))))
  tests <- taxon_tests(x, y, cohort = cohort)
  own <- subset(tidy(tests, by = "cohort"), taxon == "t3")
  expected <- metafor::rma(own$estimate, sei = own$std_error, method = "EE")
  expect_equal(
    unlist(select_rows(tests, "t3")[c("estimate", "std_error", "p_heterogeneity", "i_squared")]),
    c(expected$beta, expected$se, expected$QEp, expected$I2 / 100),
    ignore_attr = TRUE
  )
})

test_that("intervals cover a known factor, for taxa of many reads and of few", {
  set.seed(4)
  y <- rep(0:1, 60)
  covered <- replicate(100, {
    x <- community_counts(120, 20)
    x <- thinned(x, 4^-outer(y, 1:20 %in% c(3, 16)))
    with(
      select_rows(taxon_tests(x, y), c("t3", "t16")),
      c(conf_low < -2 & conf_high > -2, log2_fold_change)
    )
  })
  expect_gte(min(rowMeans(covered[1:2, ])), 0.9)
  expect_equal(rowMeans(covered[3:4, ]), c(-2, -2), tolerance = 0.1)
})

test_that("a hazard ratio is Cox's, on the taxon's standardised ranks", {
  set.seed(5)
  x <- matrix(rnorm(200, 9), 100)
  age <- rnorm(100)
  y <- survival::Surv(rexp(100, exp(x[, 1] - 9 + age)), rbinom(100, 1, 0.7))
  first <- taxon_tests(x, y, covariates = age, transform = "none")[1, ]
  cox <- summary(survival::coxph(y ~ scale(rank(x[, 1])) + age))
  expect_identical(first$taxon, "taxon_1")
  expect_equal(c(first$hazard_ratio, first$std_error), unname(cox$coefficients[1, 2:3]))
  expect_true(is.na(first$log2_fold_change) && first$statistic > 3)
  expect_refused(taxon_tests(x, survival::Surv(1:100, rep(0, 100))), "outcome", "0 events")
  follow_up <- data.frame(days = 1:100, ill = 0:1)
  expect_refused(
    taxon_tests(x, ~ survival::Surv(days, ill), samples = follow_up), "outcome", "object itself"
  )
})

test_that("cohorts retain their own effects, and an unmeasured taxon is no evidence of absence", {
  set.seed(6)
  y <- rep(c("case", "control"), c(45, 15))
  cohort <- function(y, sign) {
    fold <- 4^outer(y == "case", (1:12 == 3) + sign * (1:12 == 5))
    `rownames<-`(community_counts(60, 12, fold), paste0(y, 1:60, "_", sign, y[20]))
  }
  tables <- list(north = cohort(y, 1), south = cohort(rev(y), -1), west = cohort(rev(y), 0)[, -2])
  tests <- taxon_tests(microbiome_data(tables), c(y, rev(y), rev(y)), baseline = "control")
  rows <- select_rows(tests, c("t3", "t5", "t2"))
  expect_identical(rows$q_value <= 0.01, c(TRUE, FALSE, FALSE))
  expect_identical(rows$p_heterogeneity <= 0.01, c(FALSE, TRUE, FALSE))
  expect_identical(rows$n_cohorts_agreeing[1], 3L)
  expect_gt(rows$prevalence_baseline[3], 0.95)
  own <- tidy(tests, by = "cohort")
  expect_identical(sign(own$log2_fold_change[own$taxon == "t5"][1:2]), c(1, -1))
  expect_identical(is.na(own$estimate[own$taxon == "t2"]), c(FALSE, FALSE, TRUE))
  for (type in c("cohorts", "heatmap", "data")) expect_draws(
    plot(tests, type, taxa = c("t2", "t3"))
  )
})

test_that("a cohort's interval is a bound where one of its classes lacks the taxon", {
  set.seed(10)
  samples <- data.frame(y = gl(2, 1, 90), age = rnorm(90), site = gl(3, 30))
  x <- community_counts(90, 8)
  x[samples$site == 1 & samples$y == 2, 3] <- 0
  own <- tidy(taxon_tests(x, ~ y + age, samples = samples, cohort = "site"), by = "cohort")
  expect_identical(which(own$conf_low == -Inf), with(own, which(taxon == "t3" & term == "y"))[1])
})

test_that("many tiny cohorts make no discoveries of their own", {
  set.seed(7)
  has_discovery <- replicate(20, {
    cohort <- sample(rep(1:20, 2))
    y <- ave(cohort, cohort, FUN = function(pair) sample(0:1))
    tests <- taxon_tests(gut_example$counts[1:40, ], factor(y), cohort = cohort, threads = 1)
    any(tests$q_value <= 0.1, na.rm = TRUE)
  })
  expect_lte(sum(has_discovery), 5)
})

test_that("the reads of a single taxon are refused, but its values are tested", {
  x <- gut_example$counts[, 1, drop = FALSE]
  y <- gut_example$samples$diagnosis
  expect_refused(taxon_tests(x, y), "no_taxa", "one taxon only")
  expect_equal(nrow(taxon_tests(x, y, transform = "none")), 1)
})

simulate_cohorts <- function(unlisted = 0) {
  data <- small_counts(n = 180, p = 8)
  study <- rep(c("east", "north", "west"), each = 60)
  parts <- lapply(split(1:180, study), function(rows) {
    x <- data$x[rows, 1:8 != unlisted | rows[1] < 120]
    microbiome_data(x, data.frame(y = data$y[rows], row.names = rownames(x)))
  })
  c(data, list(study = study, parts = parts))
}

test_that("cohorts are left out in turn, and keep their names", {
  data <- simulate_cohorts()
  fit <- cv_zipgm(data$x, data$y, cohort = data$study)
  expect_equal(fit$tuning$fold, rep(1:3, each = 60))
  expect_match(printed(fit), "leave-one-cohort-out validation \\(east, north and west\\)")
  assessment <- assess_zipgm(data$x, data$y, cohort = data$study)
  expect_equal(tidy(assessment)$fold, c("east", "north", "west"))
  others <- cv_zipgm(data$x[1:120, ], data$y[1:120], cohort = data$study[1:120])
  expect_equal(assessment$predictions[121:180], predict(others, data$x[121:180, ]))
  expect_draws(plot(assessment))
  expect_equal(max(cv_zipgm(data$x, data$y, cohort = data$study, folds = 2)$tuning$fold), 2)
  expect_refused(cv_zipgm(data$x, data$study == "east", cohort = data$study), "confounded")
})

test_that("each cohort's model is tested on each other cohort", {
  data <- simulate_cohorts()
  assessment <- assess_zipgm(data$x, data$y, cohort = data$study, inner_folds = 3, threads = 1)
  transfer <- tidy(assessment, what = "transfer")
  expect_equal(transfer$training, rep(c("east", "north", "west"), each = 3))
  fit <- cv_zipgm(data$x[61:120, ], data$y[61:120], folds = 3, threads = 1)
  expected <- summary(assess_zipgm(fit, data$x[121:180, ], data$y[121:180]))[1, ]
  columns <- c("score", "conf_low", "conf_high")
  expect_equal(unlist(transfer[6, columns]), unlist(expected[columns]), tolerance = 0.02)
  expect_match(printed(assessment), "by leave-one-cohort-out validation.*tested on another")
  expect_draws(plot(assessment, "transfer"))

  data$y[121:180] <- "a"
  assessment <- assess_zipgm(data$x, data$y, cohort = data$study, threads = 1)
  transfer <- tidy(assessment, what = "transfer")
  expect_equal(is.na(transfer$score), transfer$training == "west" | transfer$test == "west")
  expect_draws(plot(assessment, "transfer"))
  expect_refused(plot(assess_zipgm(fit, data$x, data$y), "transfer"), pattern = "cohorts")
})

test_that("a joined table's cohorts are left out only where that is possible and intended", {
  data <- simulate_cohorts()
  joined <- microbiome_data(data$parts)
  count_folds <- function(...) max(cv_zipgm(..., threads = 1)$tuning$fold)
  expect_equal(count_folds(joined, "y"), 3)
  expect_equal(count_folds(joined, "y", covariates = "cohort"), 5)
  expect_equal(count_folds(joined, "y", groups = rep(1:90, 2)), 5)
  expect_equal(count_folds(joined, replace(data$y, 61:180, "a")), 5)
})

test_that("a finished fit is scored within each cohort of a joined table", {
  data <- simulate_cohorts()
  fit <- cv_zipgm(data$parts$east, "y", threads = 1)
  assessment <- assess_zipgm(fit, microbiome_data(data$parts[-1]))
  expect_identical(assessment$folds$fold, c("north", "west"))
  expect_equal(assessment$folds$auc[2], summary(assess_zipgm(fit, data$parts$west))$score[1])
})

test_that("nested groups are the same as their outermost level", {
  data <- small_counts()
  samples <- data.frame(y = data$y, cage = rep(1:20, each = 6), mouse = rep(1:60, each = 2))
  table <- microbiome_data(data$x, samples)
  run_methods <- function(groups) {
    withr::local_seed(1)
    fit <- cv_zipgm(table[1:90, ], "y", groups = groups, threads = 1)
    expect_false(varies_within(fit$tuning$fold, samples$cage[1:90]))
    pooled <- cv_zipgm(table[1:90, ], "y",
      groups = groups, validation = table[91:120, ], pool = TRUE, threads = 1
    )
    expect_equal(unique(lengths(c(list(pooled$design$groups), pooled$design$inner_groups))), 120)
    external <- summary(assess_zipgm(fit, table[91:120, ]))
    expect_equal(summary(assess_zipgm(fit, table[91:120, ], groups = groups)), external)
    nested <- assess_zipgm(table, "y", groups = groups, folds = 2, inner_folds = 2, threads = 1)
    list(fit$tuning$honest, pooled$tuning$honest, external, summary(nested))
  }
  expect_equal(run_methods(c("cage", "mouse")), run_methods("cage"))
})

test_that("a taxon that only marks a cohort gets no weight for its proportion of cases", {
  set.seed(1)
  study <- rep(1:4, each = 60)
  y <- stats::runif(240) < c(0.15, 0.85, 0.15, 0.85)[study]
  x <- small_counts(n = 240)$x
  x[, 6] <- (study %% 2 == 0) * (20 + stats::rpois(240, 20)) + stats::rpois(240, 0.3)
  weight <- function(...) {
    taxa <- selected_taxa(cv_zipgm(x, y, depth = "ignore", ...))
    sum(taxa$strength[taxa$taxon == "t6"])
  }
  expect_lt(weight(cohort = study), weight() / 4)
})

test_that("a taxon that a table does not list takes its training mean", {
  data <- simulate_cohorts(unlisted = 1)
  joined <- microbiome_data(data$parts)
  for (args in list(list(), list(method = "graphical", lambda_taxa = 0.05, lambda_edges = 0.6))) {
    fit <- do.call(cv_zipgm, c(
      list(joined, "y", cohort = "cohort", depth = "ignore", transform = "none"), args
    ))
    expect_true("t1" %in% selected_taxa(fit)$taxon)
    # The score is linear in t1's statistics, so it is the mean over the values that t1 took.
    new_samples <- data$x[rep(150, 120), ]
    rownames(new_samples) <- NULL
    new_samples[, 1] <- data$x[1:120, 1]
    expected <- mean(predict(fit, new_samples, "reduction"))
    expect_equal(c(predict(fit, data$x[150, -1], "reduction")), expected)
    expect_equal(predict(fit, type = "reduction")[150], expected)
    expect_true(all(is.finite(coef(fit)$eta0)))
  }
})

test_that("a validation table joins a design with cohorts", {
  data <- simulate_cohorts(unlisted = 2)
  fit <- cv_zipgm(
    microbiome_data(data$parts[1:2]), "y",
    cohort = "cohort", validation = data$parts$west, pool = TRUE
  )
  expect_equal(nlevels(fit$design$cohort), 3)
  expect_equal(count_measured_samples(fit$design)[1:2], c(180, 120))
})

simulate_survival_study <- function(n = 160) {
  x <- small_counts(n = n)$x
  age <- stats::rnorm(n)
  time <- stats::rexp(n, exp(c(scale(log1p(x[, 3]))) + age / 2))
  limit <- stats::rexp(n, 0.3)
  list(x = x, age = age, y = survival::Surv(round(pmin(time, limit), 1), time < limit))
}

test_that("a survival outcome gives Cox's risk scores, and survival's concordance", {
  data <- simulate_survival_study()
  fit <- zipgm(data$x, data$y, covariates = data$age, lambda_taxa = 0.1, lambda_edges = 1)
  peer <- survival::coxph(data$y ~ predict(fit, type = "reduction") + data$age)
  expect_equal(predict(fit), peer$linear.predictors, ignore_attr = TRUE, tolerance = 1e-6)
  risk <- round(predict(fit), 1)
  weights <- rbind(1, stats::rpois(160, 1) + 1)
  expect_equal(
    c(score_links("concordance", array(risk, c(160, 1, 1)), data$y, as_weights(weights))),
    apply(weights, 1, function(w) {
      survival::concordance(data$y ~ risk, weights = w, reverse = TRUE)$concordance
    })
  )
})

test_that("a survival outcome is tuned, assessed and plotted", {
  data <- simulate_survival_study()
  fit <- cv_zipgm(data$x[1:110, ], data$y[1:110])
  expect_equal(selected_taxa(fit)$taxon[1], "t3")
  expect_match(printed(fit), "concordance 0.[67]")
  other <- assess_zipgm(fit, data$x[111:160, ], data$y[111:160])
  nested <- assess_zipgm(data$x, data$y, covariates = data$age, folds = 3)
  expect_gt(min(summary(other)$score, summary(nested)$score), 0.62)
  expect_gt(summary(nested)$score, summary(nested)$baseline)
  for (drawn in list(plot(fit), plot(fit, "survival"), plot(other), plot(nested))) {
    expect_draws(drawn)
  }
  expect_draws(plot(fit, newdata = data$x[111:160, ]))
  curves <- plot(nested)$data
  high <- rank(nested$predictions) > 107.2
  expect_equal(
    curves$survival[as.integer(curves$class) == 3][-1], survival::survfit(data$y[high] ~ 1)$surv
  )
  expect_refused(plot(fit, "roc"), pattern = "survival")
  expect_refused(predict(fit, type = "class"))
})

test_that("an ordered outcome has one axis, and still a probability for each class", {
  data <- small_counts(classes = 4)
  fit <- cv_zipgm(data$x, ordered(data$y))
  expect_equal(ncol(predict(fit, type = "reduction")), 1)
  expect_equal(dim(predict(fit)), c(120, 4))
  expect_draws(plot(fit))
})

assess_small <- function(data, ...) {
  assess_zipgm(data$x, data$y,
    method = "graphical", folds = 3, inner_folds = 3, lambda_edges = 0.5, threads = 1, ...
  )
}

test_that("with the outcome shuffled, nested cross-validation has an AUC of one half", {
  scores <- vapply(1:20, function(seed) {
    data <- small_counts(n = 60, p = 15, seed = seed)
    data$y <- sample(data$y)
    assess_small(data)$scores$score[1]
  }, 1)
  expect_lt(abs(mean(scores) - 0.5), 2.5 * stats::sd(scores) / sqrt(20))
})

test_that("an assessment scores its own predictions and counts selections", {
  data <- small_counts(n = 180)
  assessment <- assess_small(data)
  by_fold <- vapply(1:3, function(k) {
    test <- assessment$fold == k
    compute_auc(assessment$predictions[test], data$y[test] == "b")
  }, 1)
  expect_equal(tidy(assessment)$auc, by_fold)
  expect_gt(summary(assessment)$score[1], 0.6)
  expect_equal(sum(assessment$selection$folds), sum(tidy(assessment)$n_taxa))
  expect_gte(max(assessment$selection$folds[1:2]), 3)
  expect_output(print(assessment), "weighted\\s+by\\s+their\\s+numbers")
})

test_that("nothing is estimated from a test fold", {
  data <- small_counts()
  fold <- rep(1:3, each = 40)
  run <- function(x, y) {
    set.seed(1)
    assess_zipgm(x, y, folds = fold, inner_folds = 3, threads = 1)$predictions[1]
  }
  before <- run(data$x, data$y)
  data$x[2:40, ] <- 7 * data$x[2:40, 6:1] + 1
  data$y[1:40] <- rev(data$y[1:40])
  expect_identical(run(data$x, data$y), before)
})

test_that("the result is the same on any plan", {
  skip_on_cran()
  skip_if_not_installed("future")
  data <- small_counts(n = 60)
  run <- function() {
    set.seed(3)
    assess_small(data)
  }
  sequential <- run()
  old <- future::plan(future::multisession, workers = 2)
  on.exit(future::plan(old))
  expect_identical(run(), sequential)
  expect_equal(unlist(map_outer(1:2, function(k) get_thread_count(NULL), "Counting")), c(1, 1))
})

test_that("a finished fit is scored on other samples, however the arguments are given", {
  gut <- microbiome_data(gut_example$counts, gut_example$samples)
  set.seed(1)
  fit <- cv_zipgm(gut[1:100, ], "diagnosis", groups = "subject")
  new <- gut[101:200, ]
  y <- new$samples$diagnosis
  assessment <- assess_zipgm(fit, new)
  for (same in list(
    assess_zipgm(fit, new, "diagnosis"), assess_zipgm(fit, new, y = y),
    assess_zipgm(fit, newdata = new), assess_zipgm(fit, y, newdata = new)
  )) {
    expect_identical(same, assessment)
  }
  probability <- predict(fit, new)
  ill <- y == levels(fit$design$y)[2]
  classes <- tidy(assessment, what = "classes")
  expect_equal(classes$auc, mean(outer(probability[ill], probability[!ill], `>`)))
  threshold <- sort(probability[!ill])[ceiling(0.9 * sum(!ill))]
  expect_equal(classes$sensitivity, mean(probability[ill] > threshold))
  slope <- coef(stats::glm(ill ~ stats::qlogis(probability), family = "binomial"))[[2]]
  expect_equal(
    unlist(assessment$calibration[-1]), c(mean(probability), mean(ill), slope), ignore_attr = TRUE
  )
  # Two samples of one subject are not two subjects.
  doubled <- `rownames<-`(new$counts[rep(1:100, 2), ], NULL)
  twice <- assess_zipgm(fit, doubled, rep(y, 2), groups = rep(new$samples$subject, 2))
  expect_equal(twice$scores, assessment$scores)
  expect_match(printed(assess_zipgm(fit, gut)), "trained on 100 of these 200")
  expect_equal(tidy(assess_zipgm(fit, new, folds = "site"))$fold, levels(factor(new$samples$site)))
  expect_refused(assess_zipgm(fit), pattern = "newdata")
  expect_refused(assess_zipgm(fit, new$counts), "outcome")
  expect_refused(assess_zipgm(fit, new, max_taxa = 3), pattern = "max_taxa")
})

test_that("the interval of an AUC on other samples is about DeLong's", {
  data <- small_counts(n = 400)
  fit <- zipgm(data$x[1:100, ], data$y[1:100], lambda_taxa = 0.1, lambda_edges = 1)
  scores <- summary(assess_zipgm(fit, data$x[-(1:100), ], data$y[-(1:100)]))
  by_class <- split(predict(fit, data$x[-(1:100), ]), data$y[-(1:100)])
  wins <- outer(by_class[[2]], by_class[[1]], `>`)
  error <- sqrt(stats::var(rowMeans(wins)) / nrow(wins) + stats::var(colMeans(wins)) / ncol(wins))
  expect_equal((scores$conf_high[1] - scores$conf_low[1]) / (3.92 * error), 1, tolerance = 0.15)
})

test_that("the area under the drawn mean curve is the printed AUC, for each class", {
  for (classes in 2:3) {
    data <- small_counts(classes = classes)
    study <- rep(c("big", "mid", "small"), c(60, 40, 20))
    assessment <- assess_zipgm(data$x, data$y, folds = study, max_taxa = 1, depth = "ignore")
    logits <- compute_class_logits(assessment$links, data$y)
    for (class in colnames(logits)) {
      curve <- average_roc_curves(logits[, class], data$y == class, assessment$fold)
      expect_equal(
        sum(diff(curve$x) * (curve$y[-1] + curve$y[-nrow(curve)]) / 2),
        assessment$classes$auc[assessment$classes$class == class]
      )
    }
    expect_equal(
      summary(assessment)$score[1], stats::weighted.mean(tidy(assessment)[[6]], c(60, 40, 20))
    )
    expect_match(printed(assessment), "small 20")
    for (type in c("roc", "calibration", "selection")) expect_draws(plot(assessment, type))
  }
})

test_that("weights have the sign of the taxon's association, or its highest class", {
  set.seed(1)
  x <- simulate_community(120, 12)
  y <- gl(3, 40, labels = c("a", "b", "c"))
  x[y == "c", 3] <- 8 * x[y == "c", 3]
  x[y == "a", 4] <- 8 * x[y == "a", 4]
  select <- function(y) assess_zipgm(x, y, folds = 2, inner_folds = 3, threads = 1)$selection[3:4, ]
  expect_equal(as.character(select(y)$higher_in), c("c", "a"))
  expect_equal(sign(select(as.integer(y) + stats::rnorm(120, 0, 0.1))$weight), c(1, -1))
  expect_equal(as.character(select(ifelse(y == "a", "b", "a"))$higher_in[2]), "b")
})

test_that("a bootstrap resample draws subjects, and marks the others as out of bag", {
  units <- c(3L, 1L, 2L, 3L, 4L, 1L)
  weights <- draw_bootstrap_weights(units, has_out_of_bag = TRUE)
  set.seed(1)
  drawn <- matrix(floor(4 * stats::runif(4 * bootstrap_resample_count)) + 1, ncol = 4)
  expected <- t(apply(drawn, 1, tabulate, 4))[, units]
  expect_equal(weights, as_weights(rbind(expected, expected == 0)))
  expect_equal(draw_bootstrap_weights(units), as_weights(expected))
  x <- matrix(stats::rnorm(140), 70)
  counts <- matrix(stats::rpois(210, 2), 3)
  expect_equal(compute_weighted_means(x, as_weights(counts)), counts %*% x / rowSums(counts))
})

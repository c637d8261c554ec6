# These tests leave `method` to be inferred from the other arguments.
tune_quietly <- function(...) {
  suppressMessages(cv_zipgm(...), classes = "zipgm_message_method")
}

tune_small <- function(data, ...) {
  tune_quietly(data$x, data$y, ..., threads = 2)
}

test_that("the main job finds the example's taxa and predicts new samples", {
  set.seed(1)
  train <- 1:140
  samples <- gut_example$samples
  fit <- cv_zipgm(
    gut_example$counts[train, ],
    "diagnosis",
    samples = samples[train, ],
    groups = "subject",
    threads = 2
  )
  expect_gte(sum(utils::head(selected_taxa(fit)$taxon, 5) %in% gut_example$truth$taxa), 4)
  expect_gt(
    compute_auc(
      predict(fit, gut_example$counts[-train, ]),
      as.integer(factor(samples$diagnosis[-train])) == 2
    ),
    0.8
  )
  expect_equal(nrow(tidy(fit)), 10)
  expect_true(all(tidy(fit)$residual <= 1e-3))
  expect_gte(fit$grid$score[fit$chosen], max(fit$grid$score) - max(fit$grid$se))
  pairs <- function(edges) paste(pmin(edges$from, edges$to), pmax(edges$from, edges$to))
  expect_gt(nrow(edge_table(fit)), 5)
  expect_gt(mean(pairs(edge_table(fit)) %in% pairs(gut_example$truth$edges)), 0.6)
  expect_output(print(fit), "corrected for tuning")
})

test_that("a fold's score is that of a model that never saw the fold", {
  data <- small_counts()
  fold <- rep(1:3, each = 40)
  penalties <- list(
    lambda_taxa = 0.1,
    lambda_edges = 0.4,
    outcome_weight = 1,
    tie = NULL,
    depth = "ignore",
    tolerance = 1e-8
  )
  fit <- do.call(
    tune_small,
    c(list(data, folds = fold, calibrate = FALSE, measure = "deviance"), penalties)
  )
  deviance <- vapply(
    1:3,
    function(k) {
      fold_fit <- do.call(zipgm, c(list(data$x[fold != k, ], data$y[fold != k]), penalties))
      probability <- predict(fold_fit, data$x[fold == k, ])
      -2 * mean(stats::dbinom(data$y[fold == k] == "b", 1, probability, log = TRUE))
    },
    1
  )
  expect_equal(fit$grid$score, mean(deviance), tolerance = 1e-6)
  expect_equal(fit$grid$se, stats::sd(deviance) / sqrt(3), tolerance = 1e-4)
})

test_that("the result depends on the seed and not on the threads", {
  data <- small_counts(classes = 3, p = 20)
  fits <- lapply(1:2, function(threads) {
    set.seed(5)
    cv_zipgm(data$x, data$y, threads = threads)
  })
  expect_identical(fits[[1]], fits[[2]])
})

test_that("max_taxa bounds the chosen model, and ties go to the simpler one", {
  data <- small_counts(p = 12)
  expect_lte(nrow(selected_taxa(tune_small(data, max_taxa = 1))), 1)
  expect_error(tune_small(data, max_taxa = 0, lambda_taxa = 0.01), class = "zipgm_error_argument")
  empty <- tune_small(data, lambda_taxa = c(50, 40), lambda_edges = c(5, 0.2))
  expect_equal(empty$chosen, 1)
  expect_output(print(empty), "no taxon and no edge")
  expect_equal(unname(predict(empty)), rep(0.5, 120), tolerance = 1e-6)
  expect_equal(dim(predict(empty, type = "reduction")), c(120, 1))
})

test_that("a point that did not converge is never chosen", {
  grid <- data.frame(
    score = c(0.6, 0.9, 0.7),
    converged = c(TRUE, FALSE, TRUE),
    n_taxa = 1:3,
    n_edges = 0,
    status = "stopped",
    lambda_edges = 3:1,
    se = 0.15
  )
  grid$eligible <- grid$converged
  choice <- function(scores) which(compute_point_weights(rbind(scores), grid, NULL) > 0)
  expect_equal(choice(grid$score), 3)
  expect_equal(choice(-grid$score), 1)
  grid$converged <- FALSE
  expect_error(
    check_eligible_points(grid, list(measure = "auc")), class = "zipgm_error_convergence"
  )
})

test_that("a validation set tunes, and is fitted only when pooled", {
  data <- small_counts(n = 160)
  held <- seq_len(160) > 100
  penalties <- list(
    lambda_taxa = c(0.5, 0.1),
    lambda_edges = 0.4,
    outcome_weight = 0,
    tie = 1,
    depth = "ignore",
    tolerance = 1e-7
  )
  run <- function(f, rows, ...) do.call(f, c(list(data$x[rows, ], data$y[rows], ...), penalties))
  by_table <- run(tune_quietly, !held, validation = list(x = data$x[held, ], y = data$y[held]))
  by_index <- run(tune_quietly, TRUE, validation = which(held))
  pooled <- run(tune_quietly, TRUE, validation = held, pool = TRUE)
  expect_equal(by_table$grid, by_index$grid)
  expect_equal(pooled$grid$score, by_index$grid$score)
  expect_equal(coef(by_table, lambda_taxa = 0.1), coef(run(zipgm, !held), lambda_taxa = 0.1))
  expect_equal(coef(pooled, lambda_taxa = 0.1), coef(run(zipgm, TRUE), lambda_taxa = 0.1))
  expect_equal(
    by_table$grid$score[2],
    compute_auc(predict(by_table, data$x[held, ], lambda_taxa = 0.1), data$y[held] == "b")
  )
  expect_error(
    run(tune_quietly, TRUE, validation = held, groups = rep(1:80, 2)),
    class = "zipgm_error_folds"
  )
  expect_error(run(tune_quietly, TRUE, validation = 500), class = "zipgm_error_argument")
})

test_that("every family, outcome and reduction tunes", {
  for (classes in c(0, 2, 3)) {
    data <- small_counts(n = 150, classes = classes)
    for (family in c("normal", "poisson", "tpoisson")) {
      fit <- tune_small(
        data,
        family = family,
        folds = 3,
        basis = if (classes == 0) 2 else 1,
        reduction = "separate",
        refit = classes == 2,
        lambda_taxa = c(0.4, 0.2),
        lambda_edges = 0.5
      )
      expect_true(all(fit$grid$converged))
      expect_true(any(c("t1", "t2") %in% selected_taxa(fit)$taxon))
      expect_match(colnames(predict(fit, type = "reduction")), "^(abundance|presence)[12]$")
    }
  }
})

test_that("bad arguments are refused by name", {
  data <- small_counts(n = 30)
  bad <- list(
    lamda = 1,
    folds = 1,
    measure = "mse",
    max_taxa = -1,
    lambda_taxa = -1,
    family = "gamma",
    tie = 0,
    scaling = "none",
    basis = 1.5,
    threads = 0,
    penalty = NA,
    transform = "clr",
    reference = 3
  )
  for (arg in names(bad)) {
    expect_error(
      do.call(tune_quietly, c(list(data$x, data$y), bad[arg])),
      arg,
      class = "zipgm_error_argument"
    )
  }
  expect_error(cv_zipgm(data$x), class = "zipgm_error_outcome")
})

test_that("a phyloseq object goes straight in", {
  skip_if_not_installed("phyloseq")
  utils::data("soilrep", package = "phyloseq", envir = environment())
  common <- phyloseq::prune_taxa(phyloseq::taxa_sums(soilrep) > 120, soilrep)
  set.seed(1)
  fit <- cv_zipgm(common, "warmed", covariates = ~clipped, groups = "Sample", threads = 2)
  expect_named(predict(fit, common), phyloseq::sample_names(common))
  expect_output(print(fit), "covariates\\s+alone")
})

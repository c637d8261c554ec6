# The procedure of section 6.3 of Koplin (2023), and the measures of its chapter 7.

# The arguments that make each of the thesis's models.
thesis_models <- list(
  Ising = list(family = "ising"),
  `Normal-pGM` = list(family = "normal", zero_inflated = FALSE),
  `Poisson-pGM` = list(family = "poisson", zero_inflated = FALSE),
  `TPoisson-pGM` = list(family = "tpoisson", zero_inflated = FALSE),
  `Normal-zipGM` = list(family = "normal"),
  `Poisson-zipGM` = list(family = "poisson"),
  `TPoisson-zipGM` = list(family = "tpoisson")
)

shared_arguments <- list(
  transform = "none", min_prevalence = 0, outcome_weight = 0, tie = 1, penalty = "hierarchical",
  scaling = "fisher", refit = TRUE, threads = 1
)

get_model_input <- function(model, samples) {
  if (thesis_models[[model]]$family == "normal") samples$values else samples$counts
}

# Ten values of lambda_taxa fall linearly to a tenth of the largest, as in the thesis. Its ten of
# lambda_edges reach graphs with more parameters than data, whose refits take minutes. Those here
# are the values that given numbers of `pairs` pass under independence.
build_thesis_grid <- function(x, y, arguments, pairs) {
  call <- zipgm:::read_call(x, y, c(arguments, lambda_edges = Inf))
  problem <- zipgm:::prepare_problems(list(call$design), call$settings)[[1]]
  largest <- zipgm:::build_penalty_grid(problem, call$settings)$lambda_taxa[1]
  norms <- sort(compute_pair_gradient_norms(problem, call$settings), decreasing = TRUE)
  list(lambda_taxa = largest * 10:1 / 10, lambda_edges = 1.0001 * norms[pairs + 1])
}

# For each pair, the lambda_edges under which it would enter the independence model.
compute_pair_gradient_norms <- function(problem, settings) {
  p <- length(problem$shift)
  empty <- list(problem = problem, lambda_taxa = 1e100, lambda_edges = 1e100)
  point <- zipgm:::solve_paths(list(empty), settings)[[1]][[1]]
  statistics <- zipgm:::compute_whitened_statistics(problem$features)
  gradients <- aperm(zipgm:::compute_score_gradients(problem, point)[, , 1:2], c(1, 3, 2))
  gradient <- -crossprod(matrix(gradients, problem$n), statistics) / problem$n
  gradient <- gradient + t(gradient)
  if (settings$family == "poisson") {
    abundance <- 2 * seq_len(p) - 1
    gradient[abundance, abundance] <- pmin(gradient[abundance, abundance], 0)
  }
  metric <- tcrossprod(c(problem$response_metric), c(problem$regressor_metric))
  squares <- ifelse(metric > 0, gradient^2 / (metric + t(metric)), 0)
  taxon <- rep(seq_len(p), each = 2)
  squares <- rowsum(t(rowsum(squares, taxon)), taxon)
  sqrt(squares[upper.tri(squares)])
}

# Fits `model` to the training samples alone, and chooses its penalties on the validation samples.
# No true graph has over 105 edges. Count families refit slowly where the counts are far more
# variable than they allow, so `overdispersed` gives them a smaller grid.
fit_thesis_model <- function(model, training, validation, overdispersed = FALSE, ...) {
  x <- get_model_input(model, training)
  arguments <- c(thesis_models[[model]], shared_arguments, list(...))
  arguments$bandwidth <- if (!is.factor(training$y)) "median"
  tuning <- list(
    validation = list(x = get_model_input(model, validation), y = validation$y),
    pool = FALSE, calibrate = FALSE
  )
  slow <- overdispersed && grepl("poisson", arguments$family)
  grid <- build_thesis_grid(x, training$y, arguments, pairs = c(0, 30, if (!slow) 120))
  do.call(cv_zipgm, c(list(x, training$y, method = "koplin"), arguments, grid, tuning))
}

# The AUC for two classes, and the mean squared error for a continuous outcome.
compute_test_measure <- function(predicted, y) {
  if (is.factor(y)) {
    return(zipgm:::compute_auc(c(predicted), as.integer(y) == 2))
  }
  mean((predicted - y)^2)
}

# A row for the point that validation chose and one for the oracle's. `samples` has `training`,
# `validation` and `test`; `truth` is a zipgm_model.
measure_model <- function(model, samples, truth, ...) {
  seconds <- system.time(gcFirst = FALSE, {
    fit <- fit_thesis_model(model, samples$training, samples$validation, ...)
  })
  errors <- selection_errors(fit, truth)
  points <- c(validation = which(errors$chosen), oracle = which(errors$oracle))
  new_x <- get_model_input(model, samples$test)
  scores <- vapply(points, function(point) {
    predict_at_point <- function(...) {
      suppressMessages(predict(fit, ...,
        lambda_taxa = errors$lambda_taxa[point], lambda_edges = errors$lambda_edges[point]
      ))
    }
    linear <- if (is.numeric(samples$test$y)) {
      compute_linear_error(
        predict_at_point(type = "reduction"), predict_at_point(new_x, type = "reduction"), samples
      )
    }
    c(
      score = compute_test_measure(predict_at_point(new_x), samples$test$y),
      linear_score = c(linear, NA)[1]
    )
  }, c(score = 0, linear_score = 0))
  build_measure_rows(model, names(points),
    t(scores), errors[points, error_rates],
    converged = mean(fit$grid$converged), seconds = seconds[["user.self"]]
  )
}

# The test error of a straight line through the training reductions, which no bandwidth blurs.
compute_linear_error <- function(training, test, samples) {
  line <- stats::lm.fit(cbind(1, training), samples$training$y)$coefficients
  compute_test_measure(cbind(1, test) %*% replace(line, is.na(line), 0), samples$test$y)
}

error_rates <- c("taxa_fpr", "taxa_fnr", "edges_fpr", "edges_fnr")
measure_names <- c("score", "linear_score", error_rates, "converged", "seconds")

# Rows with every measure, so that those of all methods stack.
build_measure_rows <- function(model, criterion, ...) {
  rows <- data.frame(model = model, criterion = criterion, ..., row.names = NULL)
  rows[setdiff(measure_names, names(rows))] <- NA_real_
  rows[c("model", "criterion", measure_names)]
}

subset_samples <- function(samples, rows) {
  lapply(samples, function(part) if (is.matrix(part)) part[rows, , drop = FALSE] else part[rows])
}

# Calls `measure` on training sets of the thesis's three sizes, which are the first rows of
# `samples`. The rows after the first 1,000 are shared evenly between validation and test.
measure_at_each_size <- function(samples, measure) {
  held_out <- matrix(seq_along(samples$y)[-(1:1000)], ncol = 2)
  do.call(rbind, lapply(c(200L, 500L, 1000L), function(n) {
    rows <- list(training = seq_len(n), validation = held_out[, 1], test = held_out[, 2])
    cbind(n = n, measure(lapply(rows, subset_samples, samples = samples)))
  }))
}

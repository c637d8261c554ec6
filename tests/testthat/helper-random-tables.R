# Random small tables, with extreme values, through every entry point. A case is fixed by its seed.

sample_one <- function(...) {
  ...elt(sample.int(...length(), 1))
}

draw_bernoulli <- function(probability) {
  stats::runif(1) < probability
}

draw_outcome <- function(n) {
  sample_one(
    sample(rep_len(c("a", "b"), n)), sample(rep_len(c("a", "b"), n)), c(1, rep(0, n - 1)),
    sample(rep_len(c("a", "b", "c"), n)), ordered(sample(rep_len(1:3, n))), stats::rnorm(n),
    stats::rpois(n, 2), stats::rnorm(n) * sample_one(1e-12, 1e12)
  )
}

draw_counts <- function(n, y, is_integer) {
  p <- sample_one(1, 2, 3, 5, 8, 15)
  level <- rep(exp(stats::rnorm(p, sample_one(0, 2, 5), 1.5)), each = n)
  x <- matrix(1 + stats::rpois(n * p, level * stats::rexp(n * p)^sample_one(0, 1)), n, p)
  x[stats::runif(n * p) < sample_one(0, 0.1, 0.3, 0.5, 0.8, stats::runif(1))] <- 0
  if (draw_bernoulli(0.2)) x[, p] <- x[, 1]
  is_first_class <- as.matrix(y)[, 1] == as.matrix(y)[1]
  if (draw_bernoulli(0.2)) x[, sample.int(p, 1)] <- is_first_class * sample_one(1, 5 + seq_len(n))
  if (draw_bernoulli(0.1)) x[, sample.int(p, 1)] <- sample_one(0, 7)
  if (draw_bernoulli(0.1)) x[2, ] <- x[1, ]
  if (draw_bernoulli(0.1)) x[sample.int(n *
    p, 1)] <- sample_one(2^31, 1e12, if (is_integer) 2^53 else 1e90)
  if (draw_bernoulli(0.1)) x <- x * if (is_integer) 2^31 else sample_one(2^31, 1e60, 1e-60, 1e-300)
  if (!is_integer && draw_bernoulli(0.1)) x <- x / pmax(rowSums(x), 1)
  x
}

draw_model_arguments <- function(y) {
  estimator <- as.list(estimators[sample.int(nrow(estimators), 1), ])
  estimator <- sample_one(estimator, estimator, as.list(estimators[1, ]))
  grid <- if (draw_bernoulli(0.9)) list(lambda_taxa = c(0.6, 0.15), lambda_edges = c(1.2, 0.5))
  c(estimator[c("family", "zero_inflated", "score")], grid, list(
    transform = if (estimator$family == "normal") sample_one("log", "rclr", "alr", "none"),
    penalty = sample_one("separate", "separate", "hierarchical"),
    scaling = sample_one("robust", "robust", "fisher"), refit = draw_bernoulli(0.15),
    reduction = sample_one("joint", "joint", "separate"), threads = 1,
    basis = if (is.numeric(y) && max(y) > 1) sample_one(1, 3) else 1
  ))
}

run_random_test <- function(run, test, y, ...) {
  if (draw_bernoulli(0.2)) {
    return(test(run(zipgm, y, lambda_edges = Inf, model = TRUE), ...))
  }
  samples <- data.frame(y, time = stats::runif(length(y)))
  survival <- survival::Surv(samples$time, stats::runif(length(y)) < 0.7)
  run(
    test, sample_one("y", "y", ~ y * time, ~ y + splines::ns(time, 2), survival), ...,
    samples = samples, cohort = sample_one(NULL, NULL, sort(rep_len(1:2, length(y)))),
    transform = sample_one(NULL, NULL, "none"), threads = 1
  )
}

# Each entry calls `run(f, ...)`, which gives `f` the table and the shared arguments.
random_entries <- list(
  zipgm = function(run, y) run(zipgm, sample_one(y, y, NULL), model = TRUE),
  cv_zipgm = function(run, y) run(cv_zipgm, y, folds = sample_one(2, 3), model = TRUE),
  assess_zipgm = function(run, y) run(assess_zipgm, y, folds = 2, inner_folds = 2, model = TRUE),
  taxon_tests = function(run, y) run_random_test(run, taxon_tests, y),
  global_test = function(run, y) run_random_test(run, global_test, y, permutations = 19),
  selection_stability = function(run, y) {
    selection_stability(run(cv_zipgm, y, folds = 2, model = TRUE), subsamples = 4, threads = 1)
  },
  simulate = function(run, y) {
    fit <- run(zipgm, y, lambda_taxa = 0.3, lambda_edges = 0.5, model = TRUE)
    draws <- simulate(fit, burn_in = 20, thin = 1, threads = 1)
    stopifnot("a draw is not finite" = all(is.finite(draws)))
    fit
  },
  dimension_test = function(run, y) {
    dimension_test(run(zipgm, y, lambda_taxa = 0.1, lambda_edges = 0.5, model = TRUE))
  },
  kliep = function(run, y) {
    run(
      kliep, y == y[1], family = sample_one("normal", "ising"), n_lambda = 5, folds = 2, threads = 1
    )
  },
  zipgm_network = function(run, y) run(zipgm_network, threads = 1),
  knockoff_select = function(run, y) {
    run(knockoff_select, y, method = sample_one("group", "revisited", "fixed"))
  },
  knockoff_network = function(run, y) {
    run(knockoff_network, method = sample_one("group", "revisited"), threads = 1)
  }
)

draw_case <- function(seed, defaults = seed %% 5 == 0) {
  set.seed(seed)
  entry <- names(random_entries)[seed %% length(random_entries) + 1]
  n <- sample_one(3, 4, 6, 10, 15, 20, 30, 40, 60)
  y <- draw_outcome(n)
  model_arguments <- if (defaults) list(threads = 1) else draw_model_arguments(y)
  if (entry %in% c("cv_zipgm", "assess_zipgm") && draw_bernoulli(0.3)) {
    model_arguments$cohort <- sample_one(NULL, rep_len(1:2, n), sort(rep_len(1:3, n)))
    model_arguments$max_taxa <- sample_one(NULL, 1, 3)
    y <- sample_one(y, survival::Surv(stats::rpois(n, 5), stats::runif(n) < sample_one(0.2, 0.8)))
  }
  shared <- list(
    covariates = if (draw_bernoulli(0.2)) sample_one(stats::rnorm(n), rep_len(c("u", "u", "v"), n)),
    groups = if (draw_bernoulli(0.2)) (seq_len(n) + 1) %/% 2,
    min_prevalence = sample_one(0, 0.05, 0.3)
  )
  run <- function(f, ..., model = FALSE) {
    x <- draw_counts(n, y, is_integer = model && any(model_arguments$family %in% count_families))
    if (model && identical(model_arguments$transform, "none") && draw_bernoulli(0.3)) {
      x <- x * sample(c(-1, 1), length(x), replace = TRUE)
    }
    accepted <- names(shared) %in% names(formals(f)) | model
    unset <- !names(model_arguments) %in% names(list(...))
    do.call(f, c(list(x), list(...), shared[accepted], if (model) model_arguments[unset]))
  }
  list(entry = entry, defaults = defaults, run = function() random_entries[[entry]](run, y))
}

# Stops unless the result prints and its numbers are finite. Returns its status.
inspect_result <- function(result) {
  utils::capture.output(print(result), print(summary(result)))
  table <- tidy(result)
  if (!inherits(result, "zipgm")) {
    # The interval of a taxon that one class lacks is open on one side.
    table[which(table$absent_in_class %in% TRUE), grep("^conf_", names(table))] <- 0
    numbers <- c(numeric(), unlist(Filter(is.numeric, table)))
    stopifnot("a number is infinite or NaN" = !any(is.infinite(numbers) | is.nan(numbers)))
    return(if (isFALSE(result[["converged"]])) "stalled" else "ok")
  }
  table <- result$grid
  point <- result$chosen %||% sample.int(nrow(table), 1)
  if (table$converged[point]) {
    at_point <- function(f, ...) f(replace(result, "chosen", point), ...)
    numbers <- c(
      unlist(lapply(at_point(coef), as.vector)), at_point(edge_table)$strength,
      if (!is.null(result$design$y)) c(at_point(predict), at_point(predict, type = "reduction"))
    )
    stopifnot("a number is not finite" = all(is.finite(numbers)))
  }
  status <- if (is.null(result$tuning)) table$status else table$status[point]
  if (all(status == "converged")) "ok" else if ("diverged" %in% status) "diverged" else "stalled"
}

# "diverged" and "stalled" fits report that some grid points have no minimum, or fell short of it.
accepted_outcomes <- c("ok", "refused", "diverged", "stalled")

# One of those, or else what went wrong. A model with default arguments must converge.
run_random_case <- function(seed, ...) {
  case <- draw_case(seed, ...)
  outcome <- tryCatch(
    withCallingHandlers(
      inspect_result(case$run()),
      zipgm_warning = function(warning) invokeRestart("muffleWarning"),
      message = function(message) invokeRestart("muffleMessage")
    ),
    zipgm_error = function(error) structure("refused", kind = class(error)[1]),
    error = function(error) paste("error:", conditionMessage(error)),
    warning = function(warning) paste("warning:", conditionMessage(warning))
  )
  unfinished <- outcome %in% c("diverged", "stalled") ||
    identical(attr(outcome, "kind"), "zipgm_error_convergence")
  if (case$defaults && unfinished) paste(outcome, "under the defaults") else outcome
}

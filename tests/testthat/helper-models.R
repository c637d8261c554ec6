build_symmetric <- function(upper, p, diagonal = 0) {
  x <- matrix(0, p, p)
  x[upper.tri(x)] <- upper
  x + t(x) + diag(diagonal, p)
}

# Three taxa with strong edges, and a range that holds all but a negligible proportion of the mass.
build_strong_models <- function() {
  presence <- list(
    xi0 = c(-1, 0.3, -0.5), Psi = c(0.4, 0, -0.3), Lambda = build_symmetric(c(1.2, -1, 0.7), 3),
    Phi = rbind(c(0, 0.3, -0.4), c(-0.3, 0, 0), c(0.2, -0.2, 0))
  )
  counts <- list(eta0 = c(0.3, 0, -0.2), Gamma = c(0.2, -0.2, 0))
  competing <- c(counts, list(family = "poisson", Theta = build_symmetric(c(-0.5, -0.2, -0.4), 3)))
  truncated <- c(counts, list(
    family = "tpoisson", Theta = build_symmetric(c(0.4, -0.5, 0.3), 3), truncation = 3
  ))
  arguments <- list(
    ising = c(counts, list(family = "ising", Theta = build_symmetric(c(2, -1.5, 1), 3))),
    poisson = competing, tpoisson = truncated,
    zi_poisson = c(competing, presence), zi_tpoisson = c(truncated, presence),
    sqpoisson = c(counts, list(
      family = "sqpoisson", Theta = build_symmetric(c(0.9, -1, 0.5), 3, c(-1.5, -1, -0.6))
    )),
    fpoisson = c(counts, list(
      family = "fpoisson", Theta = build_symmetric(c(0.4, -0.5, 0.2), 3, c(0.5, -0.3, 0.2))
    ))
  )
  lapply(arguments, function(x) do.call(zipgm_model, x))
}

# The joint density up to a constant, written from its definition.
compute_log_joint <- function(model, x, f = 0, depth = NULL) {
  par <- lapply(model$parameters, as.matrix)
  t <- if (model$family == "sqpoisson") sqrt(x) else x
  present <- (x != 0) * 1
  eta <- par$eta0 + par$Gamma %*% rep_len(f, ncol(par$Gamma))
  xi <- par$xi0 + par$Psi %*% rep_len(f, ncol(par$Psi))
  base <- if (model$family == "normal") 0 else -rowSums(lfactorial(x))
  if (model$family == "fpoisson") {
    eta <- eta - depth * diag(par$Theta) / 2
    base <- base - ifelse(rowSums(x) > depth, Inf, lfactorial(pmax(depth - rowSums(x), 0)))
  }
  c(t %*% eta + present %*% xi) + base + rowSums((t %*% par$Theta) * t) / 2 +
    rowSums((present %*% par$Lambda) * present) / 2 + rowSums((present %*% par$Phi) * t)
}

enumerate_states <- function(model, f = 0, depth = NULL, top = min(model$truncation, depth, 22)) {
  x <- as.matrix(expand.grid(rep(list(0:top), length(model$taxa))))
  log_weight <- compute_log_joint(model, x, f, depth)
  weight <- exp(log_weight - max(log_weight))
  list(x = unname(x), probability = weight / sum(weight), top = top)
}

compute_total_variation <- function(draws, exact) {
  taxa <- seq_len(ncol(exact$x))
  state_index <- 1 + draws[, taxa, drop = FALSE] %*% (exact$top + 1)^(taxa - 1)
  sum(abs(tabulate(state_index, nrow(exact$x)) / nrow(draws) - exact$probability)) / 2
}

get_depth <- function(model, depth = 6) {
  if (model$family == "fpoisson") depth
}

# A model for each row of the table of estimators, with edges that every score can estimate.
build_estimator_model <- function(estimator) {
  presence <- list(
    xi0 = c(-2, -1, -1.5), Psi = c(0, 0.5, 0), Lambda = build_symmetric(c(0.8, 0, -0.5), 3)
  )
  normal <- list(
    "normal",
    eta0 = c(1, 0, -0.5), Gamma = c(0.4, 0, -0.2), Theta = build_symmetric(c(0.4, -0.3, 0.2), 3, -1)
  )
  name <- paste0(if (estimator$zero_inflated) "zi_", estimator$family)
  switch(name,
    normal = do.call(zipgm_model, normal),
    zi_normal = do.call(zipgm_model, c(normal, presence)),
    sqpoisson = zipgm_model("sqpoisson", c(0.3, 0, 0.5),
      Gamma = c(0.2, -0.2, 0), Theta = build_symmetric(c(0.3, -0.3, 0.2), 3, c(0.5, 1, 0.3))
    ),
    build_strong_models()[[name]]
  )
}

list_estimators <- function() {
  split(zipgm:::estimators, seq_len(nrow(zipgm:::estimators)))
}

# Draws `n` samples in two classes, with f = -1/2 or 1/2, and fits them.
fit_draws <- function(estimator, n, ..., model = build_estimator_model(estimator),
                      depth = c(5, 6, 8, 8),
                      lambda_taxa = 0, lambda_edges = 0) {
  y <- rep(0:1, each = n / 2)
  x <- simulate(model, y = y - 0.5, depth = get_depth(model, rep_len(depth, n)), threads = 1)
  zipgm(x, y,
    family = estimator$family, zero_inflated = estimator$zero_inflated, score = estimator$score,
    transform = "none", lambda_taxa = lambda_taxa, lambda_edges = lambda_edges, threads = 1,
    reference = model$reference, truncation = if (model$family == "tpoisson") model$truncation, ...
  )
}

# The entries of a model's parameters, by the names that confint() gives them.
get_true_values <- function(parameters, labels) {
  parameters <- lapply(parameters, as.matrix)
  parts <- regmatches(labels, regexec("^(\\w+)\\[([^,]+),?(.*)\\]$", labels))
  vapply(parts, function(part) {
    value <- parameters[[part[2]]]
    value[part[3], if (part[4] %in% colnames(value)) part[4] else 1]
  }, 1)
}

compute_max_error <- function(fit, model) {
  errors <- Map(`-`, zipgm_model(fit)$parameters[1:7], model$parameters[1:7])
  max(vapply(errors, function(error) max(abs(error)), 1))
}

# Shared by the benchmarks of estimators: a chain of taxa in any family, after section F.1 of
# Koplin (2023), and its fit by one row of the table of estimators.
source("inst/bench/common.R")

estimators <- choose_size(split(zipgm:::estimators, seq_len(nrow(zipgm:::estimators))))

format_estimator <- function(estimator) {
  paste0(if (estimator$zero_inflated) "zero-inflated ", estimator$family, ", ", estimator$score)
}

build_chain_model <- function(estimator, p = 10) {
  build_band <- function(weight, diagonal = 0) stats::toeplitz(c(diagonal, weight, numeric(p - 2)))
  effects <- rep_len(c(0.4, 0, -0.3, 0.2, 0), p)
  abundance <- switch(estimator$family,
    normal = list(eta0 = 1, Theta = build_band(0.2, -1)),
    ising = list(eta0 = -0.3, Theta = build_band(0.5)),
    poisson = list(eta0 = 1, Theta = build_band(-0.1)),
    tpoisson = list(eta0 = 0.3, Theta = build_band(0.1), truncation = 5),
    sqpoisson = list(eta0 = 0.3, Theta = build_band(0.2, 0.5)),
    fpoisson = list(eta0 = -1.5, Theta = build_band(-0.03, 0.02))
  )
  abundance$eta0 <- rep(abundance$eta0, p)
  presence <- if (estimator$zero_inflated) {
    list(xi0 = rep(-1.5, p), Psi = -rev(effects), Phi = build_band(-0.1), Lambda = build_band(0.4))
  }
  do.call(zipgm_model, c(estimator$family, abundance, presence, list(Gamma = effects)))
}

# Two classes of equal size, so that f is -1/2 or 1/2. Warnings give way to the fit's status.
fit_chain <- function(estimator, model, n, lambda_taxa = 0, lambda_edges = 0, ...) {
  y <- rep(0:1, each = n / 2)
  depth <- if (model$family == "fpoisson") rep_len(c(20, 30, 40), n)
  x <- simulate(model, y = y - 0.5, depth = depth, threads = 1)
  suppressWarnings(zipgm(x, y,
    family = estimator$family, zero_inflated = estimator$zero_inflated, score = estimator$score,
    transform = "none", lambda_taxa = lambda_taxa, lambda_edges = lambda_edges, threads = 1,
    reference = model$reference, truncation = if (model$family == "tpoisson") model$truncation, ...
  ))
}

get_replicate_count <- function(default) {
  as.integer(c(commandArgs(trailingOnly = TRUE), choose_size(default, 2))[1])
}

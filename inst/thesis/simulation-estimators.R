# Section F.1 of Koplin (2023): chains of taxa without zero inflation, fitted by proper scores.

# Table F.1: every intercept is `a`, and neighbours interact by `b`.
chain_settings <- utils::read.table(header = TRUE, text = "
  family  score          a   b      has_outcome
  ising   ratio_matching 0.5 0.1    TRUE
  poisson local          4   -0.001 FALSE
  normal  score_matching 4   0.1    TRUE
")

build_chain_model <- function(setting, p) {
  diagonal <- if (setting$family == "normal") -1 else 0
  zipgm_model(setting$family,
    eta0 = rep(setting$a, p),
    Gamma = setting$has_outcome * stats::rbinom(p, 1, 0.6) * stats::runif(p),
    Theta = stats::toeplitz(c(diagonal, setting$b, numeric(p - 2)))
  )
}

compute_relative_error <- function(estimate, true) {
  sqrt(sum((estimate - true)^2) / sum(true^2))
}

compute_angle_degrees <- function(estimate, true) {
  acos(min(abs(sum(estimate * true)) / sqrt(sum(estimate^2) * sum(true^2)), 1)) * 180 / pi
}

# One replicate of a row of `chain_settings`, at each sample size. The thesis gives neither its
# penalties nor its outcome: here the outcome is -1 or 1, and the penalties fall as the noise does.
run_chain_replicate <- function(setting, p, sizes = c(20L, 50L, 100L, 200L, 500L, 1000L)) {
  truth <- build_chain_model(setting, p)
  f <- rep_len(c(-1, 1), max(sizes))
  x <- simulate(truth, y = f, threads = 1)
  true <- coef(truth)
  do.call(rbind, lapply(sizes, function(n) {
    penalty <- sqrt(log(p) / n) / 2
    # A fit that does not converge is counted, not measured.
    estimate <- suppressWarnings(classes = "zipgm_warning_convergence", {
      fit <- zipgm(x[seq_len(n), ], if (setting$has_outcome) f[seq_len(n)],
        family = setting$family, zero_inflated = FALSE, score = setting$score, transform = "none",
        min_prevalence = 0, lambda_taxa = penalty, lambda_edges = penalty, tolerance = 1e-3,
        threads = 1
      )
      coef(fit)
    })
    errors <- data.frame(
      eta = compute_relative_error(estimate$eta0, true$eta0),
      # The fit's classes are one unit apart, and those of `f` two.
      Gamma = if (setting$has_outcome) compute_relative_error(estimate$Gamma /
        2, true$Gamma) else NA,
      angle = if (setting$has_outcome) compute_angle_degrees(estimate$Gamma, true$Gamma) else NA,
      Theta = compute_relative_error(estimate$Theta, true$Theta)
    )
    cbind(n = n, errors * if (fit$grid$converged) 1 else NA)
  }))
}

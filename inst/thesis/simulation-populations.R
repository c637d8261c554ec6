# The populations of sections 7.1 and 7.2 of Koplin (2023), and samples from them.

# The constants of each scenario, from the author's runs. `c` scales the interactions, `a1` the
# coefficients of abundance and `a2` those of presence; `delta_xi` sets the proportion of zeros.
scenarios <- utils::read.table(header = TRUE, text = "
  scenario               section family   structure c     a1     a2    delta_xi
  sim1_normal_dxi-2      7.1     normal   dense     0.01  0.07   0.15  -2
  sim1_normal_dxi0       7.1     normal   dense     0.01  0.07   0.15  0
  sim1_normal_dxi2       7.1     normal   dense     0.01  0.07   0.15  2
  sim1_poisson_dxi-2     7.1     poisson  dense     0.005 0.12   0.38  -2
  sim1_poisson_dxi0      7.1     poisson  dense     0.005 0.12   0.38  0
  sim1_poisson_dxi2      7.1     poisson  dense     0.005 0.12   0.38  2
  sim1_tpoisson_dxi-2    7.1     tpoisson dense     0.005 0.085  0.31  -2
  sim1_tpoisson_dxi0     7.1     tpoisson dense     0.005 0.085  0.31  0
  sim1_tpoisson_dxi2     7.1     tpoisson dense     0.005 0.085  0.31  2
  sim2_normal_S1_c0      7.2     normal   none      0     0.035  0.065 NA
  sim2_normal_S3_c0.001  7.2     normal   general   0.001 0.035  0.065 NA
  sim2_normal_S3_c0.01   7.2     normal   general   0.01  0.035  0.065 NA
  sim2_normal_S2_c0.001  7.2     normal   dense     0.001 0.038  0.066 NA
  sim2_normal_S2_c0.005  7.2     normal   dense     0.005 0.019  0.033 NA
  sim2_poisson_S1_c0     7.2     poisson  none      0     0.061  0.061 NA
  sim2_poisson_S3_c0.001 7.2     poisson  general   0.001 0.077  0.07  NA
  sim2_poisson_S3_c0.01  7.2     poisson  general   0.01  0.1    0.115 NA
  sim2_poisson_S2_c0.001 7.2     poisson  dense     0.001 0.095  0.09  NA
  sim2_poisson_S2_c0.005 7.2     poisson  dense     0.005 0.0475 0.045 NA
")

# Where the author's saved parameters are, if the user has them.
get_saved_parameters_path <- function() {
  data <- Sys.getenv("ZIPGM_DATA", "../shared/data")
  file.path(dirname(data), "reference", "sim_population_parameters.csv")
}

# A zipgm_model for each scenario: the author's, or else a new draw from the thesis's recipe.
build_populations <- function(file = get_saved_parameters_path()) {
  saved <- if (file.exists(file)) utils::read.csv(file)
  lapply(split(scenarios, scenarios$scenario), function(scenario) {
    parameters <- if (is.null(saved)) {
      generate_parameters(scenario)
    } else {
      read_saved_parameters(saved[saved$scenario == scenario$scenario, ])
    }
    names(parameters$eta0) <- paste0("X", seq_along(parameters$eta0))
    truncation <- if (scenario$family == "tpoisson") 100
    do.call(zipgm_model, c(list(scenario$family, truncation = truncation), parameters))
  })
}

# `entries` has a row for each non-zero value: its `parameter`, `i`, `j` and `value`.
read_saved_parameters <- function(entries, p = 100) {
  lapply(split(entries, entries$parameter), function(entry) {
    name <- entry$parameter[1]
    x <- matrix(0, p, p)
    x[cbind(entry$i, entry$j)] <- entry$value
    if (name %in% c("Theta", "Lambda")) {
      x[cbind(entry$j, entry$i)] <- entry$value
    }
    if (name %in% c("Theta", "Lambda", "Phi")) x else x[, 1]
  })
}

# Sections 7.1.1 and 7.2.1. Where the text and the saved parameters disagree, this follows the
# parameters: abundances are divided by their standard deviations, and S2 has 105 edges.
generate_parameters <- function(scenario, p = 100) {
  # One seed for all, since the thesis's scenarios differ by their constants and not by their draws.
  withr::local_seed(2023)
  first <- scenario$section == 7.1
  normal <- scenario$family == "normal"
  theta <- stats::rnorm(p, -1, 0.1) * normal
  eta <- if (normal) stats::rnorm(p, 0, 0.1) else stats::rnorm(p, log(if (first) 3 else 100))
  std_dev <- if (normal) 1 / sqrt(-theta) else exp(eta / 2)
  noise <- stats::rnorm(p)
  xi <- -compute_log_nonzero_mass(eta, if (normal) theta) + if (first) scenario$delta_xi else noise

  effects <- if (first) {
    list(Gamma = -(1:p <= 15) / std_dev, Psi = as.numeric(1:p <= 15))
  } else {
    list(
      Gamma = draw_normal_mixture(p) * (1:p <= 10) / if (normal) std_dev else std_dev^2,
      Psi = draw_normal_mixture(p) * (1:p %in% 6:15)
    )
  }
  weights <- replicate(3, matrix(scenario$c * draw_normal_mixture(p^2), p), simplify = FALSE)
  linked <- draw_adjacency(scenario$structure, p)
  symmetrise <- function(x) x * linked + t(x * linked)
  abundance <- symmetrise(weights[[1]]) / tcrossprod(std_dev)
  list(
    eta0 = eta, xi0 = xi, Gamma = scenario$a1 * effects$Gamma, Psi = scenario$a2 * effects$Psi,
    Theta = diag(theta) + if (scenario$family == "poisson") -abs(abundance) else abundance,
    Phi = weights[[2]] * (linked | t(linked)) / rep(std_dev, each = p),
    Lambda = symmetrise(weights[[3]])
  )
}

# The thesis's A+ of a normal taxon, or of a Poisson one if `theta` is NULL.
compute_log_nonzero_mass <- function(eta, theta = NULL) {
  if (is.null(theta)) {
    return(exp(eta) + log(-expm1(-exp(eta))))
  }
  (log(2 * pi / -theta) - eta^2 / theta) / 2
}

draw_normal_mixture <- function(n) {
  stats::rnorm(n, sample(c(-3, 3), n, replace = TRUE))
}

# The upper triangle of the graph. Only taxa 1 to 15 depend on the outcome.
draw_adjacency <- function(structure, p) {
  from <- row(diag(p))
  to <- col(diag(p))
  inside <- from < to & to <= 15
  sample_15_pairs <- function(allowed) seq_len(p^2) %in% sample(which(allowed), 15)
  switch(structure,
    none = inside & FALSE,
    dense = inside,
    general = (inside & (from - 1) %/% 5 == (to - 1) %/% 5) |
      sample_15_pairs(from <= 15 & to > 15) | sample_15_pairs(from > 15 & from < to)
  )
}

# `n` samples of two equally likely classes: the outcome `y`, the `counts`, and the `values` that
# the normal family is given. As in the author's code, a normal draw z becomes the count
# ceiling(k exp(z)) for a Poisson size k, and comes back as log(count / k).
draw_samples <- function(model, n) {
  f <- sample(c(-1, 1), n, replace = TRUE)
  counts <- simulate(model, y = f, threads = 1)[, ]
  size <- pmax(stats::rpois(n, 100), 1)
  if (model$family == "normal") {
    counts <- (counts != 0) * ceiling(size * exp(counts))
  }
  list(y = factor(f), counts = counts, values = compute_log_ratios(counts, size))
}

# Zero marks an absent taxon, so a count that equals its size is moved off it.
compute_log_ratios <- function(counts, size) {
  ifelse(counts > 0, log(counts / size) + 1e-9, 0)
}

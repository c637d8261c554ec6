# Sections 7.1 and 7.2 of Koplin (2023): samples drawn from the graphical models themselves.

# Section 7.1 sets a model beside its two halves, and section 7.2 beside the other families.
list_compared_models <- function(scenario) {
  families <- c(normal = "Normal", poisson = "Poisson", tpoisson = "TPoisson")
  if (scenario$section == 7.2) {
    return(paste0(families, "-zipGM"))
  }
  c("Ising", paste0(families[[scenario$family]], c("-pGM", "-zipGM")))
}

# The two parts of the population's reduction, whose sum is the joint one.
compute_true_reduction <- function(truth, samples) {
  abundance <- if (truth$family == "normal") samples$values else samples$counts
  data.frame(
    abundance = c(abundance %*% coef(truth)$Gamma),
    presence = c((samples$counts > 0) %*% coef(truth)$Psi)
  )
}

# One replicate of a row of `scenarios`, whose population is `truth`.
run_graphical_replicate <- function(scenario, truth) {
  measure_at_each_size(draw_samples(truth, 3000), function(samples) {
    best <- compute_test_measure(
      rowSums(compute_true_reduction(truth, samples$test)), samples$test$y
    )
    fits <- lapply(list_compared_models(scenario), measure_model,
      samples = samples, truth = truth, overdispersed = truth$family == "normal",
      truncation = if (truth$family == "tpoisson") truth$truncation
    )
    do.call(rbind, c(fits, list(build_measure_rows("Population", "validation", score = best))))
  })
}

# The samples of Figures 7.1 and 7.2: the first two taxa, and the true reduction.
draw_population_samples <- function(models, n = 500) {
  withr::local_seed(1)
  do.call(rbind, lapply(c(-2L, 0L, 2L), function(delta_xi) {
    truth <- models[[paste0("sim1_poisson_dxi", delta_xi)]]
    samples <- draw_samples(truth, n)
    data.frame(
      delta_xi = delta_xi, y = as.integer(samples$y) - 1L, samples$counts[, 1:2],
      compute_true_reduction(truth, samples)
    )
  }))
}

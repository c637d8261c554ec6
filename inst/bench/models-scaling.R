# The CPU seconds of the graphical model's functions on a simulated table, and the factor by which
# each grows when one dimension is ten times as large. One thread.
#   Rscript inst/bench/models-scaling.R [pattern of the functions' names]
source("inst/bench/common.R")
options(width = 120)
RhpcBLASctl::blas_set_num_threads(1)

# A zero-inflated chain of taxa, of which the first five depend on the class.
simulate_study <- function(samples, taxa, classes, covariates) {
  set.seed(1)
  y <- factor(rep_len(seq_len(classes), samples))
  latent <- matrix(stats::rnorm(samples * taxa), samples)
  latent[, -1] <- latent[, -1] + 0.6 * latent[, -taxa]
  latent[, 1:5] <- latent[, 1:5] + as.integer(y) %% 2
  counts <- stats::rbinom(length(latent), 1, stats::plogis(latent)) * ceiling(exp(3 + latent))
  counts[, 1] <- counts[, 1] + 1
  list(
    x = counts, y = y, covariates = matrix(stats::rnorm(samples * covariates), samples),
    depth = "ignore", threads = 1
  )
}

build_callbacks <- function(study) {
  # These penalties give each taxon about two edges, whatever the size.
  fit <- do.call(zipgm, c(study, lambda_taxa = 0.25, lambda_edges = 0.33))
  two_classes <- replace(study, "y", list(factor(as.integer(study$y) %% 2)))
  list(
    zipgm = function() do.call(zipgm, study),
    coef = function() coef(fit),
    vcov = function() vcov(fit, "Gamma"),
    confint = function() confint(fit),
    dimension_test = function() dimension_test(fit),
    simulate = function() simulate(fit, threads = 1),
    fisher_information = function() fisher_information(fit, pairs = "edges", threads = 1),
    kliep = function() do.call(kliep, two_classes)
  )
}

pattern <- c(commandArgs(trailingOnly = TRUE), "")[1]
time_functions <- function(size) {
  callbacks <- build_callbacks(do.call(simulate_study, size))
  vapply(callbacks[grep(pattern, names(callbacks))], time_call, 1, get_cpu_time)
}

base_size <- list(
  samples = choose_size(500, 60), taxa = choose_size(50, 5), classes = 2, covariates = 1
)
seconds <- time_functions(base_size)
growth <- lapply(stats::setNames(nm = choose_size(names(base_size))), function(dimension) {
  size <- replace(base_size, dimension, choose_size(10, 1) * base_size[[dimension]])
  time_functions(size) / seconds
})
print(data.frame(seconds, growth), digits = 2)

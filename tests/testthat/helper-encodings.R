# Counts with rare and common taxa, uneven depths and no association with anything.
simulate_community <- function(sample_count, taxon_count, depth = 5000) {
  log_mean <- rep(seq(0, -8, length.out = taxon_count), each = sample_count)
  abundance <- matrix(exp(stats::rnorm(length(log_mean), log_mean, 1.5)), sample_count)
  means <- prop.table(abundance, 1) * depth * exp(stats::rnorm(sample_count, 0, 0.4))
  names <- list(paste0("sample", seq_len(sample_count)), paste0("taxon", seq_len(taxon_count)))
  matrix(as.double(stats::rpois(length(means), means)), sample_count, dimnames = names)
}

# The ways in which pipelines write counts.
encodings <- list(
  counts = identity,
  proportions = function(x) prop.table(x, 1),
  size_factors = function(x) x / (rowSums(x) / 3000)^0.9,
  no_singletons = function(x) x * (x > 1),
  rounded_percentages = function(x) round(100 * prop.table(x, 1), 2),
  counts_per_million = function(x) round(1e6 * prop.table(x, 1)),
  rounded_size_factors = function(x) round(x / (rowSums(x) / 3000)^0.9),
  three_digits = function(x) signif(prop.table(x, 1), 3),
  per_length = function(x) prop.table(x / exp(sin(col(x))), 1),
  noisy = function(x) prop.table(x * exp(sin(seq_along(x)) / 3), 1)
)

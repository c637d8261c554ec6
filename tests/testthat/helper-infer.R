# Counts at uneven depths from correlated log-normal abundances. Taxon 1 is the most abundant.
# `fold` multiplies the true abundances, samples by taxa, before the rows are closed.
community_counts <- function(n = 200, p = 20, fold = 1, correlation = 0.5, subject = seq_len(n)) {
  noise <- function(rows) matrix(stats::rnorm(rows * p), rows)
  latent <- 0.8 * noise(max(subject))[subject, ] + 0.6 * noise(n)
  for (j in seq_len(p)[-1]) {
    latent[, j] <- correlation * latent[, j - 1] + sqrt(1 - correlation^2) * latent[, j]
  }
  abundance <- exp(1.2 * latent + rep(c(2, seq(0, -5, length.out = p - 1)), each = n)) * fold
  means <- abundance / rowSums(abundance) * round(exp(stats::rnorm(n, 6.5, 0.5)))
  matrix(stats::rpois(n * p, means), n, dimnames = list(NULL, paste0("t", seq_len(p))))
}

# Keeps each read with a chance that is given for each sample, or for each cell.
thinned <- function(x, rate) {
  replace(x, TRUE, stats::rbinom(length(x), x, rate))
}

# The tests use a fit's data alone, so the empty model serves.
empty_model <- function(x, y, ...) {
  zipgm(x, y, ..., lambda_taxa = 100, lambda_edges = 100, threads = 1)
}

example_fit <- function(y = "diagnosis", ...) {
  zipgm(gut_example$counts, y, ...,
    samples = gut_example$samples, taxonomy = gut_example$taxonomy, lambda_taxa = 0.15,
    lambda_edges = 0.45, threads = 1
  )
}

expect_level <- function(errors, level = 0.1) {
  expect_lte(mean(errors), level + 2 * stats::sd(errors) / sqrt(length(errors)))
}

edge_keys <- function(edges) {
  paste(pmin(edges$from, edges$to), pmax(edges$from, edges$to))
}

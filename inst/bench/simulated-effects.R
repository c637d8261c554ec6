# Tables and outcomes whose truth is known, and the scores of a selection against it.
# Source inst/bench/common.R first.

# The counts of a public table's taxa that are in at least a tenth of its samples.
read_common_taxa <- function(name) {
  counts <- read_table(name)$counts
  counts[, colMeans(counts > 0) >= 0.1, drop = FALSE]
}

# A logistic outcome drawn from `size` random taxa, each at plus or minus `effect` per standard
# deviation. They act through log abundance (of the count plus 0.5, or of the proportion plus half
# the smallest), through presence, half through each, or not at all.
# Presence has an effect only in taxa that are absent from a tenth of the samples or more.
simulate_outcome <- function(counts, through = c("mixed", "abundance", "presence", "none"),
                            size = 12, effect = 0.4) {
  through <- match.arg(through)
  prevalence <- colMeans(counts > 0)
  sample_from <- function(candidates, count) candidates[sample.int(length(candidates), count)]
  n_presence <- switch(through, mixed = size %/% 2, presence = size, 0)
  by_presence <- sample_from(which(prevalence >= 0.1 & prevalence <= 0.9), n_presence)
  n_abundance <- if (through == "none") 0 else size - n_presence
  by_abundance <- sample_from(setdiff(which(prevalence >= 0.1), by_presence), n_abundance)
  features <- cbind(
    counts[, by_presence, drop = FALSE] > 0,
    log(counts[, by_abundance, drop = FALSE] + min(counts[counts > 0], 1) / 2)
  )
  signal <- scale(features) %*% sample(c(-effect, effect), ncol(features), replace = TRUE)
  list(
    y = factor(stats::rbinom(nrow(counts), 1, stats::plogis(signal))),
    taxa = colnames(counts)[c(by_presence, by_abundance)]
  )
}

# Each of these gives a table `x`, for transform = "none", and its adjacency matrix `graph`.
simulate_chain_table <- function(n = 200, p = 200) {
  graph <- taxon_graph(p, "chain")
  list(x = simulate_thinned(n, graph), graph = graph)
}

simulate_grid_table <- function(n = 200, side = 14) {
  graph <- taxon_graph(side^2, "grid")
  list(x = simulate_ordinal(n, graph, threads = 1), graph = graph)
}

# A zero-inflated normal model in which each hub has `spokes` neighbours. Spokes are joined to their
# hub through abundance, through presence or through both, with either sign.
simulate_hub_table <- function(n = 300, hubs = 10, spokes = 9) {
  p <- hubs * (spokes + 1)
  spoke <- which(seq_len(p) %% (spokes + 1) != 1)
  pairs <- cbind(spoke, spoke - (spoke - 1) %% (spokes + 1))
  fill_edges <- function(values) {
    half <- replace(matrix(0, p, p), pairs, values)
    half + t(half)
  }
  signs <- sample(c(-1, 1), length(spoke), replace = TRUE)
  type <- seq_along(spoke) %% 3
  presence <- fill_edges(1.2 * signs * (type != 0))
  model <- zipgm_model(
    eta0 = stats::setNames(numeric(p), paste0("taxon", seq_len(p))),
    xi0 = -0.5 - rowSums(presence) * 0.6, Lambda = presence,
    Theta = fill_edges(0.35 * signs * (type != 1)) - diag(p)
  )
  x <- simulate(model, n, threads = 1)
  list(x = x, graph = matrix(fill_edges(1), p, dimnames = list(model$taxa, model$taxa)))
}

# Counts whose true abundances are independent, so that every edge is false: each taxon's
# proportions are shuffled, the rows closed again, and Poisson counts drawn at the real depths.
simulate_compositional_null <- function(counts) {
  depth <- rowSums(counts)
  proportions <- apply(counts / depth, 2, sample)
  means <- proportions / pmax(rowSums(proportions), .Machine$double.xmin) * depth
  matrix(stats::rpois(length(means), means), nrow(means), dimnames = dimnames(counts))
}

# The same from log-normal abundances with no true zeros, one taxon far ahead, and few reads.
simulate_shallow_null <- function(p, n = 600, lead = 2, log_sd = 1.2) {
  abundance <- exp(matrix(stats::rnorm(n * p, c(lead, seq(0, -5, length.out = p - 1)), log_sd), p))
  means <- t(abundance) / colSums(abundance) * exp(stats::rnorm(n, 6.5, 0.5))
  matrix(stats::rpois(n * p, means), n)
}

# The false discovery proportion, power and F1 of a selection. Power and F1 are NaN with no truth.
score_discoveries <- function(selected, truth) {
  hits <- sum(selected %in% truth)
  c(
    selected = length(selected),
    fdp = (length(selected) - hits) / max(length(selected), 1),
    power = hits / length(truth),
    f1 = if (length(truth) > 0) 2 * hits / (length(selected) + length(truth)) else NaN
  )
}

# The same for a data frame of edges, with `from` and `to`, against a named adjacency matrix.
score_edges <- function(edges, graph) {
  from <- match(edges$from, colnames(graph))
  to <- match(edges$to, colnames(graph))
  indices <- pmin(from, to) + nrow(graph) * (pmax(from, to) - 1)
  score_discoveries(indices, which(graph != 0 & upper.tri(graph)))
}

# One row from a matrix of such scores with a column for each replicate.
summarise_scores <- function(scores, level = 0.1) {
  data.frame(
    replicates = ncol(scores), selected = mean(scores["selected", ]), fdr = mean(scores["fdp", ]),
    se = stats::sd(scores["fdp", ]) / sqrt(ncol(scores)),
    is_controlled = is_controlled(scores["fdp", ], level), power = mean(scores["power", ]),
    f1 = mean(scores["f1", ])
  )
}

# Scores each named case, a function that draws one replicate and returns its scores. A case whose
# rate is not controlled is run once more on 1,000 fresh replicates, and that run decides.
report_cases <- function(cases, replicates, pattern = "") {
  for (name in grep(pattern, names(cases), value = TRUE)) {
    for (count in c(replicates, 1000)) {
      seed <- sum(utf8ToInt(name)) + as.integer(count)
      scores <- future.apply::future_replicate(count, cases[[name]](), future.seed = seed)
      row <- summarise_scores(scores)
      cat(sprintf(
        "%-44s %4d runs  selected %6.1f  fdr %.3f (se %.3f) %-5s  power %.2f  F1 %.3f\n", name,
        count, row$selected, row$fdr, row$se, if (row$is_controlled) "controlled" else "fails",
        row$power, row$f1
      ))
      if (row$is_controlled || grepl("no guarantee", name)) break
    }
  }
}

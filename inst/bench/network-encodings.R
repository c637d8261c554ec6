# Error rates and power, at 0.1, of networks and knockoffs on tables as pipelines write them.
#   Rscript inst/bench/network-encodings.R [replicates = 100] [pattern of case names]
source("inst/bench/network-common.R")

# Each scenario thins a table of counts according to the samples' two classes, and encodes it. It
# returns the table `x`, and perhaps its true `depth` or labels of `extra` samples in its last rows.
encode_at_unequal_depth <- function(encode, supplies_depth = FALSE) {
  function(counts, y) {
    counts <- thin_counts(counts, ifelse(y == levels(y)[2], 0.25, 1))
    list(x = encode(counts), depth = if (supplies_depth) pmax(rowSums(counts), 1))
  }
}
close_rows <- function(x) x / pmax(rowSums(x), 1e-300)
scenarios <- list(
  counts = encode_at_unequal_depth(identity),
  percent_2_decimals = encode_at_unequal_depth(function(x) round(100 * close_rows(x), 2)),
  percent_with_depth = encode_at_unequal_depth(function(x) round(100 * close_rows(x), 2), TRUE),
  percent_1_decimal = encode_at_unequal_depth(function(x) round(100 * close_rows(x), 1)),
  counts_per_million = encode_at_unequal_depth(function(x) round(1e6 * close_rows(x))),
  three_digits = encode_at_unequal_depth(function(x) signif(close_rows(x), 3)),
  size_factors = encode_at_unequal_depth(function(x) x / (pmax(rowSums(x), 1) / 3000)^0.9),
  per_length = encode_at_unequal_depth(function(x) close_rows(x / exp(sin(col(x))))),
  inexact = encode_at_unequal_depth(function(x) close_rows(x * stats::rlnorm(length(x), 0, 0.25))),
  pseudocount = encode_at_unequal_depth(function(x) x + 1),
  depth_variance = function(counts, y) {
    log_rate <- ifelse(y == levels(y)[2], stats::runif(length(y), -4, 0), -2)
    list(x = thin_counts(counts, exp(log_rate)))
  },
  blanks = function(counts, y) {
    blanks <- counts[sample.int(nrow(counts), 6), ]
    list(x = rbind(counts, thin_counts(blanks, 30 / rowSums(blanks))), extra = rep("blank", 6))
  },
  # A functional table: no zeros, and far less variance than reads would have.
  low_variance = function(counts, y) {
    logs <- scale(log1p(1e4 * close_rows(counts)) + stats::rnorm(length(counts), 0, 0.1))
    log_sd <- rep(seq(0.03, 0.4, length.out = ncol(counts)), each = nrow(counts))
    list(x = exp(5 + stats::rnorm(nrow(counts), 0, 0.3) + log_sd * logs[, ]))
  }
)

# Each method takes a table of counts and a scenario, and adds an effect or none. It returns error
# rates and power.
run_encoded <- function(method, counts, y, scenario, has_outcome = TRUE) {
  encoded <- scenario(counts, y)
  rownames(encoded$x) <- NULL
  outcome <- if (has_outcome) list(c(as.character(y), encoded$extra))
  suppressWarnings(do.call(method, c(list(encoded$x), outcome, depth = list(encoded$depth))))
}
draw_labels <- function(counts) factor(sample(rep_len(0:1, nrow(counts))))
score_selection <- function(counts, scenario, has_effect) {
  outcome <- simulate_outcome(counts, if (has_effect) "mixed" else "none", size = 8, effect = 0.8)
  selection <- run_encoded(knockoff_select, counts, outcome$y, scenario)
  score_discoveries(selected_taxa(selection)$taxon, outcome$taxa)[c("fdp", "power")]
}
# The effect permutes a third of the taxa within one class, which removes their edges there.
score_comparison <- function(counts, scenario, has_effect) {
  y <- draw_labels(counts)
  if (has_effect) {
    taxa <- sample.int(ncol(counts), ncol(counts) %/% 3)
    proportions <- apply(close_rows(counts)[y == 1, taxa], 2, sample)
    counts[y == 1, taxa] <- round(proportions * rowSums(counts)[y == 1])
  }
  comparison <- run_encoded(function(...) compare_networks(..., threads = 1), counts, y, scenario)
  rejections <- c(comparison$global$p.value <= 0.1, nrow(edge_table(comparison)) > 0)
  stats::setNames(rejections, paste0(c("global", "pairs"), if (has_effect) "_power"))
}
# All taxa are independent, except that the effect correlates the proportions of five pairs.
score_network <- function(method) {
  function(counts, scenario, has_effect) {
    graph <- matrix(0, ncol(counts), ncol(counts), dimnames = dimnames(counts)[c(2, 2)])
    proportions <- apply(close_rows(counts), 2, sample)
    pairs <- matrix(sample(order(-colSums(counts > 0))[1:20], 10 * has_effect), ncol = 2)
    for (k in seq_len(nrow(pairs))) {
      noisy <- rank(proportions[, pairs[k, 1]]) / nrow(counts) + stats::rnorm(nrow(counts), 0, 0.3)
      proportions[order(noisy), pairs[k, 2]] <- sort(proportions[, pairs[k, 2]])
    }
    graph[rbind(pairs, pairs[, 2:1])] <- 1
    counts[] <- stats::rpois(length(counts), close_rows(proportions) * rowSums(counts))
    fit <- function(...) method(..., threads = 1)
    network <- run_encoded(fit, counts, draw_labels(counts), scenario, has_outcome = FALSE)
    score_edges(edge_table(network), graph)[c("fdp", "power")]
  }
}
methods <- list(
  knockoff_select = score_selection, compare_networks = score_comparison,
  zipgm_network = score_network(zipgm_network), knockoff_network = score_network(knockoff_network)
)

# Up to 50 taxa, evenly spaced in prevalence, of each table.
tables <- choose_size(c("crohn", "agp_sex", "cdi_otu_schubert"))
tables <- lapply(stats::setNames(nm = tables), function(name) {
  counts <- select_common_taxa(read_table(name))$counts
  spaced <- unique(round(seq(1, ncol(counts), length.out = 50)))
  counts <- counts[, order(-colSums(counts > 0))[spaced]]
  counts[rowSums(counts) >= 100, ]
})

# A case's `fdp`, `global` or `pairs` is an error rate, with no effect or with one.
grid <- expand.grid(
  has_effect = c(FALSE, TRUE), scenario = names(scenarios), table = names(tables),
  method = names(methods), stringsAsFactors = FALSE
)
cases <- Map(function(has_effect, scenario, table, method) {
  function() {
    counts <- tables[[table]]
    counts <- counts[sample.int(nrow(counts), min(nrow(counts), 400)), ]
    tryCatch(
      methods[[method]](counts, scenarios[[scenario]], has_effect),
      zipgm_error_pseudocount = function(error) c(refused = 1, fdp = 0)
    )
  }
}, grid$has_effect, grid$scenario, grid$table, grid$method)
names(cases) <- with(grid, paste(method, table, scenario, ifelse(has_effect, "effect", "null")))
report_error_rates(cases, c("fdp", "global", "pairs"), which(!duplicated(grid$method)) + 1)

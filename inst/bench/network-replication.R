# Edges that are significant at 0.1 in both halves of a real study, over five splits.
#   Rscript inst/bench/network-replication.R
source("inst/bench/network-common.R")
has_huge <- !is_tiny && requireNamespace("huge", quietly = TRUE)

# Two tables with half of each class, and the taxa that are in four samples of both.
split_study <- function(study, seed) {
  set.seed(seed)
  half <- stats::ave(seq_along(study$y), study$y, FUN = function(i) sample(rep_len(1:2, length(i))))
  counts <- study$counts[, apply(rowsum(+(study$counts > 0), half), 2, min) >= 4]
  lapply(1:2, function(h) counts[half == h & rowSums(counts) > 0, ])
}

# The first eight penalties of the path in peers.R; StARS never goes further on these tables. It
# collects garbage often, which is slow beside many packages, so it runs in a new process.
find_stars_edges <- function(halves) {
  callr::r(function(ratios) {
    set.seed(1)
    lapply(ratios, function(x) {
      path <- huge::huge(x, nlambda = 8, lambda.min.ratio = 1e-3^(7 / 19), verbose = FALSE)
      graph <- huge::huge.select(path, "stars", stars.thresh = 0.05, verbose = FALSE)$refit
      pairs <- which(as.matrix(graph) != 0 & upper.tri(graph), arr.ind = TRUE)
      data.frame(from = colnames(x)[pairs[, 1]], to = colnames(x)[pairs[, 2]])
    })
  }, list(lapply(halves, compute_clr)))
}

# The mean number of edges in a half, and in both halves of a split.
count_replicated <- function(edges) {
  keys <- lapply(edges, function(table) paste(table$from, table$to))
  in_both <- Map(intersect, keys[c(TRUE, FALSE)], keys[c(FALSE, TRUE)])
  c(in_half = mean(lengths(keys)), in_both = mean(lengths(in_both)))
}
compute_replication_rate <- function(edges) do.call(`/`, as.list(rev(count_replicated(edges))))
select_best_pairs <- function(network, count) {
  pairs <- edge_table(network, fdr = 1)
  utils::head(pairs[order(pairs$q_value, pairs$p_value), ], count)
}

names <- c(
  "hiv", "ibd_genus_gevers_ileum", "ibd_genus_papa", "ibd_mpa_franzosa", "cdi_otu_schubert",
  "agp_sex"
)
print(digits = 2, t(sapply(choose_size(names), function(name) {
  study <- read_study_with_taxonomy(name)
  halves <- unlist(lapply(choose_size(1:5), split_study, study = study), recursive = FALSE)
  networks <- lapply(halves, zipgm_network, taxonomy = study$taxonomy, threads = 1)
  no_taxonomy <- lapply(halves, function(x) edge_table(zipgm_network(x, threads = 1)))
  stars <- if (has_huge) find_stars_edges(halves)
  c(
    count_replicated(lapply(networks, edge_table)),
    no_taxonomy = count_replicated(no_taxonomy)[["in_both"]],
    # As many of the best pairs as StARS selects.
    rate = if (has_huge) compute_replication_rate(
      Map(select_best_pairs, networks, lapply(stars, nrow))
    ),
    stars_rate = if (has_huge) compute_replication_rate(stars)
  )
})))

# False discovery rate and power of zipgm_network() and knockoff_network(), at 0.1.
#   Rscript inst/bench/network-errors.R [replicates = 100] [pattern of case names]
source("inst/bench/network-common.R")

# Each case takes a function that estimates a network's edges, and draws and scores one replicate.
build_graph_case <- function(generate) {
  function(find_edges) {
    table <- generate()
    score_edges(find_edges(table$x, transform = "none"), table$graph)
  }
}

# Every edge is false, so the false discovery rate is the proportion of runs with any edge.
build_null_case <- function(draw, ...) {
  function(find_edges) score_discoveries(seq_len(nrow(find_edges(draw(), ...))), integer())
}
build_table_null <- function(name, n = Inf, detection = NULL) {
  study <- read_study_with_taxonomy(name)
  counts <- if (is.null(detection)) study$counts else prop.table(study$counts, 1) / detection
  build_null_case(taxonomy = study$taxonomy, function() {
    x <- simulate_compositional_null(counts[sample.int(nrow(counts), min(n, nrow(counts))), ])
    if (is.null(detection)) x else x / rowSums(x)
  })
}
build_full_table_null <- function(name) {
  counts <- select_common_taxa(read_table(name))$counts
  build_null_case(function() simulate_compositional_null(counts))
}
build_shallow_null <- function(...) build_null_case(function() simulate_shallow_null(...))

# Each taxon's time series are permuted between subjects, so only the samples are dependent.
score_subject_null <- function(find_edges, visit_count = 15) {
  table <- read_table("ecam_age")
  rows <- split(seq_len(nrow(table$counts)), table$samples$subject)
  rows <- sapply(rows[lengths(rows) >= visit_count], utils::head, visit_count)
  proportions <- apply(prop.table(table$counts, 1), 2, function(x) x[rows[, sample(ncol(rows))]])
  means <- prop.table(proportions, 1) * rowSums(table$counts)[rows]
  x <- matrix(stats::rpois(length(means), means), nrow(means))
  edges <- find_edges(x, groups = c(col(rows)), covariates = data.frame(visit = factor(row(rows))))
  score_discoveries(seq_len(nrow(edges)), integer())
}

# Half of the taxa have their rows permuted together. Each half retains its real dependence, and
# edges between the halves are false. They are half of all pairs, so they are counted twice.
build_split_case <- function(name) {
  study <- read_study_with_taxonomy(name)
  function(find_edges) {
    x <- log1p(study$counts / min(study$counts[study$counts > 0]))
    permuted <- sample(colnames(x), ncol(x) %/% 2)
    x[, permuted] <- x[sample.int(nrow(x)), permuted]
    edges <- find_edges(x, transform = "none", taxonomy = study$taxonomy)
    is_false <- (edges$from %in% permuted) != (edges$to %in% permuted)
    c(selected = nrow(edges), fdp = 2 * sum(is_false) / max(nrow(edges), 1))
  }
}

# A latent chain of log-normal abundances, of which only the composition is observed.
build_composition_case <- function(n, p) {
  function(find_edges) {
    graph <- taxon_graph(p)
    logs <- simulate_thinned(n, graph, 0.6, mean = 0, sd = 1.2, midpoint = -100)
    abundance <- exp(logs + rep(sample(seq(0, -4, length.out = p)), each = n))
    logs[] <- stats::rpois(n * p, prop.table(abundance, 1) * 5000 * stats::rlnorm(n, 0, 0.5))
    score_edges(find_edges(logs), graph)
  }
}

name_cases <- function(prefix, names, build_case) {
  stats::setNames(lapply(names, build_case), paste0(prefix, names))
}
cases <- c(
  list(`null, shallow, 15 taxa` = build_shallow_null(15)),
  # The chain's zeros make distant taxa weakly dependent, and those pairs count as false.
  lapply(
    list(chain = simulate_chain_table, grid = simulate_grid_table, hubs = simulate_hub_table),
    build_graph_case
  ),
  name_cases(
    "null, ", c("agp_sex", "crohn", "hiv", "ravel_nugent", "ecam_age"), build_full_table_null
  ),
  name_cases("null, shallow, taxa ", c(6, 10, 20, 30, 60), build_shallow_null),
  name_cases("split, ", c("hiv", "ibd_mpa_franzosa", "cdi_otu_schubert"), build_split_case),
  list(
    `null, ecam_age, by subject` = score_subject_null,
    `null, shallow, 15 taxa, 3000 samples` = build_shallow_null(15, n = 3000),
    `null, shallow, 15 taxa, very uneven` = build_shallow_null(15, 600, 3, 2),
    `null, shallow, 60 taxa, very uneven` = build_shallow_null(60, 600, 4, 2.2),
    `null, shallow, 60 taxa, high variance` = build_shallow_null(60, 600, 0, 2.2),
    `null, shallow, 30 taxa, high variance` = build_shallow_null(30, 600, 0, 2),
    `null, cdi_otu_schubert, 90 samples` = build_table_null("cdi_otu_schubert", 90),
    `null, ibd_genus_papa, 45 samples` = build_table_null("ibd_genus_papa", 45),
    `null, ibd_mpa_franzosa, 110 samples` = build_table_null("ibd_mpa_franzosa", 110, 1e-5),
    `composition, 12 taxa (no guarantee)` = build_composition_case(600, 12),
    `composition, 25 taxa (no guarantee)` = build_composition_case(600, 25),
    `composition, 50 taxa (no guarantee)` = build_composition_case(600, 50)
  )
)
methods <- list(zipgm_network = zipgm_network, knockoff_network = knockoff_network)
runs <- lapply(methods, function(method) {
  find_edges <- function(...) edge_table(method(..., threads = 1))
  lapply(cases, function(case) function() case(find_edges))
})
report_error_rates(unlist(runs), tiny_cases = c(1, length(cases) + 1))

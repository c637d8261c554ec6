# False stable taxa and edges, beside the bound that selection_stability() states.
#   Rscript inst/bench/stability.R [replicates = 100] [pattern of the cases' names]
# Each case gives the number of false selections, the bound and the power, over 40 halves.
source("inst/bench/prediction-common.R")
arguments <- commandArgs(trailingOnly = TRUE)
replicates <- choose_size(as.integer(c(arguments, 100)[1]), 1)
subsamples <- choose_size(40, 2)
tables <- sapply(
  c("crohn", "hiv", "cdi_otu_schubert", "ibd_genus_papa"), read_two_class_study,
  simplify = FALSE
)

# Ensembles alternate with graphical models, which have no edges to save time.
score_stable_taxa <- function(counts, y, truth, seed) {
  fit <- if (seed %% 8 < 4) {
    cv_zipgm(counts, y)
  } else {
    zipgm(counts, y, lambda_taxa = 0.1, lambda_edges = Inf, tolerance = 1e-3)
  }
  stability <- selection_stability(fit, subsamples = subsamples)
  selected <- selected_taxa(stability)$taxon
  c(sum(!selected %in% truth), summary(stability)$bound[1], mean(truth %in% selected))
}

build_effect_case <- function(through) {
  function(seed) {
    simulated <- simulate_outcome(tables$hiv$counts, through, size = 4, effect = 1.5)
    score_stable_taxa(tables$hiv$counts, simulated$y, simulated$taxa, seed)
  }
}

build_depth_case <- function(depth_ratio, is_relative) {
  force(depth_ratio)
  force(is_relative)
  function(seed) {
    table <- simulate_depth_null(tables[[seed %% 4 + 1]], depth_ratio, is_relative)
    score_stable_taxa(table$counts, table$y, character(), seed)
  }
}

score_stable_edges <- function(seed) {
  table <- simulate_hub_table(hubs = 4)
  fit <- zipgm(table$x, transform = "none", lambda_edges = 0.35, tolerance = 1e-3)
  stability <- selection_stability(fit, subsamples = subsamples)
  scores <- score_edges(edge_table(stability), table$graph)
  c(scores[["selected"]] * scores[["fdp"]], summary(stability)$bound[2], scores[["power"]])
}

nulls <- expand.grid(depth_ratio = c(1.25, 3, 10), is_relative = c(FALSE, TRUE))
cases <- c(
  list(`no signal` = build_effect_case("none"), `simulated taxa` = build_effect_case("mixed")),
  list(edges = score_stable_edges),
  stats::setNames(
    Map(build_depth_case, nulls$depth_ratio, nulls$is_relative),
    paste("depth", nulls$depth_ratio, ifelse(nulls$is_relative, "proportions", "counts"))
  )
)
selected <- grep(c(arguments[-1], "")[1], names(cases), value = TRUE)
for (name in choose_size(selected, names(cases)[2:4])) {
  scores <- vapply(seq_len(replicates), function(seed) {
    set.seed(seed)
    cases[[name]](seed)
  }, numeric(3))
  cat(sprintf(
    "%-24s false %.2f  bound %.2f  %s  power %.2f\n", name, mean(scores[1, ]), mean(scores[2, ]),
    if (isTRUE(is_controlled(scores[1, ], mean(scores[2, ])))) "controlled" else "fails",
    mean(scores[3, ])
  ))
}

# Power of compare_networks() beside a comparison of Spearman correlations, at 0.1.
#   Rscript inst/bench/network-compare-power.R [replicates = 100] [pattern of case names]
# Two groups of 200 samples come from zero-inflated normal models of 100 taxa and 100 random edges.
# In the second, 20 edges are removed or reversed.
source("inst/bench/network-common.R")

# No taxon has over three edges, so that strong ones still give a proper distribution.
draw_sparse_pairs <- function(p, count) {
  pairs <- do.call(rbind, replicate(3, matrix(sample(p), ncol = 2), simplify = FALSE))
  pairs <- unique(t(apply(pairs, 1, sort)))
  pairs[sample(nrow(pairs), count), ]
}

# Edges act through abundance, through presence, through both, or through the values as a whole,
# with an absence two standard deviations under the mean. Taxa are in about 70% of the samples.
# Values are moved above zero, as logs of counts are. But Spearman's correlation would then hardly
# see an edge through abundance, so there they stay centred on zero, which favours it.
draw_group <- function(pairs, weights, edge_type, n = 200, p = 100, prevalence = 0.7) {
  half <- replace(matrix(0, p, p), pairs, weights)
  edges <- half + t(half)
  presence <- 4 * edges * (edge_type != "abundance")
  mixed <- 2 * edges * (edge_type == "values")
  model <- zipgm_model(
    eta0 = stats::setNames(-prevalence * rowSums(mixed), paste0("taxon", seq_len(p))),
    xi0 = stats::qlogis(prevalence) - log(2 * pi) / 2 - prevalence * rowSums(presence),
    Lambda = presence, Phi = mixed, Theta = edges * (edge_type != "presence") - diag(p)
  )
  x <- simulate(model, n, threads = 1)
  unname(x + 4 * (x != 0) * (edge_type != "abundance"))
}

draw_study <- function(strength, edge_type, factors) {
  pairs <- draw_sparse_pairs(100, 100)
  weights <- strength * sample(c(-1, 1), 100, replace = TRUE)
  changed <- weights * c(rep_len(factors, 20), rep(1, 80))
  compute_min_eigenvalue <- function(weights) {
    half <- replace(matrix(0, 100, 100), pairs, weights)
    min(eigen(diag(100) - half - t(half), only.values = TRUE)$values)
  }
  if (edge_type != "presence" &&
    min(compute_min_eigenvalue(weights), compute_min_eigenvalue(changed)) < 0.01) {
    return(draw_study(strength, edge_type, factors))
  }
  graph <- matrix(0, 100, 100, dimnames = rep(list(paste0("taxon", 1:100)), 2))
  graph[pairs[1:20, ]] <- 1
  x <- rbind(draw_group(pairs, weights, edge_type), draw_group(pairs, changed, edge_type))
  colnames(x) <- colnames(graph)
  list(x = x, by = gl(2, 200), graph = graph)
}

# Fisher's z, with the variance of Fieller, Hartley and Pearson (1957).
find_spearman_differences <- function(study) {
  z <- lapply(split(seq_along(study$by), study$by), function(rows) {
    atanh(stats::cor(study$x[rows, ], method = "spearman") * upper.tri(study$graph))
  })
  z <- (z[[2]] - z[[1]])[upper.tri(study$graph)] / sqrt(2 * 1.06 / 197)
  is_significant <- stats::p.adjust(2 * stats::pnorm(-abs(z)), "BH") <= 0.1
  endpoints <- which(upper.tri(study$graph), arr.ind = TRUE)[is_significant, , drop = FALSE]
  data.frame(from = colnames(study$x)[endpoints[, 1]], to = colnames(study$x)[endpoints[, 2]])
}

score_study <- function(study) {
  comparison <- compare_networks(study$x, study$by, transform = "none", threads = 1)
  c(
    score_edges(edge_table(comparison), study$graph), global = comparison$global$p.value <= 0.1,
    spearman = score_edges(find_spearman_differences(study), study$graph)[c("fdp", "power")]
  )
}

# The strengths give the Spearman comparison a power of 0.2 to 0.3. No proper distribution has edges
# through abundance alone that are strong enough for that when they are removed.
changes <- list(removed = 0, reversed = -1, "half of each" = c(0, -1))
strengths <- rbind(
  both = c(0.385, 0.205, 0.25), presence = c(0.485, 0.287, 0.338), values = c(0.211, 0.105, 0.129),
  abundance = c(NA, 0.245, 0.29)
)
indices <- which(!is.na(strengths), arr.ind = TRUE)
cases <- Map(function(edge_type, k) {
  function() score_study(draw_study(strengths[edge_type, k], edge_type, changes[[k]]))
}, rownames(indices), indices[, 2])
report_error_rates(stats::setNames(cases, paste0(names(cases), ", ", names(changes)[indices[, 2]])))

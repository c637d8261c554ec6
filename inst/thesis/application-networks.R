# Networks of the American Gut genera: Figures 8.7 and G.10 of Koplin (2023). Needs huge.
# Run from the repository's root: Rscript inst/thesis/application-networks.R
source("inst/thesis/common.R")
source("inst/thesis/sources.R")
source("inst/thesis/application-common.R")
source("inst/thesis/application-gut-methods.R")
use_all_cores()

gut <- read_thesis_table("agp_sex")
taxa <- colnames(gut$counts)

# Neighbourhood selection on centred log ratios, tuned by StARS. It stands in for SpiecEasi.
stars <- run_replicates("application-stars", data.frame(method = "huge"), 1, function(...) {
  path <- huge::huge(compute_centred_logs(gut$counts),
    method = "mb", nlambda = 20, lambda.min.ratio = 0.1, verbose = FALSE
  )
  chosen <- huge::huge.select(path, criterion = "stars", stars.thresh = 0.05, verbose = FALSE)
  joined <- as.matrix(chosen$refit) != 0
  stats::setNames(as.data.frame(which(joined & upper.tri(joined), arr.ind = TRUE)), c("from", "to"))
})

# With no outcome there is nothing to tune on, and the thesis does not say what it did. Each
# model's penalty falls until it has as many edges as StARS chose, and the strongest are kept.
fit_matched_network <- function(model, size) {
  arguments <- build_model_arguments(model, penalty = "separate", refit = FALSE, lambda_taxa = 0)
  for (penalty in compute_max_penalties(gut$counts, NULL, arguments)$edges * 0.9^(1:100)) {
    fit <- fit_with_arguments(zipgm, gut$counts, NULL, arguments, lambda_edges = penalty)
    if (tidy(fit)$n_edges >= size) {
      break
    }
  }
  utils::head(get_edge_indices(fit, taxa), size)
}

models <- data.frame(method = c(
  "Normal-zipGM, log proportions", "Poisson-zipGM", "TPoisson-zipGM",
  "Normal-pGM", "Poisson-pGM", "TPoisson-pGM", "Ising-pGM", "zipgm defaults"
))
networks <- run_replicates("application-networks", models, 1, function(case, replicate) {
  if (case$method == "zipgm defaults") {
    get_edge_indices(zipgm_network(gut$counts, threads = 1), taxa)
  } else {
    fit_matched_network(case$method, nrow(stars))
  }
})
write_results(rbind(networks, stars)[c("method", "from", "to")], "application-networks")

# Figure G.10, on the 20 most prevalent genera so that each small panel can be read. A row whose
# endpoints are the same marks a selected taxon.
x <- gut$counts[, order(-colSums(gut$counts > 0))[1:20]]
arguments <- build_model_arguments("Normal-pGM", refit = FALSE)
largest <- compute_max_penalties(x, gut$y, arguments, lambda_edges = 0)
fractions <- expand.grid(lambda_R = 0:4 / 5, lambda_C = 0:4 / 5)
structures <- run_replicates("application-penalties", fractions, 1, function(case, replicate) {
  fit <- fit_with_arguments(zipgm, x, gut$y, arguments,
    lambda_taxa = case$lambda_R * largest$taxa, lambda_edges = case$lambda_C * largest$edges
  )
  selected <- match(selected_taxa(fit)$taxon, colnames(x))
  rbind(get_edge_indices(fit, colnames(x)), data.frame(from = selected, to = selected))
})
write_results(structures[c(names(fractions), "from", "to")], "application-penalties")

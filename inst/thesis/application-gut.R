# Sex in the American Gut Project: Figures 8.5 and 8.6, and Tables 8.3 and 8.4 of Koplin (2023).
# Run from the repository's root: Rscript inst/thesis/application-gut.R
# Needs coda4microbiome, kernlab, MASS and randomForest, and mixOmics: see inst/bench/mixomics.R.
source("inst/bench/mixomics.R")
source("inst/thesis/common.R")
source("inst/thesis/sources.R")
source("inst/thesis/application-common.R")
source("inst/thesis/application-gut-methods.R")
source("inst/thesis/application-published.R")
use_all_cores()

gut <- read_thesis_table("agp_sex")
taxa <- colnames(gut$counts)
# On log ratios, Normal-zipGM's path can jump from no taxon to more than `max_selected_taxa`.
methods <- data.frame(method = c(
  "Normal-zipGM, log proportions", "Poisson-zipGM", "TPoisson-zipGM",
  "Normal-pGM", "Poisson-pGM", "TPoisson-pGM", "Ising-pGM",
  "KLIEP", "mixOmics", "coda4microbiome", "zipgm defaults"
))

tested <- run_replicates("application-gut", methods, 5, function(case, fold) {
  test <- gut$samples$outer_fold == fold
  # Every method tunes on the same inner folds.
  inner <- withr::with_seed(fold, draw_stratified_folds(gut$y[!test], 5))
  selection <- select_by_method(case$method, gut$counts[!test, ], gut$y[!test], inner)
  shuffled <- selection$shuffled_taxa
  data.frame(
    auc = compute_class_auc(selection$scores(gut$counts[test, ]), gut$y[test]),
    n_taxa = length(selection$taxa),
    also_shuffled = if (is.null(shuffled)) NA else sum(selection$taxa %in% shuffled),
    unconverged = c(selection$unconverged, NA)[1],
    taxa = I(list(data.frame(taxon = match(selection$taxa, taxa)))),
    edges = I(list(selection$edges))
  )
})
write_results(tested[!vapply(tested, is.list, TRUE)], "application-gut-folds")

selected <- count_folds(unnest_column(tested, "taxa", "method"))
write_results(selected, "application-gut-selected")
with_edges <- tested[lengths(tested$edges) > 0, ]
write_results(count_folds(unnest_column(with_edges, "edges", "method")), "application-gut-edges")
write_results(
  data.frame(taxon = seq_along(taxa), lineage = taxa, prevalence = colMeans(gut$counts > 0)),
  "application-gut-taxa"
)

stable <- with(subset(selected, folds == 5), split(taxon, method))
stable[paste("thesis's", names(published_stable))] <- published_stable
sets <- data.frame(method = names(stable), taxa = vapply(stable, paste, "", collapse = " "))
set.seed(1, kind = "Mersenne-Twister")
new_folds <- draw_stratified_folds(gut$y, 10)
errors <- run_replicates("application-gut-errors", sets, 10, function(case, fold) {
  compute_classifier_errors(
    gut$counts[, stable[[case$method]], drop = FALSE], gut$y, new_folds == fold
  )
})
errors$n_taxa <- lengths(stable)[errors$method]
write_results(
  stats::aggregate(cbind(test, training) ~ method + n_taxa + classifier, errors, mean),
  "application-gut-errors"
)

# Body sites in the Human Microbiome Project: Table 8.2, and Figures 8.1 to 8.4 and G.1 to G.9 of
# Koplin (2023). Needs nnet.
# Run from the repository's root: Rscript inst/thesis/application-hmp.R
source("inst/thesis/common.R")
source("inst/thesis/sources.R")
source("inst/thesis/application-common.R")
source("inst/thesis/application-hmp-methods.R")
use_all_cores()

tables <- sapply(c("L2", "L6", "L6, all"), read_hmp_level, simplify = FALSE)
folds <- lapply(tables, function(level) {
  set.seed(1, kind = "Mersenne-Twister")
  draw_stratified_folds(level$y, 10)
})
thesis_cases <- rbind(
  data.frame(level = "L2", model = names(proper_scores)),
  data.frame(level = "L6", model = c(names(proper_scores), "Normal-zipGM", "Poisson-zipGM"))
)
cases <- rbind(
  thesis_cases,
  data.frame(level = c("L2", "L6"), model = "zipgm defaults"),
  data.frame(level = "L6, all", model = c("Ising-pGM", "Normal-pGM", "Poisson-pGM"))
)
keys <- names(cases)

zeros <- lapply(c("L2", "L6"), function(level) {
  bins <- graphics::hist(colMeans(tables[[level]]$counts == 0), 0:20 / 20, plot = FALSE)
  data.frame(level = level, zeros = bins$mids, taxa = bins$counts)
})
write_results(do.call(rbind, zeros), "application-hmp-zeros")

# A fold in which no grid point converges has no row, and the vignette counts the rest.
tested <- run_replicates("application-hmp", cases, 10, function(case, fold) {
  tryCatch(
    test_hmp(case$model, tables[[case$level]], folds[[case$level]] == fold),
    zipgm_error_convergence = function(error) data.frame()
  )
})
write_results(tested[!vapply(tested, is.list, TRUE)], "application-hmp-folds")

tested <- merge(thesis_cases, tested, sort = FALSE)
write_results(unnest_column(tested, "classes", c(keys, "replicate")), "application-hmp-classes")

# To stay small, the table of edges has the 25 most prevalent taxa alone.
edges <- subset(unnest_column(tested, "edges", keys), to <= 25)
write_results(count_folds(edges), "application-hmp-edges")

# Each fold has its own axes, so the reductions come from one fit, with two folds held out.
drawn <- run_replicates("application-hmp-reductions", thesis_cases, 1, function(case, replicate) {
  test_hmp(case$model, tables[[case$level]], folds[[case$level]] <= 2)
})
write_results(unnest_column(drawn, "reduction", keys), "application-hmp-reductions")

inputs <- expand.grid(statistic = c("presence", "proportion"), depth = c(FALSE, TRUE))
regressions <- run_replicates("application-hmp-regressions", inputs, 10, function(case, fold) {
  compute_regression_accuracy(case$statistic, case$depth, tables$L2, folds$L2 == fold)
})
write_results(
  stats::aggregate(accuracy ~ statistic + depth, regressions, mean),
  "application-hmp-regressions"
)

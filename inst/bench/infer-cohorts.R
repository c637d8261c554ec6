# Pooled cohorts. Each of five is left out in turn: the discoveries of the other four, less twice
# those whose sign is opposite in it. Then the rates of the pooled test and that of heterogeneity.
#   Rscript inst/bench/infer-cohorts.R [replicates = 100] [methods = zipgm,voom,linda,wilcoxon]
source("inst/bench/infer-common.R")
arguments <- read_script_arguments("100", "zipgm,voom,linda,wilcoxon")

cohort_names <- choose_size(motu_cohorts, motu_cohorts[1:3])
tables <- lapply(cohort_names, read_table)
taxa <- Reduce(intersect, lapply(tables, function(table) colnames(table$counts)))
cohort <- rep(cohort_names, vapply(tables, function(table) nrow(table$counts), 1L))
counts <- do.call(rbind, lapply(tables, function(table) table$counts[, taxa]))
pooled <- select_common_taxa(list(
  counts = `rownames<-`(counts, NULL), samples = data.frame(cohort),
  y = unlist(lapply(tables, `[[`, "y"))
))
cohort <- pooled$samples$cohort

methods <- get_methods(arguments[2])
methods$zipgm <- function(counts, y, strata) run_zipgm(counts, y, cohort = strata)
print(sapply(methods, function(run_method) {
  run_on <- function(rows) {
    strata <- if (length(unique(cohort[rows])) > 1) cohort[rows]
    run_method(pooled$counts[rows, ], pooled$y[rows], strata)
  }
  counts <- sapply(cohort_names, function(left_out) {
    others <- run_on(cohort != left_out)
    agrees <- (others$direction * run_on(cohort == left_out)$direction > 0) %in% TRUE
    c(significant = sum(is_significant(others)), opposite = sum(is_significant(others) & !agrees))
  })
  c(rowMeans(counts), replicated = mean(counts["significant", ] - 2 * counts["opposite", ]))
}))

# Labels are shuffled within cohorts. The changed taxa fall alike in all of them, or in just two.
run_replicate <- function(affected) {
  y <- stats::ave(as.integer(pooled$y) - 1, cohort, FUN = sample)
  changed <- sample_taxa(pooled$counts)
  rate <- draw_thinning_rates(pooled$counts, changed, y * (cohort %in% affected), both_ways = FALSE)
  result <- run_zipgm(resequence_counts(pooled$counts, rate), y, cohort = cohort)
  is_rejected <- result$tests$p_heterogeneity <= 0.1
  c(
    score_discoveries(which(is_significant(result)), changed)[c("fdp", "power")],
    heterogeneous_unchanged = mean(is_rejected[-changed], na.rm = TRUE),
    heterogeneous_changed = mean(is_rejected[changed], na.rm = TRUE)
  )
}
set.seed(1)
for (affected in list(cohort_names, cohort_names[1:2])) {
  runs <- t(replicate(choose_size(as.integer(arguments[1]), 2), run_replicate(affected)))
  cat("\nChanges in", length(affected), "of the cohorts\n")
  print(round(rbind(mean = colMeans(runs), se = apply(runs, 2, stats::sd) / sqrt(nrow(runs))), 3))
}

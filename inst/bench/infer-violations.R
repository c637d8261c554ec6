# Null studies that strain one assumption each. Gives the fraction of runs with any significant
# taxon, with any in the conditional test, and with a significant global_test(), at level 0.1.
#   Rscript inst/bench/infer-violations.R [replicates = 100] [pattern of cases]
source("inst/bench/infer-null-studies.R")
arguments <- read_script_arguments("100", ".")

run_replicate <- function(case) {
  run_quietly <- function(test, ...) suppressWarnings(do.call(test, c(case, threads = 1, ...)))
  tests <- as.data.frame(run_quietly(taxon_tests))
  tests <- tests[tests$term == tests$term[1], ]
  p_values <- list(
    taxa = tests$q_marginal, conditional = tests$q_conditional,
    global = run_quietly(global_test, permutations = 99)$p.value[1]
  )
  sapply(p_values, function(p) score_discoveries(which(p <= 0.1), integer()))
}

for (title in select_cases(names(cases), arguments[2])) {
  report_methods(title, judged = 1:3, function(replicate) {
    run_replicate(cases[[title]](sample_rows(tables[[replicate %% length(tables) + 1]])))
  }, arguments[1])
}

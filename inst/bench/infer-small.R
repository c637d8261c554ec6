# Animal experiments: false discovery rate / power at level 0.1. Each has one real composition with
# log-normal noise at every level, and 15% of its taxa change.
#   Rscript inst/bench/infer-small.R [replicates = 100] [lmerTest's = 20] [pattern of cases]
source("inst/bench/infer-common.R")
arguments <- read_script_arguments("100", "20", ".")
tables <- lapply(thinned_studies, function(name) read_two_class_study(name)$counts)

# `log_sd` has the standard deviation of each column of `units`, and then that of the samples.
simulate_experiment <- function(replicate, y, units, log_sd, fold, max_taxa = Inf) {
  table <- tables[[replicate %% length(tables) + 1]]
  composition <- table[sample(which(rowSums(table > 0) >= 15), 1), ]
  composition <- utils::head(sort(composition[composition > 0], decreasing = TRUE), max_taxa)
  p <- length(composition)
  noise <- Map(function(unit, sd) {
    matrix(stats::rnorm(max(unit) * p, 0, sd), ncol = p)[unit, ]
  }, c(units, list(seq_along(y))), log_sd)
  changed <- sample.int(p, ceiling(0.15 * p))
  effect <- replace(numeric(p), changed, sample(c(-1, 1), length(changed), TRUE) * log(fold))
  means <- exp(outer(y, effect) + Reduce(`+`, noise)) * rep(composition, each = length(y))
  counts <- matrix(stats::rpois(length(means), 2e4 * prop.table(means, 1)), length(y))
  list(counts = `colnames<-`(counts, paste0("taxon", seq_len(p))), changed = changed)
}

# limma gets the means of the cages, which are independent.
make_cage_case <- function(cage_count, mouse_counts, log_sd) {
  force(cage_count)
  function(replicate) {
    cage <- rep(
      seq_len(cage_count), mouse_counts[sample.int(length(mouse_counts), cage_count, TRUE)]
    )
    y <- cage > cage_count / 2
    study <- simulate_experiment(replicate, y, list(cage), log_sd, 8)
    results <- list(zipgm = run_zipgm(study$counts, y, groups = cage))
    if (!is_tiny) {
      means <- rowsum(compute_clr(study$counts), cage) / tabulate(cage)
      results$limma <- run_limma(means, y[!duplicated(cage)])
    }
    score_results(results, study$changed)
  }
}
arm_sizes <- c(3, 4, 5, 8)
cases <- c(
  lapply(2 * arm_sizes, make_cage_case, 1, c(0, 0.7)),
  lapply(2 * arm_sizes, make_cage_case, 2:5, c(0.6, 0.7))
)
names(cases) <- paste(arm_sizes, rep(c("mice", "cages"), each = 4), "an arm")
for (title in select_cases(names(cases), arguments[3])) {
  report_methods(title, cases[[title]], arguments[1])
}

# Cages of 2 to 5 mice with 2 to 4 samples each. The term varies between the units of one level.
run_nested_case <- function(replicate, cage_count, level, has_peer) {
  cage <- rep(seq_len(cage_count), sample(2:5, cage_count, TRUE))
  mouse <- rep(seq_along(cage), sample(2:4, length(cage), TRUE))
  samples <- data.frame(cage = cage[mouse], mouse, sample = seq_along(mouse))
  samples$y <- samples[[level]] %% 2
  fold <- exp(c(cage = 4, mouse = 1.8, sample = 0.8)[[level]] / sqrt(cage_count))
  study <- simulate_experiment(replicate, samples$y, samples[1:2], c(0.5, 0.5, 0.6), fold, 40)
  results <- list(zipgm = run_zipgm(study$counts, samples$y, groups = samples[1:2]))
  if (has_peer) {
    results$lmer <- run_lmer(study$counts, samples, ~ y + (1 | cage) + (1 | mouse))
  }
  score_results(results, study$changed)
}
nested <- expand.grid(cage_count = c(6, 12, 30), level = c("cage", "mouse", "sample"))
rownames(nested) <- paste("nested,", nested$cage_count, "cages, by", nested$level)
for (title in select_cases(rownames(nested), arguments[3])) {
  for (has_peer in c(FALSE, if (!is_tiny && arguments[2] != "0") TRUE)) {
    report_methods(title, judged = if (!has_peer) 1, function(replicate) {
      run_nested_case(replicate, nested[title, 1], as.character(nested[title, 2]), has_peer)
    }, arguments[1 + has_peer])
  }
}
if (!is_tiny && grepl(arguments[3], "speed")) {
  set.seed(1)
  samples <- data.frame(cage = rep(1:30, each = 9), mouse = rep(1:90, each = 3))
  samples$y <- samples$cage %% 2
  study <- simulate_experiment(1, samples$y, samples[1:2], c(0.5, 0.5, 0.6), 2)
  seconds <- time_interleaved(rounds = 1, clock = get_cpu_time, list(
    zipgm = function() run_zipgm(study$counts, samples$y, groups = samples[1:2]),
    lmer = function() run_lmer(study$counts, samples, ~ y + (1 | cage) + (1 | mouse))
  ))
  print(c(taxa = ncol(study$counts), seconds, ratio = seconds[["lmer"]] / seconds[["zipgm"]]))
}

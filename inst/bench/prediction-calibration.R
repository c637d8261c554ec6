# The bias of the printed score, and the calibration of the predicted probabilities.
#   Rscript inst/bench/prediction-calibration.R [shuffled | real]...
source("inst/bench/prediction-common.R")

tables <- sapply(choose_size(case_control_studies), read_two_class_study, simplify = FALSE)

tuners <- list(
  default = cv_zipgm, max_taxa = function(x, y) cv_zipgm(x, y, max_taxa = 10),
  graphical = function(x, y) cv_zipgm(x, y, method = "graphical", lambda_edges = Inf)
)

# Forty samples, with a label drawn at random.
score_shuffled <- function(replicates = choose_size(900, 1)) {
  t(sapply(tuners, function(tuner) {
    runs <- vapply(seq_len(replicates), function(seed) {
      set.seed(seed)
      counts <- tables[[seed %% length(tables) + 1]]$counts
      fit <- tuner(counts[sample(nrow(counts), 40), ], gl(2, 20))
      c(fit$tuning$honest, best = max(tidy(fit)$score))
    }, numeric(4))
    c(
      best_point = mean(runs["best", ]), printed = mean(runs["score", ]),
      se = stats::sd(runs["score", ]) / sqrt(replicates),
      excludes_half = mean(runs["conf_low", ] > 0.5 | runs["conf_high", ] < 0.5)
    )
  }))
}

score_studies <- function() {
  append_means(t(sapply(tables, function(table) {
    set.seed(1)
    fold <- draw_folds(table$y)
    printed <- cv_zipgm(table$counts, table$y, folds = fold)$tuning$honest[["score"]]
    nested <- assess_zipgm(table$counts, table$y, folds = fold, inner_folds = fold_count)
    calibration <- nested$calibration
    c(
      printed = printed, nested = summary(nested)$score[1], slope = calibration$slope,
      mean_error = abs(calibration$predicted - calibration$observed)
    )
  })))
}

run_sections(list(shuffled = score_shuffled, real = score_studies))

# Whether predictions are stable under another sequencing depth, and whether depth alone predicts.
#   Rscript inst/bench/prediction-depth.R [shift | null]...
source("inst/bench/prediction-common.R")

tables <- sapply(depth_tables, read_two_class_study, prevalence = 0.05, simplify = FALSE)

fitters <- list(
  cv_zipgm = cv_zipgm, max_taxa = function(x, y) cv_zipgm(x, y, max_taxa = 10),
  zipgm = function(x, y) zipgm(x, y, lambda_taxa = 0.25, lambda_edges = 0.7, tolerance = 1e-3)
)

# The change in the mean held-out probability, over five folds. A model that is tested at five times
# its depth is trained on a fifth of the reads.
compute_shifts <- function(table, fitter, encode) {
  fold <- draw_folds(table$y)
  compute_mean_probabilities <- function(trained, tested) {
    rowSums(sapply(seq_len(fold_count), function(k) {
      rows <- fold != k & rowSums(trained) > 0
      fit <- fitter(encode(trained[rows, ]), table$y[rows])
      vapply(tested, function(x) sum(predict(fit, encode(x[fold == k, ]))), 1)
    })) / length(fold)
  }
  full <- table$counts
  fifth <- thin_counts(full, 0.2)
  down <- compute_mean_probabilities(full, list(full, fifth, thin_counts(full, 0.5)))
  up <- compute_mean_probabilities(fifth, list(fifth, full))
  c(fifth = down[2] - down[1], half = down[3] - down[1], five = up[2] - up[1])
}

compute_max_shifts <- function() {
  cases <- expand.grid(
    depths = c("uneven", "even"), encoding = c("counts", "proportions"), fitter = names(fitters),
    stringsAsFactors = FALSE
  )[choose_size(TRUE, 4), ]
  cbind(cases, t(sapply(seq_len(nrow(cases)), function(row) {
    set.seed(1)
    by_table <- sapply(tables, function(table) {
      table <- if (cases$depths[row] == "even") equalise_depths(table) else table
      encode <- if (cases$encoding[row] == "proportions") as_proportions else identity
      compute_shifts(table, fitters[[cases$fitter[row]]], encode)
    })
    apply(abs(by_table), 1, max)
  })))
}

score_depth_nulls <- function(replicates = choose_size(40, 1)) {
  cases <- expand.grid(depth_ratio = c(1.25, 2, 4, 10), is_relative = c(FALSE, TRUE))
  cases <- cases[choose_size(TRUE, 2), ]
  cbind(cases, t(mapply(function(depth_ratio, is_relative) {
    scores <- vapply(seq_len(replicates), function(seed) {
      set.seed(seed)
      table <- simulate_depth_null(tables[[seed %% length(tables) + 1]], depth_ratio, is_relative)
      ignoring <- cv_zipgm(table$counts, table$y, depth = "ignore")$tuning$honest[["score"]]
      nested <- assess_zipgm(table$counts, table$y, folds = fold_count, inner_folds = fold_count)
      c(summary(nested)$score[1], ignoring)
    }, numeric(2))
    c(
      nested_auc = mean(scores[1, ]), se = stats::sd(scores[1, ]) / sqrt(replicates),
      ignoring_depth = mean(scores[2, ])
    )
  }, cases$depth_ratio, cases$is_relative)))
}

run_sections(list(shift = compute_max_shifts, null = score_depth_nulls))

# Test scores over ten splits (five folds, drawn twice), beside the lasso and a ridge on centred
# log-ratios and a random forest on proportions. All methods get the same rows and taxa.
#   Rscript inst/bench/prediction.R [studies | further | tables | short]...
source("inst/bench/prediction-common.R")

average_over_splits <- function(table, score) {
  set.seed(2)
  folds <- replicate(2, draw_folds(table$y, table$samples$subject))
  colMeans(do.call(rbind, lapply(choose_size(1:10), function(k) {
    set.seed(k)
    score(folds[, 1 + (k > 5)] == (k - 1) %% 5 + 1)
  })))
}

# The peers would predict from a difference in depth between two classes, so thinning removes it.
match_class_depths <- function(table) {
  log_depth <- log(rowSums(table$counts))
  is_integer <- all(table$counts == round(table$counts))
  if (!is_integer || stats::t.test(log_depth ~ table$y)$p.value > 0.05) {
    return(table)
  }
  set.seed(1)
  means <- tapply(log_depth, table$y, mean)
  rate <- c(exp(min(means) - means))[table$y]
  drop_empty_samples(list(counts = thin_counts(table$counts, rate), y = table$y))
}

compare_methods <- function(table) {
  counts <- table$counts
  y <- table$y
  average_over_splits(table, function(test) {
    groups <- table$samples$subject[!test]
    inner <- draw_folds(y[!test], groups)
    fit <- cv_zipgm(counts[!test, ], y[!test], groups = groups, folds = inner)
    is_common <- colMeans(counts[!test, ] > 0) >= 0.05
    ratios <- compute_log_ratios(counts)[, is_common]
    proportions <- as_proportions(counts)[, is_common]
    predict_glmnet <- function(alpha) {
      tuned <- glmnet::cv.glmnet(
        ratios[!test, ], y[!test],
        family = get_lasso_family(y), foldid = inner, alpha = alpha
      )
      drop(stats::predict(tuned, ratios[test, ], s = "lambda.min"))
    }
    predicted <- list(
      zipgm = predict(fit, counts[test, ]), lasso = if (!is_tiny) predict_glmnet(1),
      ridge = if (!is_tiny) predict_glmnet(0),
      forest = if (!is_tiny) predict_forest(proportions[!test, ], y[!test], proportions[test, ])
    )
    c(
      score_predictions(predicted, y[test]),
      if (nlevels(y) == 2) c(printed = fit$tuning$honest[["score"]])
    )
  })
}

# The lasso's longest list within the same limit.
compare_short_lists <- function(table, max_taxa) {
  ratios <- compute_log_ratios(table$counts)
  y <- table$y
  average_over_splits(table, function(test) {
    fit <- cv_zipgm(table$counts[!test, ], y[!test], max_taxa = max_taxa)
    predicted <- list(zipgm = predict(fit, table$counts[test, ]), lasso = if (!is_tiny) {
      path <- glmnet::glmnet(ratios[!test, ], y[!test], family = "binomial", dfmax = max_taxa + 5)
      stats::predict(path, ratios[test, ])[, max(which(path$df <= max_taxa))]
    })
    score_predictions(predicted, y[test])
  })
}

read_studies <- function(include = c("studies", "further")) {
  names <- if ("studies" %in% include) choose_size(case_control_studies)
  tables <- c(
    sapply(names, read_two_class_study, simplify = FALSE),
    if ("further" %in% include && !is_tiny) read_validation_studies()
  )
  lapply(tables, match_class_depths)
}

score_studies <- function(include) append_means(t(sapply(read_studies(include), compare_methods)))

run_sections(tiny_sections = c("studies", "short"), list(
  studies = function() score_studies("studies"),
  further = function() score_studies("further"),
  tables = function() {
    append_means(t(sapply(public_tables, function(name) {
      compare_methods(drop_empty_samples(read_table(name)))[1:4]
    })))
  },
  short = function() {
    tables <- read_studies()
    sapply(choose_size(c(`3 taxa` = 3, `10 taxa` = 10, `30 taxa` = 30)), function(max_taxa) {
      colMeans(do.call(rbind, lapply(tables, compare_short_lists, max_taxa)))
    })
  }
))

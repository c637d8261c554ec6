# The methods that section 8.2 of Koplin (2023) compares. Source application-common.R first.
#
# Each takes training counts `x`, a two-level factor `y` and each sample's inner `fold`. It gives
# the names of the `taxa` that it selects, and a function that `scores` new counts, higher for the
# second level.

max_selected_taxa <- 15

# The thesis's grid, as fractions of the largest penalties.
lambda_taxa_fractions <- 10:1 / 10
lambda_edges_fractions <- 0.1^(0:9 / 9)

select_by_method <- function(method, x, y, fold) {
  switch(method,
    "zipgm defaults" = extract_selection(
      cv_zipgm(x, y, folds = fold, max_taxa = max_selected_taxa, threads = 1)
    ),
    "KLIEP" = select_kliep(x, y, fold),
    "mixOmics" = select_mixomics(x, y, fold),
    "coda4microbiome" = select_coda(x, y),
    select_thesis(method, x, y, fold)
  )
}

extract_selection <- function(fit, ...) {
  list(taxa = selected_taxa(fit, ...)$taxon, scores = function(new) {
    suppressMessages(predict(fit, new, ...), classes = "zipgm_message_capped")
  })
}

compute_class_auc <- function(scores, y) {
  zipgm:::compute_auc(scores, as.integer(y) == 2)
}

# The procedure of section 6.3. Points with too many taxa cannot be chosen and cost the most, so
# each path is cut before them. The chosen penalties are also tried on a shuffled outcome.
select_thesis <- function(model, x, y, fold) {
  arguments <- build_model_arguments(model)
  largest <- compute_max_penalties(x, y, arguments, lambda_edges = 0)
  fits <- lapply(largest$edges * lambda_edges_fractions, function(lambda_edges) {
    path <- c(arguments, lambda_edges = lambda_edges)
    fit_with_arguments(cv_zipgm, x, y, path,
      lambda_taxa = find_eligible_penalties(x, y, path, largest$taxa * lambda_taxa_fractions),
      reduction = if (arguments$zero_inflated) "separate" else "joint",
      folds = fold, max_taxa = max_selected_taxa, calibrate = FALSE
    )
  })
  chosen <- do.call(rbind, lapply(fits, function(fit) tidy(fit)[fit$chosen, ]))
  best <- order(-chosen$score, chosen$n_taxa)[1]
  fit <- fits[[best]]
  shuffled <- fit_with_arguments(zipgm, x, sample(y), arguments,
    lambda_taxa = chosen$lambda_taxa[best], lambda_edges = chosen$lambda_edges[best], refit = FALSE
  )
  c(extract_selection(fit), list(
    edges = get_edge_indices(fit, colnames(x)), shuffled_taxa = selected_taxa(shuffled)$taxon,
    unconverged = mean(!unlist(lapply(fits, function(fit) tidy(fit)$converged)))
  ))
}

# The first of the decreasing `penalties`, which selects nothing, and those that select some taxa,
# up to `max_selected_taxa`.
find_eligible_penalties <- function(x, y, arguments, penalties) {
  eligible <- penalties[1]
  for (penalty in penalties[-1]) {
    n_taxa <-
      tidy(fit_with_arguments(zipgm, x, y, arguments, lambda_taxa = penalty, refit = FALSE))$n_taxa
    if (n_taxa > max_selected_taxa) {
      break
    }
    eligible <- c(eligible, if (n_taxa > 0) penalty)
  }
  eligible
}

# The differential model (4.36), whose statistics are the counts.
select_kliep <- function(x, y, fold) {
  fit <- kliep(x, y, "poisson", zero_inflated = FALSE, n_lambda = 40, folds = fold, threads = 1)
  path <- subset(tidy(fit), n_taxa <= max_selected_taxa)
  lambda <- path$lambda[which.max(path$auc)]
  list(
    taxa = selected_taxa(fit, lambda = lambda)$taxon,
    scores = function(new) predict(fit, new, type = "reduction", lambda = lambda)
  )
}

compute_centred_logs <- function(counts) {
  logs <- log(counts + 1)
  logs - rowMeans(logs)
}

# Sparse PLS-DA on centred log ratios, with up to three components that share `max_selected_taxa`.
# Its scores are linear, so the other R process returns their coefficients.
select_mixomics <- function(x, y, fold) {
  grid <- subset(
    expand.grid(components = 1:3, each = 1:most_taxa), components * each <= max_selected_taxa
  )
  fits <- run_in_mixomics_r(function(x, y, fold, grid) {
    probes <- rbind(0, diag(ncol(x)))
    dimnames(probes) <- list(seq_len(nrow(probes)), colnames(x))
    train <- function(rows, components, each) {
      fit <- mixOmics::splsda(x[rows, ], y[rows], components, keepX = rep(each, components))
      scores <- stats::predict(fit, probes)$predict[, 2, components]
      (scores[-1] - scores[1]) * (rowSums(fit$loadings$X != 0) > 0)
    }
    Map(function(components, each) {
      sapply(0:max(fold), function(k) train(fold != k, components, each))
    }, grid$components, grid$each)
  }, compute_centred_logs(x), y, fold, grid)
  compute_inner_auc <- function(coefficients) {
    mean(vapply(unique(fold), function(k) {
      compute_class_auc(
        compute_centred_logs(x[fold == k, ]) %*% coefficients[, k + 1], y[fold == k]
      )
    }, 1))
  }
  coefficients <- fits[[which.max(vapply(fits, compute_inner_auc, 1))]][, 1]
  list(
    taxa = colnames(x)[coefficients != 0],
    scores = function(new) drop(compute_centred_logs(new) %*% coefficients)
  )
}

# The largest CoDA-lasso model within `max_selected_taxa`. The package limits log ratios, not taxa,
# and does not use its own cross-validation when given that limit.
select_coda <- function(x, y) {
  for (ratios in max_selected_taxa:1) {
    fit <- coda4microbiome::coda_glmnet(x, y, nvar = ratios, nfolds = 3, showPlots = FALSE)
    if (length(fit$taxa.name) <= max_selected_taxa) {
      break
    }
  }
  list(taxa = fit$taxa.name, scores = function(new) {
    drop(log(new[, fit$taxa.name, drop = FALSE] + 1) %*% fit[["log-contrast coefficients"]])
  })
}

# The error rates of Table 8.4's classifiers, on `test` rows and on their own training rows.
compute_classifier_errors <- function(x, y, test) {
  samples <- data.frame(unname(x), y = y)
  training <- samples[!test, ]
  logistic <- stats::glm(y ~ ., stats::binomial(), training)
  svm <- kernlab::ksvm(y ~ ., training, kernel = "polydot", kpar = list(degree = 2))
  classes <- list(
    LR = levels(y)[1 + (predict(logistic, samples) > 0)],
    QDA = predict(MASS::qda(y ~ ., training), samples)$class,
    SVM = kernlab::predict(svm, samples),
    RF = predict(randomForest::randomForest(y ~ ., training, ntree = 100), samples)
  )
  error <- function(rows) vapply(classes, function(class) mean(class[rows] != y[rows]), 1)
  data.frame(classifier = names(classes), test = error(test), training = error(!test))
}

# The models of section 8.1 of Koplin (2023). Source application-common.R first.

# Table 8.1.
proper_scores <- c(
  "Ising-pGM" = "ratio_matching", "Normal-pGM" = "score_matching", "Poisson-pGM" = "local",
  "FPoisson-pGM" = "pseudolikelihood", "sqPoisson-pGM" = "local"
)

# A taxonomic level's table, the prevalence that a taxon needs in training, and the grid, as
# fractions of the largest penalties. The thesis states no grid for this section.
read_hmp_level <- function(level) {
  table <- read_thesis_table(if (level == "L2") "hmp_l2" else "hmp_l6_standin")
  counts <- table$counts[, colSums(table$counts) > 5]
  read <- rowSums(counts) > 0
  c(
    list(counts = counts[read, order(-colSums(counts > 0))], y = table$y[read]),
    switch(level,
      "L2" = list(prevalence = 0.01, taxa = 0.1^(1:8 / 2), edges = 0.1^(0:4 / 2)),
      "L6" = list(prevalence = 0.05, taxa = 0.1^(1:3), edges = 0.1^(0:2 / 2)),
      "L6, all" = list(prevalence = 0, taxa = 0.1^(1:3), edges = 1)
    )
  )
}

# The count models get every sample at 10,000 reads, as in the code of Tomassi et al. (2019).
prepare_hmp_input <- function(model, counts) {
  if (grepl("Poisson", model)) ceiling(1e4 * counts / rowSums(counts)) else counts
}

# Tunes on a fifth of the training samples, and then fits them all (section 6.3, step 4).
fit_hmp <- function(model, x, y, level) {
  if (model == "zipgm defaults") {
    return(cv_zipgm(x, y, threads = 1))
  }
  arguments <- build_model_arguments(model, min_prevalence = level$prevalence)
  if (model %in% names(proper_scores)) {
    # The penalty (5.3).
    arguments[c("score", "penalty", "scaling", "refit")] <-
      list(proper_scores[[model]], "separate", "none", FALSE)
  }
  if (model == "sqPoisson-pGM") {
    # A taxon with few distinct counts can leave (4.62) with no minimum, even under independence.
    arguments$min_prevalence <- max(level$prevalence, 0.05)
  }
  if (model == "Poisson-zipGM") {
    # Its points cost ten times as much as the others'.
    level[c("taxa", "edges")] <- list(c(0.1, 0.01), c(1, 0.1))
  }
  largest <- compute_max_penalties(x, y, arguments)
  tuned <- fit_with_arguments(cv_zipgm, x, y, arguments,
    lambda_taxa = largest$taxa * level$taxa, lambda_edges = largest$edges * level$edges,
    validation = draw_stratified_folds(y, 5) == 1, measure = "accuracy", calibrate = FALSE
  )
  fit_with_arguments(
    zipgm, x, y, c(arguments, tidy(tuned)[tuned$chosen, c("lambda_taxa", "lambda_edges")])
  )
}

# One row: the fit's size, and list columns of its `edges`, and of the `test` samples' counts by
# `classes` and `reduction`.
test_hmp <- function(model, level, test) {
  x <- prepare_hmp_input(model, level$counts)
  fit <- fit_hmp(model, x[!test, ], level$y[!test], level)
  site <- level$y[test]
  predicted <- predict(fit, x[test, ], type = "class")
  classes <- data.frame(
    site = seq_len(nlevels(site)), samples = c(table(site)), predicted = c(table(predicted)),
    correct = c(table(site[site == predicted]))
  )
  axes <- cbind(predict(fit, x[test, ], type = "reduction"), 0, 0, 0)[, 1:4]
  colnames(axes) <- paste0("R", 1:4)
  edges <- get_edge_indices(fit, colnames(x))
  data.frame(
    accuracy = mean(predicted == site), n_taxa = nrow(selected_taxa(fit)), n_edges = nrow(edges),
    converged = fit$grid$converged[fit$chosen], classes = I(list(classes)), edges = I(list(edges)),
    reduction = I(list(data.frame(site = as.integer(site), round(axes, 2))))
  )
}

# What a linear reduction can hope for: the accuracy of a multinomial regression on every taxon's
# `statistic`, "presence" or "proportion", and on the log of the sample's reads if `depth` is TRUE.
compute_regression_accuracy <- function(statistic, depth, level, test) {
  reads <- rowSums(level$counts)
  samples <- data.frame(level$counts / reads)
  if (statistic == "presence") {
    samples[] <- lapply(samples, sign)
  }
  samples$depth <- if (depth) log(reads)
  fit <- nnet::multinom(y ~ ., cbind(samples, y = level$y)[!test, ], trace = FALSE)
  data.frame(accuracy = mean(predict(fit, samples[test, ]) == level$y[test]))
}

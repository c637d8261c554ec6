# Section 7.3 of Koplin (2023): an outcome made from ten taxa of tables simulated by MB-GAN.

microbiome_scenarios <- data.frame(
  scenario = c("sim3_continuous_nu", "sim3_continuous_x", "sim3_binary_nu", "sim3_binary_x"),
  binary = c(FALSE, FALSE, TRUE, TRUE),
  from_presence = c(TRUE, FALSE, TRUE, FALSE)
)

# The rows of `proportions` in a new order, read to `depth` (that of the thesis's American Gut
# table), and cut to the `p` most prevalent taxa.
draw_reads <- function(proportions, depth = 1000, p = 100) {
  prevalent <- order(-colSums(proportions > 0))[seq_len(p)]
  reads <- apply(proportions[sample(nrow(proportions)), ], 1, stats::rmultinom, n = 1, size = depth)
  matrix(t(reads[prevalent, ]), ncol = p, dimnames = list(NULL, colnames(proportions)[prevalent]))
}

# The ten `taxa` that make the outcome, and their standardised `signal`: the number present of the
# ten whose presence varies most, or the relative abundance of the ten most abundant.
compute_outcome_signal <- function(counts, from_presence) {
  if (from_presence) {
    taxa <- order(abs(colMeans(counts > 0) - 0.5))[1:10]
    signal <- rowSums(counts[, taxa] > 0)
  } else {
    taxa <- order(-colSums(counts))[1:10]
    signal <- rowSums(counts[, taxa]) / pmax(rowSums(counts), 1)
  }
  list(taxa = taxa, signal = c(scale(signal)))
}

# One replicate of a row of `microbiome_scenarios`.
run_microbiome_replicate <- function(scenario, proportions) {
  counts <- draw_reads(proportions)
  made <- compute_outcome_signal(counts, scenario$from_presence)
  y <- made$signal
  if (scenario$binary) {
    y <- factor(stats::rbinom(length(y), 1, stats::plogis(y)))
  }
  # Only its selected taxa are read.
  truth <- zipgm_model("normal",
    eta0 = stats::setNames(numeric(ncol(counts)), colnames(counts)),
    Gamma = as.numeric(seq_len(ncol(counts)) %in% made$taxa)
  )
  values <- compute_log_ratios(counts, rowSums(counts))
  all_samples <- list(y = y, counts = counts, values = values, signal = made$signal)
  rows <- measure_at_each_size(all_samples, function(samples) {
    fits <- lapply(grep("zipGM", names(thesis_models), value = TRUE), measure_model,
      samples = samples, truth = truth, overdispersed = TRUE
    )
    best <- build_measure_rows(
      "Population", "validation", score = compute_population_score(samples)
    )
    do.call(rbind, c(fits, list(measure_spls(samples, truth), best)))
  })
  replace(rows, c("edges_fpr", "edges_fnr"), NA_real_)
}

# The score of the signal itself; for a continuous outcome, through the thesis's kernel.
compute_population_score <- function(samples) {
  predicted <- samples$test$signal
  if (is.numeric(samples$test$y)) {
    distances <- c(stats::dist(samples$training$signal))
    bandwidth <- stats::median(distances[distances > 0])
    weights <- stats::dnorm(outer(predicted, samples$training$signal, `-`) / bandwidth)
    predicted <- weights %*% samples$training$y / rowSums(weights)
  }
  compute_test_measure(predicted, samples$test$y)
}

# Sparse partial least squares on the counts, with one component, from the spls package. Two
# classes are coded 0 and 1, which is the first stage of its discriminant form and orders the
# samples as that does.
measure_spls <- function(samples, truth) {
  x <- samples$training$counts
  taxa <- colnames(x)[apply(x, 2, stats::var) > 0]
  y <- as.numeric(samples$training$y)
  support <- zipgm:::get_true_support(truth)
  path <- do.call(rbind, lapply(c(0.99, 9:1 / 10), function(threshold) {
    fit <- spls::spls(x[, taxa], y, K = 1, eta = threshold)
    score <- function(set) compute_test_measure(predict(fit, set$counts[, taxa]), set$y)
    data.frame(
      tuning = score(samples$validation), score = score(samples$test),
      zipgm:::compute_error_rates(taxa[fit$A], NULL, NULL, support)
    )
  }))
  points <- c(
    validation = which.max(if (is.factor(samples$test$y)) path$tuning else -path$tuning),
    oracle = zipgm:::find_oracle_index(path, TRUE, "fnr", 0.1)
  )
  linear <- if (is.numeric(samples$test$y)) path$score[points] else NA_real_
  build_measure_rows("SPLS", names(points), path[points, ], linear_score = linear)
}

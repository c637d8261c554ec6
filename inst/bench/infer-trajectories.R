# The pointwise coverage of the 95% bands of estimate_trajectories(), with repeated samples.
#
#   Rscript inst/bench/infer-trajectories.R [replicates] [pattern of cases]
source("inst/bench/infer-common.R")
arguments <- read_script_arguments(replicates = 100, pattern = "")
# The grid serves only plots and printouts. It takes most of the time, and changes no estimate.
utils::assignInNamespace("trajectory_grid_size", 2, "zipgm")
times <- c(0.05, 0.25, 0.5, 0.75, 0.95)

# The true log2 fold change at a time from 0 to 1. It converges to 0, and is not a spline.
get_true_change <- function(time) -2.5 * exp(-3 * time)

# Log-normal abundances with a random intercept and slope for each subject, and autocorrelated
# noise. Nine taxa follow the curve: three each with about 300, 10 and 1 reads in a sample.
simulate_time_course <- function(subject_count, visit_count = 8, taxon_count = 100) {
  samples <- expand.grid(visit = seq_len(visit_count), subject = seq_len(subject_count))
  samples$time <- (samples$visit - stats::runif(nrow(samples))) / visit_count
  samples$class <- factor(samples$subject %% 2)
  draw_normal <- function(rows) matrix(stats::rnorm(rows * taxon_count), rows)
  noise <- draw_normal(nrow(samples))
  for (row in which(samples$visit > 1)) {
    noise[row, ] <- 0.5 * noise[row - 1, ] + sqrt(0.75) * noise[row, ]
  }
  changed <- c(12:14, 53:55, 81:83)
  get_log_mean <- function(time, class) {
    curve <- sin(3 * time) + log(2) * (class == 1) * get_true_change(time)
    outer(curve, seq_len(taxon_count) %in% changed) +
      rep(seq(0, -8, length.out = taxon_count), each = length(time))
  }
  abundance <- exp(
    get_log_mean(samples$time, samples$class) + 0.8 * noise +
      0.7 * draw_normal(subject_count)[samples$subject, ] +
      draw_normal(subject_count)[samples$subject, ] * (samples$time - 0.5)
  )
  depth <- 10000 * exp(stats::rnorm(nrow(samples), 0, 0.5)) / rowSums(abundance)
  counts <- matrix(stats::rpois(length(abundance), abundance * depth), nrow(abundance))
  colnames(counts) <- paste0("taxon", seq_len(taxon_count))
  is_observed <- stats::runif(nrow(samples)) < 0.8 | samples$visit %in% c(1, visit_count)
  scale <- 100 / exp(mean(log(rowSums(abundance[is_observed, ]))))
  ratios <- counts / depth / exp(get_log_mean(samples$time, samples$class))
  list(
    counts = counts[is_observed, ], samples = samples[is_observed, ], taxa = changed,
    factors = apply(ratios, 2, function(x) mean(x > 0) * exp(mean(log(x[x > 0])))),
    get_abundance = function(time, class, taxon) {
      scale * exp(get_log_mean(time, class)[cbind(seq_along(time), taxon)])
    }
  )
}

# The prevalence times the geometric mean where present, over the latent curve, in a huge study.
set.seed(0)
true_factors <- simulate_time_course(choose_size(3000, 10))$factors

# Real infants in random classes. Three genera, drawn by their rank of prevalence, are thinned along
# the curve in one class.
thin_infant_series <- function(table) {
  subject <- factor(table$samples$subject)
  day <- if (is_tiny) seq_along(subject) else table$samples$day_of_life
  samples <- data.frame(subject, time = day / max(day))
  samples$class <- factor(sample(seq_len(nlevels(subject)) %% 2)[subject])
  by_prevalence <- order(-colSums(table$counts > 0))
  taxa <- by_prevalence[c(0, 8, 16) + sample.int(8, 3, replace = TRUE)]
  rate <- array(1, dim(table$counts))
  rate[, taxa] <- 2^((samples$class == 1) * get_true_change(samples$time))
  list(counts = resequence_counts(table$counts, rate), samples = samples, taxa = taxa)
}

infants <- read_table("ecam_age")
cases <- list(
  "12 subjects" = function() simulate_time_course(12),
  "40 subjects" = function() simulate_time_course(40),
  "ecam_age" = function() thin_infant_series(infants)
)

# For each range of abundance and each time: how often each band covers the truth, and the fold
# change's error.
score_bands <- function(study) {
  tests <- suppressWarnings(taxon_tests(
    study$counts, ~ class * splines::ns(time, 3),
    samples = `rownames<-`(study$samples, NULL), groups = "subject", threads = 1,
    taxa_are_rows = FALSE
  ))
  at <- pmin(pmax(times, min(study$samples$time)), max(study$samples$time))
  curves <- tidy(estimate_trajectories(tests, colnames(study$counts)[study$taxa], at, threads = 1))
  curves <- curves[curves$level == 1, ]
  change <- get_true_change(curves$at)
  taxon <- match(curves$taxon, colnames(study$counts))
  abundance <- true_factors[taxon] *
    if (is.null(study$get_abundance)) NA else study$get_abundance(curves$at, 1, taxon)
  scores <- cbind(
    change_coverage = curves$conf_low <= change & change <= curves$conf_high,
    abundance_coverage = curves$abundance_low <= abundance & abundance <= curves$abundance_high,
    bias = curves$estimate - change, half_width = (curves$conf_high - curves$conf_low) / 2
  )
  taxa_per_range <- length(study$taxa) / 3
  range_index <- (match(taxon, study$taxa) - 1) %/% taxa_per_range
  rowsum(scores, range_index * length(at) + match(curves$at, at)) / taxa_per_range
}

for (name in select_cases(names(cases), arguments[[2]])) {
  scores <- sapply(seq_len(choose_size(as.integer(arguments[[1]]), 1)), function(replicate) {
    set.seed(replicate)
    score_bands(cases[[name]]())
  }, simplify = "array")
  means <- rowMeans(scores, dims = 2)
  taxon <- gl(3, length(times), labels = c("abundant", "moderate", "rare"))
  cat("\n", name, ", ", dim(scores)[3], " replicates\n", sep = "")
  print(digits = 3, cbind(
    rowsum(means, taxon) / length(times),
    min_change = tapply(means[, 1], taxon, min), min_abundance = tapply(means[, 2], taxon, min)
  ))
}

# Small experiments have too few permutations for a small p-value. There the score is referred to
# Student's distribution, with a variance that is borrowed across features (Smyth 2004).

# The moderated test has all the weight up to the first number of units, and none from the second.
moderated_unit_range <- c(6, 24)
# That many draws contain every split of six units, and most of eight.
calibration_permutations <- 100

#' The weight of the moderated test, beside the permutation test, for a design of one contrast
#'
#' @inheritParams score_features
#' @noRd
compute_moderated_weight <- function(design) {
  weight <- (moderated_unit_range[2] - design$unit_count) / diff(moderated_unit_range)
  min(max(weight, 0), 1)
}

#' The normal deviates of moderated t statistics
#'
#' @param features A numeric matrix, samples by features, on a scale where they are about normal.
#' @param design A list from `build_score_design()`, with one contrast.
#' @param calibrate A flag: whether to bound the p-values by those of permutation.
#' @return A list: the deviates `z`, and the `scores` from `score_features()`.
#' @noRd
compute_moderated_deviates <- function(features, design, calibrate = TRUE) {
  scores <- score_features(features, design, are_ranks = FALSE)
  df <- c(scores$df) - 1
  # The null variance counts the squared score as one of its degrees of freedom.
  total <- (df + 1) * c(scores$variance)
  prior <- estimate_variance_prior((total - c(scores$score)^2) / df, df, colMeans(features))
  compute_t <- function(score) {
    t <- score / sqrt((prior$df * prior$variance + pmax(total - score^2, 0)) / (prior$df + df))
    replace(t, !is.finite(t), 0)
  }
  t <- compute_t(c(scores$score))
  posterior_df <- pmax(prior$df + df, 1)
  z <- convert_t_to_normal(t, posterior_df)
  if (calibrate) {
    residuals <- residualise_features(features, design)
    null_t <- compute_t(crossprod(residuals, list_distant_permutations(design, residuals)))
    z <- calibrate_deviates(z, t, null_t[t != 0, , drop = FALSE], stats::median(posterior_df))
  }
  list(z = z, scores = scores)
}

#' Distinct permutations of a contrast that have a correlation under 0.5 with it
#'
#' Closer ones would carry the true effects into the null distribution. They do not depend on the
#' seed, or on the order of the samples.
#'
#' @inheritParams compute_moderated_deviates
#' @param residuals A matrix from `residualise_features()`.
#' @noRd
list_distant_permutations <- function(design, residuals) {
  local_seed(1, kind = "Mersenne-Twister")
  keys <- signif(rowSums(residuals^2), 8)
  permuted <- permute_contrasts(design, calibration_permutations, keys)[[1]]
  observed <- design$contrasts[, 1]
  is_distant <- abs(crossprod(permuted, observed)) < (0.5 - 1e-9) * sum(observed^2)
  is_new <- !duplicated(round(colSums(crossprod(residuals, permuted)^2) / sum(keys), 10))
  permuted[, is_distant & is_new, drop = FALSE]
}

#' Deviates that are no more extreme than the permutation distribution, pooled over features, allows
#'
#' Real log abundances are often bimodal, which gives t statistics heavier tails than Student's.
#' Beyond the largest permuted statistic, the tail falls as Student's does.
#'
#' @param z,t Numeric vectors: the deviates, and the t statistics that gave them.
#' @param null_t A numeric matrix of permuted statistics.
#' @param df A number: their typical degrees of freedom.
#' @noRd
calibrate_deviates <- function(z, t, null_t, df) {
  null_t <- sort(abs(null_t))
  count <- length(null_t)
  if (count == 0) {
    return(z)
  }
  exceeding <- count - findInterval(abs(t) * (1 - 1e-9), null_t)
  get_log_tail <- function(t) stats::pt(-abs(t), df, log.p = TRUE)
  log_p <- log((exceeding + 1) / (count + 1)) + pmin(
    get_log_tail(t) - get_log_tail(null_t[count]), 0
  )
  sign(z) * pmin(abs(z), -stats::qnorm(log_p - log(2), log.p = TRUE))
}

#' The scaled inverse chi-squared prior of some variances, by the moments of their logarithms
#'
#' @param variance,df Numeric vectors: each feature's estimate, and its degrees of freedom.
#' @param trend A numeric vector on which the prior variance depends: the mean log abundances.
#' @return A list: each feature's prior `variance`, and the prior `df`.
#' @noRd
estimate_variance_prior <- function(variance, df, trend) {
  is_valid <- is.finite(variance) & df > 0.5 & variance > 0
  count <- sum(is_valid)
  if (count < 3) {
    return(list(variance = 0, df = 0))
  }
  half_df <- df[is_valid] / 2
  # A few variances that are zero but for rounding would decide the moments.
  variance <- pmax(variance[is_valid], 1e-5 * stats::median(variance[is_valid]))
  logs <- log(variance) - digamma(half_df) + log(half_df)
  # The trend is a polynomial in the ranks, with a degree for every ten features, up to a cubic.
  x <- outer(rank(signif(trend, 10)) / length(trend) - 0.5, 0:min(count %/% 10, 3), `^`)
  fit <- stats::lm.fit(x[is_valid, , drop = FALSE], logs)
  excess <- sum(fit$residuals^2) / fit$df.residual - mean(trigamma(half_df))
  # The prior cannot be worth more than all the features' degrees of freedom.
  log_excess <- log(max(excess, trigamma(sum(half_df))))
  root <- stats::uniroot(\(t) log(trigamma(exp(t))) - log_excess, c(-20, 40), tol = 1e-12)
  half_prior <- exp(root$root)
  location <- drop(x %*% replace(fit$coefficients, is.na(fit$coefficients), 0))
  list(variance = exp(location + digamma(half_prior)) / half_prior, df = 2 * half_prior)
}

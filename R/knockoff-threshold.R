threshold_rules <- c("knockoff+", "knockoff", "stats", "gaps")

#' A threshold for knockoff statistics
#'
#' Variables whose statistic is at least the threshold are selected.
#'
#' | `rule` | threshold | guarantee |
#' |---|---|---|
#' | `"knockoff+"` | the minimum \eqn{t} with \eqn{(1 + L) / (k S) \le} `fdr` | the rate |
#' | `"knockoff"` | the minimum \eqn{t} with \eqn{L / (k S) \le} `fdr` | a modified rate only |
#' | `"stats"` | a change point in the sorted positive statistics | none |
#' | `"gaps"` | a change point in the gaps between them | none |
#' | a number | that number | none |
#'
#' \eqn{S} counts the statistics of at least \eqn{t}, \eqn{L} those of at most \eqn{-t}, and
#' \eqn{k} is `copies`. The guarantees concern the false discovery rate, and need statistics from
#' valid knockoffs.
#'
#' The two change-point rules are those of Karmann et al. (2019). Each takes the earlier of the
#' CUSUM and the Auger-Lawrence change points. They select variables even under the global null.
#' With no positive statistic nothing is selected; with one, or when all are tied, all the positive
#' ones are; of two different ones, the larger is.
#'
#' @param w A numeric vector of statistics, positive where a variable is more important than its
#'   copies.
#' @param rule A string from the table, or a positive number.
#' @param fdr The false discovery rate, for the first two rules.
#' @param copies The number of simultaneous copies of each variable.
#' @return One positive number, which is `Inf` if nothing is selected.
#' @references Barber, R. F. and Candès, E. J. (2015). Controlling the false discovery rate via
#'   knockoffs. *Annals of Statistics* 43, 2055-2085.
#'
#'   Karmann, C., Gégout-Petit, A. and Muller-Gueudin, A. (2019). Méthode des knockoffs revisités
#'   pour la sélection de variables. Journées NETBIO, Saclay. hal-02354748.
#' @examples
#' w <- c(9, 8.5, 8, 7, 7.5, 1, -0.8, 0.6, -0.5, 0.2)
#' knockoff_threshold(w, "stats")
#' knockoff_threshold(w, "knockoff+", fdr = 0.2)
#' @export
knockoff_threshold <- function(w, rule = c("knockoff+", "knockoff", "stats", "gaps"), fdr = 0.1,
                               copies = 1) {
  if (!is.numeric(w) || !all(is.finite(w))) {
    stop_zipgm("argument", "{.arg w} must be finite numbers.")
  }
  rule <- check_rule(rule)
  check_fdr(fdr)
  check_number(copies, min = 1, integer = TRUE)
  w <- as.double(w)
  if (is.numeric(rule)) {
    rule
  } else if (is_fdr_rule(rule)) {
    find_fdr_threshold(w[w > 0], -w[w < 0], rule, fdr * copies)
  } else {
    find_change_point_threshold(sort(w[w > 0]), rule)
  }
}

#' Check a rule: a string of `threshold_rules`, or a positive number
#'
#' @param rule The value.
#' @noRd
check_rule <- function(rule) {
  if (is.numeric(rule)) {
    return(as.double(check_number(rule, min = .Machine$double.xmin)))
  }
  check_choice(rule, threshold_rules)
}

#' Whether a rule targets a false discovery rate
#'
#' @param rule `NULL`, a string or a number.
#' @noRd
is_fdr_rule <- function(rule) {
  any(rule %in% c("knockoff+", "knockoff"))
}

#' Find the minimum threshold at which the estimated false discovery proportion is within its bound
#'
#' @param positive,negative Numeric vectors: the absolute values of the statistics of each sign.
#' @param rule `"knockoff+"`, which adds one to the count of negative statistics, or `"knockoff"`.
#' @param ratio A number: the maximum ratio of negative to positive statistics.
#' @noRd
find_fdr_threshold <- function(positive, negative, rule, ratio) {
  positive <- sort(positive)
  count_exceedances <- function(x) length(x) - findInterval(positive, x, left.open = TRUE)
  false_count <- (rule == "knockoff+") + count_exceedances(sort(negative))
  min(positive[false_count <= ratio * count_exceedances(positive) * (1 + 1e-12)], Inf)
}

#' Find the smallest statistic above the change point
#'
#' @param sorted The positive statistics, in increasing order.
#' @param rule `"stats"` or `"gaps"`.
#' @noRd
find_change_point_threshold <- function(sorted, rule) {
  count <- length(sorted)
  if (count == 0 || sorted[1] == sorted[count]) {
    return(min(sorted, Inf))
  }
  last_excluded <- if (count == 2 || rule == "stats") {
    find_change_point(sorted)
  } else {
    find_change_point(diff(sorted)) + 1
  }
  min(sorted[sorted > sorted[last_excluded]], Inf)
}

#' Find the earlier of the CUSUM and the Auger-Lawrence change points in the mean
#'
#' With two segments, Auger and Lawrence's is the split of least squared error. It leaves the first
#' value out of the first segment, as the method's authors do in their package.
#'
#' @param x A numeric vector of two values or more.
#' @return The length of the first segment.
#' @noRd
find_change_point <- function(x) {
  count <- length(x)
  if (count == 2) {
    return(1)
  }
  cusum <- which.max(abs(cumsum(x - mean(x))))
  scaled <- x[-1] / max(abs(x))
  left <- seq_len(count - 2)
  explained <- cumsum(scaled - mean(scaled))[left]^2 / (left * (count - 1 - left))
  min(cusum, 1 + which(explained >= max(explained) * (1 - 1e-12))[1])
}

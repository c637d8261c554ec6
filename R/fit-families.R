# One row for each estimator. The first row of a family has its default score. `kernel` names a
# row of the table in src/family/table.c.
estimators <- utils::read.table(header = TRUE, text = "
  family    zero_inflated score             kernel
  normal    TRUE          pseudolikelihood  normal
  poisson   TRUE          pseudolikelihood  zero_inflated_poisson
  tpoisson  TRUE          pseudolikelihood  zero_inflated_tpoisson
  normal    FALSE         pseudolikelihood  normal
  normal    FALSE         likelihood        normal
  normal    FALSE         score_matching    normal_score_matching
  ising     FALSE         pseudolikelihood  bernoulli
  ising     FALSE         ratio_matching    ratio_matching
  poisson   FALSE         pseudolikelihood  poisson
  poisson   FALSE         local             poisson_local
  tpoisson  FALSE         pseudolikelihood  tpoisson
  tpoisson  FALSE         local             tpoisson_local
  sqpoisson FALSE         pseudolikelihood  sqpoisson
  sqpoisson FALSE         local             sqpoisson_local
  fpoisson  FALSE         pseudolikelihood  fpoisson
")

count_families <- c("poisson", "tpoisson", "sqpoisson", "fpoisson")
# The families whose Theta has no diagonal.
zero_diagonal_families <- c("ising", "poisson", "tpoisson")

#' The row of `estimators` for a family and score
#'
#' @param family A string.
#' @param zero_inflated A flag, or `NULL` for zero inflation wherever the family has it.
#' @param score A string, or `NULL` for the family's default.
#' @noRd
get_estimator <- function(family, zero_inflated, score) {
  family <- check_choice(family, unique(estimators$family))
  candidates <- estimators$family == family
  zero_inflated <- zero_inflated %||% any(estimators$zero_inflated[candidates])
  check_flag(zero_inflated)
  candidates <- which(candidates & estimators$zero_inflated == zero_inflated)
  if (length(candidates) == 0) {
    stop_zipgm("argument", "The {.val {family}} family has no zero-inflated form.")
  }
  scores <- estimators$score[candidates]
  score <- check_choice(score %||% scores[1], scores, arg = "score")
  lapply(estimators, `[[`, candidates[scores == score])
}

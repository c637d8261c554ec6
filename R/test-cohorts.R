#' The effects of a pooled table: those within each cohort, and their common-effect meta-analysis
#'
#' @inheritParams estimate_effects
#' @return A list: the pooled `effects`, with the columns on heterogeneity, and a long data frame of
#'   those `by_cohort`.
#' @noRd
estimate_pooled_effects <- function(marginal, setup, comparison, threads) {
  rows <- split(seq_along(comparison$cohort), comparison$cohort, drop = TRUE)
  taxa <- marginal$tables[[1]]$taxa
  by_cohort <- lapply(rows, function(rows) {
    cohort <- subset_comparison(comparison, rows)
    cohort["cohort"] <- list(NULL)
    setup$basis <- setup$basis[rows, , drop = FALSE]
    setup$units <- lapply(setup$units, `[`, rows)
    c(
      estimate_effects(marginal, setup, cohort, threads, rows),
      build_class_columns(cohort, taxa, marginal$column)
    )
  })
  get_field <- function(name) do.call(cbind, lapply(by_cohort, `[[`, name))
  estimates <- get_field("estimate")
  overall <- pool_estimates(estimates, get_field("std_error"))
  presence <- pool_estimates(get_field("presence"), get_field("presence_std_error"))
  abundance <- pool_estimates(get_field("abundance"), get_field("abundance_std_error"))
  values <- comparison$counts[, taxa, drop = FALSE]
  # These make a cohort's interval a bound where one of its classes lacks the taxon.
  prevalence_columns <- c("prevalence", "prevalence_baseline", "absent_in_class")
  prevalences <- sapply(prevalence_columns, simplify = FALSE, function(name) {
    replace(rep_len(get_field(name) %||% NA, length(estimates)), is.na(c(estimates)), NA)
  })
  present <- c(t(count_present_entries(values, droplevels(comparison$cohort))))
  list(
    effects = c(overall, list(
      df = rep(Inf, nrow(estimates)), presence = presence$estimate,
      presence_std_error = presence$std_error, abundance = abundance$estimate,
      abundance_std_error = abundance$std_error,
      n_cohorts_agreeing = replace(
        as.integer(rowSums(estimates * sign(marginal$z) > 0, na.rm = TRUE)),
        is.na(overall$estimate), NA
      )
    )),
    by_cohort = list2DF(c(list(
      taxon = rep(colnames(values), length(rows)), cohort = rep(names(rows), each = ncol(values)),
      estimate = c(estimates), std_error = c(get_field("std_error")), df = c(get_field("df")),
      n_present = present
    ), prevalences))
  )
}

#' Inverse-variance means, with Cochran's Q test and the I-squared of Higgins and Thompson (2002)
#'
#' @param estimates,std_errors Numeric matrices, taxa by cohorts, with `NA` for no estimate.
#' @noRd
pool_estimates <- function(estimates, std_errors) {
  is_known <- !is.na(estimates) & (std_errors > 0) %in% TRUE
  weights <- ifelse(is_known, 1 / std_errors^2, 0)
  estimates[!is_known] <- 0
  total <- replace(rowSums(weights), rowSums(is_known) == 0, NA)
  estimate <- rowSums(weights * estimates) / total
  cochran_q <- rowSums(weights * (estimates - estimate)^2)
  df <- replace(rowSums(is_known) - 1, rowSums(is_known) < 2, NA)
  list(
    estimate = estimate, std_error = 1 / sqrt(total),
    p_heterogeneity = stats::pchisq(cochran_q, df, lower.tail = FALSE),
    i_squared = pmax(1 - df / cochran_q, 0)
  )
}

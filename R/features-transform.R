# The default `min_prevalence` of a fit.
default_min_prevalence <- 0.05

#' Check the arguments that decide how taxa become statistics
#'
#' @inheritParams zipgm
#' @return A list of them, with the estimator's `score` and `kernel`.
#' @noRd
read_feature_settings <- function(family = "normal", zero_inflated = NULL, transform = NULL,
                            min_prevalence = 0.05, score = NULL, pseudocount = NULL,
                            reference = NULL, truncation = NULL, centre_nonzero = FALSE) {
  estimator <- get_estimator(family, zero_inflated, score)
  transforms <- if (estimator$family == "normal") c("log", "rclr", "alr", "none") else "none"
  transform <- check_choice(transform %||% transforms[1], transforms, arg = "transform")
  check_number(min_prevalence, min = 0, max = 1)
  check_number(pseudocount, min = .Machine$double.xmin, null = TRUE)
  check_number(truncation, min = 1, integer = TRUE, null = TRUE)
  check_flag(centre_nonzero)
  if (!is.null(reference) && !rlang::is_string(reference)) {
    stop_zipgm("argument", "{.arg reference} must be the name of one taxon.")
  }
  check_used(
    pseudocount = !is.null(pseudocount) && transform == "none",
    reference = !is.null(reference) && transform != "alr" && estimator$family != "fpoisson",
    truncation = !is.null(truncation) && estimator$family != "tpoisson",
    .because = paste0(
      "The family is \"", estimator$family, "\" and the transform \"", transform, "\""
    )
  )
  plain_normal <- estimator$family == "normal" && !estimator$zero_inflated && transform == "none"
  if (centre_nonzero && !plain_normal) {
    stop_zipgm("argument", paste(
      "{.arg centre_nonzero} needs the normal family with {.code zero_inflated = FALSE} and",
      "{.code transform = \"none\"}."
    ))
  }
  c(estimator, list(
    transform = transform, min_prevalence = min_prevalence, pseudocount = pseudocount,
    reference = reference, truncation = truncation, centre_nonzero = centre_nonzero
  ))
}

#' Estimate the constants of the transform from training rows
#'
#' @param counts A dgCMatrix, samples by taxa.
#' @param settings A list from `read_feature_settings()`.
#' @noRd
estimate_transform <- function(counts, settings) {
  transform <- settings[c("family", "zero_inflated", "transform")]
  if (settings$transform != "none") {
    transform$pseudocount <- settings$pseudocount %||% (min(counts@x, 1) / 2)
  }
  if (settings$transform == "alr" || settings$family == "fpoisson") {
    transform$reference <- find_reference_column(counts, settings$reference)
  }
  if (settings$family == "tpoisson") {
    transform$truncation <- settings$truncation %||% max(counts@x, 1)
  }
  if (settings$centre_nonzero) {
    transform$nonzero_means <- Matrix::colSums(counts) / pmax(diff(counts@p), 1)
  }
  transform
}

#' The column of the reference taxon: the named one, or else the most prevalent
#'
#' @inheritParams estimate_transform
#' @param name A string or `NULL`.
#' @noRd
find_reference_column <- function(counts, name) {
  if (is.null(name)) {
    return(order(-diff(counts@p), -Matrix::colSums(counts), colnames(counts), method = "radix")[1])
  }
  if (!name %in% colnames(counts)) {
    stop_zipgm("argument", "The {.arg reference} taxon {.val {name}} is not in the table.")
  }
  match(name, colnames(counts))
}

#' Abundances T(x) of some taxa
#'
#' Totals and centres are taken over all columns of `counts`, before any filter.
#'
#' @param transform A list from `estimate_transform()`.
#' @param counts A dgCMatrix with the training table's columns.
#' @param columns An integer vector: the taxa to transform.
#' @return A list from `new_entry_transform()`. Its stored entries are the present ones, even where
#'   T is 0. Logs without zero inflation store every entry.
#' @noRd
build_abundance_entries <- function(transform, counts, columns) {
  if (transform$transform != "none") {
    denominators <- compute_log_denominators(transform, counts)
    if (!transform$zero_inflated) {
      counts <- fill_zeros(subset_sparse(counts, columns = columns), transform$pseudocount)
      columns <- seq_along(columns)
    }
    return(new_entry_transform(counts, columns, denominators, takes_log = TRUE))
  }
  counts@x <- switch(transform$family,
    tpoisson = pmin(counts@x, transform$truncation),
    sqpoisson = sqrt(counts@x),
    counts@x
  )
  means <- transform$nonzero_means[columns] %||% numeric(length(columns))
  new_entry_transform(counts, columns, column_offset = means)
}

#' What each sample's logs are measured against
#'
#' @inheritParams build_abundance_entries
#' @noRd
compute_log_denominators <- function(transform, counts) {
  take_log <- function(x) log(replace(x, x <= 0, transform$pseudocount))
  if (transform$transform == "log") {
    return(take_log(sum_rows(counts)))
  }
  if (transform$transform == "alr") {
    return(unname(take_log(counts[, transform$reference])))
  }
  present <- count_present_taxa(counts)
  filled <- if (transform$zero_inflated) 0 else ncol(counts) - present
  counts@x <- log(counts@x)
  (sum_rows(counts) + filled * log(transform$pseudocount)) / pmax(present + filled, 1)
}

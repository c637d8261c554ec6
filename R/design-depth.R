#' Test for totals that are not library sizes: those of proportions, percentages or presences
#'
#' @param counts A `dgCMatrix`.
#' @param totals A numeric vector: its row sums.
#' @noRd
lacks_depth <- function(counts, totals) {
  max(totals) <= 101 && !is_integer_valued(counts@x) || max(counts@x, 0) <= 1
}

#' Read the log library sizes that the user supplied as values or as a column
#'
#' @param data A `microbiome_data` object.
#' @param depth A string or a numeric vector.
#' @param rows An integer vector: the samples in use.
#' @noRd
read_supplied_log_depth <- function(data, depth, rows) {
  values <- resolve_sample_values(data, depth, "depth")[rows]
  log(read_positive_numbers(values, rownames(data$counts)[rows], "depth"))
}

#' Read each sample's library size or measured load
#'
#' @inheritParams check_complete
#' @param arg `"depth"` or `"load"`: the argument's name, which is also the type of its error.
#' @noRd
read_positive_numbers <- function(values, samples, arg) {
  check_complete(values, samples, paste0("`", arg, "`"))
  numbers <- as_numbers(values)
  invalid <- samples[!is.finite(numbers) | numbers <= 0]
  if (length(invalid) > 0) {
    stop_zipgm(arg, c(
      "{.arg {arg}} must be a positive number, but is not for {format_items(invalid)}.",
      i = "Give each sample's {arg} itself, not its logarithm."
    ))
  }
  numbers
}

#' Test whether log library sizes differ by more than rounding
#'
#' @param log_depth A numeric vector.
#' @noRd
varies_in_depth <- function(log_depth) {
  diff(range(log_depth)) >= 1e-3
}

#' Decide on the measurement type and the depth adjustment
#'
#' @inheritParams read_supplied_log_depth
#' @param counts A dgCMatrix: those `rows` of the table.
#' @inheritParams read_design
#' @return A list: the `measurement`; the flag `adjust`; `log_depth`, where the reads are known and
#'   vary; `notes`; and a `template` for new data.
#' @noRd
read_depth <- function(data, depth, rows, counts, scale) {
  depth <- depth %||% if (scale == "values") "ignore" else "adjust"
  is_supplied <- !identical(depth, "ignore") && !identical(depth, "adjust")
  log_depth <- if (is_supplied) read_supplied_log_depth(data, depth, rows)
  if (scale == "reads") {
    check_no_pseudocount(counts)
  }
  measurement <- switch(scale,
    values = list(type = "values"),
    counts = list(type = "counts", unit = rep(1, nrow(counts)), is_exact = TRUE, min_count = 1),
    read_measurement(counts, if (is_supplied) exp(log_depth))
  )
  adjustment <- if (is_supplied) {
    build_supplied_adjustment(log_depth, depth, measurement)
  } else if (depth == "adjust") {
    build_total_adjustment(counts, measurement)
  }
  defaults <- list(measurement = measurement, adjust = FALSE, template = list(source = "none"))
  if (scale == "reads" && length(counts@x) == prod(dim(counts))) {
    adjustment$notes <- c("The table has no zeros, so presence is not modelled.", adjustment$notes)
  }
  replace(defaults, names(adjustment), adjustment)
}

#' Build the fields of `read_depth()` for library sizes that the user supplied
#'
#' @param log_depth A numeric vector.
#' @inheritParams read_depth
#' @param measurement A list from `read_measurement()`.
#' @noRd
build_supplied_adjustment <- function(log_depth, depth, measurement) {
  column <- if (rlang::is_string(depth)) list(column = depth)
  if (varies_in_depth(log_depth)) {
    template <- c(list(source = "stated", mean_log_depth = mean(log_depth)), column)
    return(list(adjust = TRUE, log_depth = log_depth, template = template))
  }
  # Equal library sizes do not make the detection limits of an inexact table equal.
  list(
    adjust = measurement$type != "values" && !isTRUE(measurement$is_exact),
    template = c(list(source = "none"), column, list(constant = log_depth[1]))
  )
}

#' Build those fields for the depths that the table's totals imply
#'
#' @inheritParams build_supplied_adjustment
#' @inheritParams read_depth
#' @noRd
build_total_adjustment <- function(counts, measurement) {
  if (min(counts@x, 0) < 0 || all(counts@x == 1)) {
    return(list(notes = "No depth adjustment: the table has presences or negative values."))
  }
  totals <- unname(Matrix::rowSums(counts))
  are_library_sizes <- switch(measurement$type,
    values = !lacks_depth(counts, totals), counts = !is_rescaled(measurement), FALSE
  )
  # A row of zeros that is retained as data counts as the shallowest sample.
  log_depth <- log(pmax(totals, min(totals[totals > 0])))
  if (!are_library_sizes || !varies_in_depth(log_depth)) {
    return(list(adjust = TRUE))
  }
  template <- list(source = "totals", mean_log_depth = mean(log_depth))
  list(adjust = TRUE, log_depth = log_depth, template = template)
}

#' Read the log library sizes of new samples, or `NULL` if training did not adjust for them
#'
#' A fit that thins gets `NULL` to read depth from the table, and `NA` to ignore it.
#'
#' @param template A list from `read_depth()`.
#' @param data A `microbiome_data` object, with the training taxa only.
#' @param depth `NULL`, a string or a numeric vector.
#' @param totals A numeric vector: the row sums.
#' @noRd
read_new_depth <- function(template, data, depth, totals) {
  is_thinned <- isTRUE(template$by_thinning)
  is_ignored <- identical(depth, "ignore")
  if (!is_thinned && template$source == "none") {
    check_used(
      depth = !is.null(depth) & !is_ignored,
      .because = "The fit does not adjust for sequencing depth"
    )
    return(NULL)
  }
  # A fit to one constant depth takes new samples to have it too, unless they have its column.
  has_column <- is.null(template$constant) | any(template$column %in% names(data$samples))
  depth <- (if (!identical(depth, "adjust")) depth) %||% if (has_column) template$column
  # Samples with no reads, and all under "ignore", have the mean depth of training.
  log_depth <- rep(if (is_thinned) NA_real_ else template$mean_log_depth, length(totals))
  rows <- which(totals != 0 & !is_ignored)
  if (length(rows) == 0) {
    return(log_depth)
  }
  if (!is.null(depth)) {
    return(replace(log_depth, rows, read_supplied_log_depth(data, depth, rows)))
  }
  # A few new reads may all be ones, so integers always count as reads.
  if (template$source == "stated" || !is_thinned && any(
    min(data$counts@x) < 0, !is_integer_valued(data$counts@x) & lacks_depth(data$counts, totals)
  )) {
    stop_zipgm("depth", c(
      "The fit adjusts for library size, which the new table does not give.",
      i = "Give the new samples' numbers of reads in {.arg depth}."
    ))
  }
  if (!is_thinned) replace(log_depth, rows, log(totals[rows]))
}

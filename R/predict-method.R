#' Predict the outcome, or the reduction, of new samples
#'
#' New taxa are matched by name and transformed as in training. A sample with no reads gets the
#' prediction of the covariates alone.
#'
#' Each sample is scored as if it had the median depth of the training samples, so a deeper or a
#' shallower run does not shift the predictions. A deeper sample's score is its mean over all ways
#' of thinning it to that depth. A shallower one gets back what the training samples lose, on
#' average, when they are thinned to its depth. No prediction depends on the seed, or on the other
#' new samples.
#'
#' New values are read as the measurement type of the training table says, so give them as the same
#' pipeline writes them. Counts and exact proportions are interchangeable. A table with a
#' pseudocount is refused.
#'
#' @inheritParams coef.zipgm
#' @param newdata A table as for [microbiome_data()], or one sample as a named numeric vector.
#'   `NULL` gives the training samples, whose fitted values are optimistic.
#' @param type A string. `"response"` is the probability of the second level, a matrix of class
#'   probabilities, the fitted value, or for survival a risk score: the log hazard ratio against
#'   the average training sample. `"class"` is the most probable class. `"reduction"` is a
#'   matrix whose axes have unit variance over the training samples.
#' @param covariates,samples The new samples' covariates and sample data, in the forms that
#'   [zipgm()] takes, where the fit used them and `newdata` does not hold them.
#' @param depth The new samples' library sizes, as numbers or a column's name. They are needed only
#'   if the fit was given those of its own samples. `NULL` reads depth from `newdata`, and
#'   `"ignore"` takes each sample as it stands.
#' @param missing_taxa A string: whether training taxa that `newdata` lacks are an `"error"` or
#'   count as `"zero"`. For a fit to several cohorts they are no error: by default they count as
#'   not measured, and take their training mean.
#' @param threads An integer; `NULL` uses [parallelly::availableCores()].
#' @return A vector, factor or matrix, with an entry or row for each sample.
#' @examples
#' train <- 1:150
#' fit <- zipgm(gut_example$counts[train, ], gut_example$samples$diagnosis[train],
#'   lambda_taxa = 0.2, lambda_edges = 0.5
#' )
#' head(predict(fit, gut_example$counts[-train, ]))
#' @export
predict.zipgm <- function(
  object,
  newdata = NULL,
  type = c("response", "class", "reduction"),
  ...,
  covariates = NULL,
  depth = NULL,
  samples = NULL,
  missing_taxa = c("error", "zero"),
  lambda_taxa = NULL,
  lambda_edges = NULL,
  threads = NULL
) {
  check_no_dots(...)
  local_threads(threads)
  object <- migrate_format(object)
  type <- check_choice(type, c("response", "class", "reduction"))
  check_has_outcome(object$design)
  check_used(
    covariates = is.null(newdata) && !is.null(covariates),
    depth = is.null(newdata) && !is.null(depth),
    samples = is.null(newdata) && !is.null(samples),
    missing_taxa = is.null(newdata) && identical(missing_taxa, "zero"),
    .because = "There is no `newdata`"
  )
  if (type == "class" && !is.factor(object$design$y)) {
    stop_zipgm("argument", "{.code type = \"class\"} needs an outcome with classes.")
  }
  point <- get_grid_index(object, lambda_taxa, lambda_edges)
  new <- object$design
  if (!is.null(newdata)) {
    new <- read_new_design(
      object$design$template, newdata, covariates, depth, samples, missing_taxa
    )
    note <- describe_capped_counts(object$features, new$counts)
    if (!is.null(note)) {
      rlang::inform(note, class = "zipgm_message_capped")
    }
  }
  predict_samples <- function(samples) {
    if (type == "reduction") {
      return(compute_reduction(object, point, samples, threads))
    }
    links <- predict_point_links(object, point, samples, threads)$links
    convert_links(links, object$design$y, type, rownames(samples$counts))
  }
  predicted <- predict_samples(new)
  if (is.null(newdata)) insert_empty_samples(predicted, new, predict_samples) else predicted
}

#' The calibrated `links` of some samples at one grid point, and their `baseline`
#'
#' @inheritParams compute_reduction
#' @noRd
predict_point_links <- function(fit, point, samples, threads = 1L) {
  scores <- reduce_samples(subset_reducer(fit$reducer, point), fit$features, samples, threads)
  predictor <- fit$predictor
  predictor$coef <- predictor$coef[, , point, drop = FALSE]
  predictor$basis <- predictor$basis[, point]
  predictor$log_weight <- predictor$log_weight[, point]
  links <- evaluate_predictor(predictor, samples$covariates, scores, threads)
  baseline <- evaluate_predictor(fit$baseline, samples$covariates, scores)
  links[samples[["empty"]], , ] <- baseline[samples[["empty"]], , ]
  calibration <- list(temperature = fit$temperature[point], link_shift = fit$link_shift[, point])
  links <- apply_calibration(list(links = links, baseline = baseline), calibration)
  list(links = links, baseline = baseline)
}

#' Links at one grid point, as `predict()` returns them
#'
#' @param links An array of samples by link columns by one point.
#' @param y The training outcome: a factor or a numeric vector.
#' @param type `"response"` or `"class"`.
#' @param names A character vector: the samples' names.
#' @noRd
convert_links <- function(links, y, type, names) {
  response <- get_outcome_type(y)$respond(matrix(links, dim(links)[1], dim(links)[2]), y, type)
  if (is.matrix(response)) `rownames<-`(response, names) else stats::setNames(response, names)
}

#' Put back the training samples that had no reads, with the baseline at the mean covariates
#'
#' @param predicted A result of `predict()` for the samples in use.
#' @param design A list: the fit's design.
#' @param predict_samples A function from a design to such a result.
#' @noRd
insert_empty_samples <- function(predicted, design, predict_samples) {
  names <- design$empty_samples
  if (length(names) == 0) {
    return(predicted)
  }
  empty <- subset_design(design, rep(1, length(names)))
  empty$covariates[] <- rep(colMeans(design$covariates), each = length(names))
  empty$empty <- rep(TRUE, length(names))
  rownames(empty$counts) <- names
  filled <- predict_samples(empty)
  index <- order(
    c(design$rows, setdiff(seq_len(design$n_input), c(design$rows, design$omitted_rows)))
  )
  if (is.matrix(predicted)) {
    rbind(predicted, filled)[index, , drop = FALSE]
  } else {
    c(predicted, filled)[index]
  }
}

#' How many counts the truncated Poisson family caps, as a sentence; `NULL` for none
#'
#' @param features A list from `estimate_feature_constants()`.
#' @param counts A dgCMatrix with the training table's columns.
#' @noRd
describe_capped_counts <- function(features, counts) {
  truncation <- features$transform$truncation
  capped <- if (!is.null(truncation)) sum(counts[, features$columns, drop = FALSE]@x > truncation)
  if (isTRUE(capped > 0)) {
    cli::pluralize(
      "Capped {capped} count{?s} at the truncation point, {format_thousands(truncation)}."
    )
  }
}

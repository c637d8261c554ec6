# The second table of `test_associations()`: reading it, matching its samples, and ranking it.

#' Read the features, with a row for each sample of a design
#'
#' @inheritParams test_associations
#' @param design A list from `read_design()`.
#' @return A list: the numeric matrix of `values`, the design's `rows` that it has, and `notes`.
#' @noRd
read_features <- function(features, x, design) {
  samples <- rownames(design$counts)
  values <- unpack_features(features, x, samples)
  count_matches <- function(ids) sum(normalise_name(samples) %in% normalise_name(ids))
  match_counts <- c(count_matches(rownames(values)), count_matches(colnames(values)))
  is_transposed <- if (any(match_counts > 0)) {
    match_counts[2] > match_counts[1]
  } else {
    nrow(values) != design$n_input && ncol(values) == design$n_input
  }
  values <- if (is_transposed) t(values) else values
  colnames(values) <- check_identifiers(colnames(values), "feature") %||%
    paste0("feature_", seq_len(ncol(values)))
  matched <- match_feature_samples(values, design)
  values <- values[matched$index, , drop = FALSE]
  rownames(values) <- samples[matched$rows]
  list(values = values, rows = matched$rows, notes = matched$notes)
}

#' Convert the features to a numeric matrix, in the user's orientation
#'
#' @inheritParams test_associations
#' @param samples A character vector: the names of the table's samples.
#' @noRd
unpack_features <- function(features, x, samples) {
  if (rlang::is_string(features)) {
    features <- get_alternative_experiment(x, features)
  }
  load_class_package(features)
  if (isS4(features) && methods::is(features, "SummarizedExperiment")) {
    features <- t(as.matrix(SummarizedExperiment::assay(features)))
  }
  if (is.data.frame(features) || inherits(features, "DataFrame")) {
    features <- unpack_feature_frame(as_plain_frame(features), samples)
  } else if (inherits(features, "Matrix")) {
    check_memory(8 * prod(dim(features)), "Reading the features")
    features <- as.matrix(features)
  } else if (is.numeric(features) && is.null(dim(features))) {
    features <- cbind(feature = features)
  }
  if (!is.matrix(features) || !mode(features) %in% c("numeric", "logical") || !length(features)) {
    stop_zipgm("argument", paste(
      "{.arg features} must be a numeric table with at least one feature, or the name of an",
      "alternative experiment."
    ))
  }
  array(as.double(features), dim(features), lapply(unname(dimnames(features)), check_encoding))
}

#' Get an alternative experiment of a `SingleCellExperiment` by its name
#'
#' @inheritParams test_associations
#' @param name A string.
#' @noRd
get_alternative_experiment <- function(x, name) {
  has_alternatives <- isS4(x) && methods::is(x, "SingleCellExperiment")
  available <- if (has_alternatives) SingleCellExperiment::altExpNames(x)
  if (!name %in% available) {
    stop_zipgm("argument", c(
      "{.arg features} names {format_items(name)}, but {.arg x} has no such experiment.",
      i = if (length(available) > 0) "It has {format_items(available)}.",
      i = if (length(available) == 0) "Give the table of features itself."
    ))
  }
  SingleCellExperiment::altExp(x, name)
}

#' Convert a data frame of features to a matrix, with its column of identifiers as the row names
#'
#' @param frame A plain data frame.
#' @inheritParams unpack_features
#' @noRd
unpack_feature_frame <- function(frame, samples) {
  ids <- get_explicit_row_names(frame)
  is_first <- seq_along(frame) == 1
  is_id <- has_role(names(frame), "sample_id") | vapply(frame, function(column) {
    is_text(column) && mean(as_text(column) %in% samples) > 0.5
  }, TRUE)
  if (!any(is_id) && any(is_first) && is_text(frame[[1]]) && all(is.na(as_numbers(frame[[1]])))) {
    is_id <- is_first
  }
  if (any(is_id)) {
    ids <- as_text(frame[[which(is_id)[1]]])
  }
  frame <- subset_frame(frame, columns = !is_id)
  is_numeric <- vapply(frame, function(column) {
    is_plain_vector(column) &&
      (!is_text(column) || all(is_missing_value(column) | !is.na(as_numbers(column))))
  }, TRUE)
  if (!all(is_numeric)) {
    stop_zipgm("text", c(
      "{.arg features} has text in place of numbers, in {format_items(names(frame)[!is_numeric])}.",
      i = "Write {.code NA} for a missing value, and 0 for one under the detection limit.",
      i = "Test a variable of classes with {.fn taxon_tests}."
    ))
  }
  values <- as.double(unlist(lapply(frame, as_numbers), use.names = FALSE))
  matrix(values, nrow(frame), dimnames = list(ids, names(frame)))
}

#' Match the rows of the features to the samples of a design, by name if both have names
#'
#' @param values A numeric matrix, samples by features.
#' @inheritParams read_features
#' @return A list: the design's `rows` that have features, their `index` in `values`, and `notes`.
#' @noRd
match_feature_samples <- function(values, design) {
  samples <- rownames(design$counts)
  ids <- rownames(values)
  has_default_names <- identical(samples, paste0("sample_", design$rows)) && !any(samples %in% ids)
  if (is.null(ids) || has_default_names) {
    if (nrow(values) != design$n_input) {
      stop_zipgm("length", c(
        "{.arg features} has {nrow(values)} row{?s}, but the table has {design$n_input} samples.",
        i = "Give both tables the samples' names, so that they can be matched."
      ))
    }
    note <- "Features were matched to samples by position, since there were no names to match."
    return(list(rows = seq_along(samples), index = design$rows, notes = note))
  }
  is_matched <- !is.na(match_labels(samples, ids))
  unmatched <- samples[!is_matched]
  # Names that were altered on import are an error, and not samples without measurements.
  if (sum(is_matched) < 3 || !is.null(describe_renaming(unmatched, setdiff(ids, samples)))) {
    is_matched[] <- TRUE
  }
  index <- match_samples(samples[is_matched], ids, "features")
  note <- if (length(unmatched) > 0) {
    paste0("Excluded samples that are not in `features`: ", format_items(unmatched), ".")
  }
  if (!is.null(note)) {
    warn_zipgm("unmatched", "{note}", samples = unmatched)
  }
  list(rows = which(is_matched), index = index, notes = note)
}

#' Compute the features' ranks within cohorts, as residuals on the adjustment basis
#'
#' Each feature is regressed on its observed samples and is 0 in the others. Its score is then that
#' of the complete cases, and it is orthogonal to the basis of all samples.
#'
#' @inheritParams match_feature_samples
#' @param basis A matrix from `build_comparison_basis()`.
#' @inheritParams rank_entries
#' @noRd
compute_feature_directions <- function(values, basis, cohort, threads) {
  is_missing <- is.na(values)
  # `rank_entries()` skips zeros, which are to stand for the missing values alone.
  values[values == 0] <- .Machine$double.xmin
  values[is_missing] <- 0
  values <- pmin(pmax(values, -size_limits$value), size_limits$value)
  scores <- rank_entries(as_sparse_matrix(values), cohort = cohort, threads = threads)
  scores <- unname(as.matrix(scores))
  directions <- residualise_columns(scores, basis)
  for (k in which(colSums(is_missing) > 0)) {
    rows <- which(!is_missing[, k])
    observed_basis <- build_orthonormal_basis(basis[rows, , drop = FALSE])
    directions[, k] <- 0
    directions[rows, k] <- residualise_columns(scores[rows, k, drop = FALSE], observed_basis)
  }
  directions
}

#' Find why each feature cannot be tested, or `NA` where it can
#'
#' A feature needs as many values that differ from its most frequent one as a taxon needs presences.
#'
#' @inheritParams match_feature_samples
#' @noRd
find_untestable_features <- function(values) {
  min_count <- get_min_nonzero_count(nrow(values))
  counts <- vapply(seq_len(ncol(values)), function(k) {
    observed <- values[!is.na(values[, k]), k]
    length(observed) - max(tabulate(match(observed, observed)))
  }, 1)
  reason <- ifelse(counts < min_count, paste("varying in under", min_count, "samples"), NA)
  replace(as.character(reason), counts == 0, "constant or missing")
}

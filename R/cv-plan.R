#' The training and held-out samples of cross-validation
#'
#' @inheritParams make_folds
#' @return A list: `final` (the design to fit in the end), `training` and `held_out` (lists of
#'   designs), each sample's `fold`, and the `fold_names` if the folds have names.
#' @noRd
build_fold_plan <- function(design, folds) {
  assignment <- assign_design_folds(design, folds)
  fold <- assignment$fold
  splits <- lapply(seq_len(max(fold)), function(k) split_design(design, fold == k))
  get_subsets <- function(name) lapply(splits, `[[`, name)
  c(
    list(final = design, training = get_subsets("training"), held_out = get_subsets("held_out")),
    assignment
  )
}

#' Assign each sample to a fold: a user-supplied one, its cohort, or a random one
#'
#' @inheritParams make_folds
#' @param folds `NULL` to leave out each cohort in turn, or else to draw `default_fold_count`; or
#'   the number of folds, which do not split cohorts.
#' @return A list: each sample's `fold`, the `fold_names`, and whether the folds are `by_cohort`.
#' @noRd
assign_design_folds <- function(design, folds) {
  by_cohort <- FALSE
  if (is.null(design$folds) && can_leave_out_cohorts(design)) {
    check_number(folds, min = 2, integer = TRUE, null = TRUE)
    by_cohort <- !isTRUE(folds < length(unique(design$cohort)))
    design[[if (by_cohort) "folds" else "groups"]] <- design$cohort
  }
  list(
    fold = make_folds(design, folds %||% default_fold_count), by_cohort = by_cohort,
    fold_names = if (!is.null(design$folds)) levels(factor(design$folds))
  )
}

#' Whether each cohort can be predicted from the others, with no group on both sides
#'
#' @inheritParams make_folds
#' @noRd
can_leave_out_cohorts <- function(design) {
  length(find_informative_cohorts(design)) > 1 &&
    !varies_within(design$cohort, get_unit_indices(design))
}

default_fold_count <- 5

#' The plan of a single validation set (section 6.3); see `build_fold_plan()`
#'
#' @param design A list from `read_design()`.
#' @inheritParams cv_zipgm
#' @noRd
build_validation_plan <- function(design, validation, pool) {
  if (is.null(dim(validation)) && (is.logical(validation) || is.numeric(validation))) {
    is_held_out <- design$rows %in% resolve_validation_index(validation, design$n_input)
  } else {
    sample_count <- nrow(design$counts)
    design <- append_samples(design, read_validation(design, validation))
    is_held_out <- seq_len(nrow(design$counts)) > sample_count
  }
  if (sum(!is_held_out) < 3 || !any(is_held_out)) {
    stop_zipgm(
      "folds",
      "{.arg validation} leaves {sum(!is_held_out)} sample{?s} to train on and
       {sum(is_held_out)} to tune on."
    )
  }
  if (any(design$groups[is_held_out] %in% design$groups[!is_held_out])) {
    stop_zipgm(
      "folds",
      "Some {.arg groups} have samples both in training and in {.arg validation}."
    )
  }
  split <- split_design(design, is_held_out)
  training <- split$training
  # The validation samples were never the final fit's input unless they are pooled.
  training_only <- utils::modifyList(
    training, list(n_input = sum(!is_held_out), empty_samples = character())
  )
  list(
    final = if (pool) design else training_only,
    training = list(training),
    held_out = list(split$held_out),
    pooled = pool
  )
}

#' The positions that an index of validation samples stands for
#'
#' @param index A logical or numeric vector.
#' @param n The number of samples.
#' @noRd
resolve_validation_index <- function(index, n) {
  is_valid <- if (is.logical(index)) {
    length(index) == n && !anyNA(index)
  } else {
    all(index %in% seq_len(n))
  }
  if (!is_valid) {
    stop_zipgm(
      "argument",
      "An index in {.arg validation} must be {n} flags, or positions from 1 to {n}."
    )
  }
  if (is.logical(index)) which(index) else index
}

#' Read a validation table as new data
#'
#' @inheritParams build_validation_plan
#' @noRd
read_validation <- function(design, validation) {
  if (is.object(validation) || !is.list(validation)) {
    validation <- list(x = validation)
  }
  if (is.null(names(validation))) {
    names(validation) <- c("x", "y")[seq_along(validation)]
  }
  fields <- c("x", "y", "covariates", "depth", "samples")
  if (!all(names(validation) %in% fields) || is.null(validation[["x"]])) {
    stop_zipgm(
      "argument",
      "A {.arg validation} list has a table {.field x}, and may have {.field {fields[-1]}}."
    )
  }
  has_depths <- design$template$depth$source == "stated"
  check_used(
    "validation$depth" = !has_depths && !is.null(validation[["depth"]]),
    .because = "The training samples were given no `depth` that varies"
  )
  new <- read_new_design(
    design$template,
    validation[["x"]],
    validation[["covariates"]],
    validation[["depth"]],
    validation[["samples"]],
    y = validation[["y"]] %||% design$outcome_name
  )
  if (any(new$empty)) {
    empty <- rownames(new$counts)[new$empty]
    warn_zipgm(
      "empty_samples",
      "Excluded validation samples with no reads: {format_items(empty)}.",
      samples = empty
    )
  }
  new <- subset_design(new, which(!new$empty))
  new["log_depth"] <- list(if (has_depths) {
    replace(new$log_depth, is.na(new$log_depth), design$template$depth$mean_log_depth)
  } else if (!is.null(design$log_depth)) {
    new$log_depth %||% log(sum_rows(new$counts))
  })
  new
}

#' A design with new samples appended; each is a separate group, and all are one new cohort
#'
#' @inheritParams build_validation_plan
#' @param new A list from `read_new_design()`.
#' @noRd
append_samples <- function(design, new) {
  added <- seq_len(nrow(new$counts))
  design$counts <- rbind(design$counts, new$counts)
  design$inputs <- NULL
  if (has_abundances(design)) {
    design$measurement <- read_measurement(design$counts)
  }
  design$covariates <- rbind(design$covariates, new$covariates)
  design[c("y", "log_depth", "rows", "groups")] <- list(
    c(design$y, new$y),
    c(design$log_depth, new$log_depth),
    c(design$rows, design$n_input + added),
    if (!is.null(design$groups)) c(design$groups, max(design$groups) + added)
  )
  design$inner_groups <- lapply(design$inner_groups, function(unit) c(unit, max(unit) + added))
  if (!is.null(design$cohort)) {
    name <- utils::tail(make.unique(c(levels(design$cohort), "validation")), 1)
    design$cohort <- c(design$cohort, factor(rep(name, length(added))))
  }
  if (!is.null(design$is_measured) || !is.null(new$is_measured)) {
    get_measured <- function(subset) subset$is_measured %||% matrix(TRUE, 1, ncol(new$counts))
    design$source <- c(
      design$source %||% rep(1L, nrow(design$counts) - length(added)),
      nrow(get_measured(design)) + new$source %||% rep(1L, length(added))
    )
    design$is_measured <- rbind(get_measured(design), get_measured(new))
  }
  design$n_input <- design$n_input + length(added)
  design
}

#' Read the study's design: the table, and everything that is known of its samples
#'
#' Every method starts from this one object.
#'
#' @inheritParams microbiome_data
#' @param y,groups,cohort `NULL`, a column's name, or a value for each sample.
#' @param covariates `NULL`, a one-sided formula, column names, or a vector, matrix or data frame.
#' @param depth `"adjust"`, `"ignore"`, library sizes or their column; `NULL` follows `scale`.
#' @param scale A string: the type of values. `"reads"` are counts or proportions, `"counts"` must
#'   be integers, and `"values"` are any numbers, of which a row of zeros is data too.
#' @param baseline `NULL`, or the class that effects are measured from.
#' @param folds As `groups`; a single number is ignored.
#' @param load As `groups`: each sample's measured load.
#' @param takes_terms A flag: whether `y` may be a formula, which is read into `terms`.
#' @param tree `FALSE` to read no tree, or as for `microbiome_data()`.
#' @param drop_empty A flag: exclude the samples with no reads.
#' @param na.action As for `zipgm()`. The samples that it excludes are the design's `omitted_rows`.
#' @return A plain list. `counts`, `y`, `covariates`, `groups`, `cohort`, `folds` and `log_depth`
#'   cover the samples in use, whose indices among the `n_input` supplied are `rows`. `adjust_depth`
#'   says whether depth is to be allowed for. `template` has what `read_new_design()` needs.
#'   A table joined from cohorts also gives its `source` and `is_measured`.
#' @noRd
read_design <- function(x, y = NULL, covariates = NULL, groups = NULL, depth = NULL,
                        scale = "reads", samples = NULL, taxonomy = NULL, rank = NULL,
                        taxa_are_rows = NULL, baseline = NULL, cohort = NULL, folds = NULL,
                        drop_empty = scale != "values", load = NULL, takes_terms = FALSE,
                        tree = FALSE, na.action = NULL) {
  omits_incomplete <- read_na_action(na.action)
  if (inherits(x, "zipgm_shared_design")) {
    return(x$design)
  }
  terms <- if (takes_terms && inherits(y, "formula")) y
  y <- if (is.null(terms)) y
  hints <- list(values = list(y = y, covariates = covariates, groups = groups, depth = depth))
  data <- read_table(x, samples, taxonomy, taxa_are_rows, scale, hints, function(data) {
    aggregate_to_rank(if (scale == "values") data else check_untransformed(data), rank)
  }, tree)
  empty <- drop_empty & is_empty_sample(data$counts)
  empty_samples <- rownames(data$counts)[empty]
  folds <- if (!rlang::is_bare_numeric(folds, 1)) folds
  nonempty <- select_nonempty_rows(empty, empty_samples)
  retained <- nonempty["rows"]
  if (omits_incomplete) {
    arguments <- mget(c("y", "terms", "covariates", "groups", "cohort", "depth", "folds", "load"))
    retained <- omit_incomplete_rows(data, retained$rows, arguments)
  }
  rows <- retained$rows
  sample_names <- rownames(data$counts)[rows]
  read_argument <- function(reader, value, arg, ...) {
    if (!is.null(value)) reader(resolve_sample_values(data, value, arg)[rows], sample_names, ...)
  }
  check_used(baseline = is.null(y) & !is.null(baseline), .because = "There is no outcome `y`")
  outcome <- read_argument(read_outcome, y, "y", baseline)
  terms <- if (!is.null(terms)) read_tested(data, terms, rows)
  design <- add_source_cohorts(list(
    source = data$source[rows], is_measured = data$is_measured, y = outcome$y,
    terms = terms[names(terms) != "columns"], cohort = read_argument(read_cohorts, cohort, "cohort")
  ))
  covariates <- read_covariates(
    data, covariates, rows, terms$columns %||% build_outcome_columns(outcome$y), design$cohort
  )
  counts <- select_rows(data$counts, rows)
  depth <- read_depth(data, depth, rows, counts, if (drop_empty) scale else "values")
  design <- c(design, retained[names(retained) != "notes"], list(
    counts = counts, n_input = length(empty), empty_samples = empty_samples,
    outcome_name = if (rlang::is_string(y)) y else if (!is.null(y)) "outcome",
    load = read_argument(read_positive_numbers, load, "load", "load"),
    covariates = covariates$matrix, inputs = covariates$inputs,
    folds = read_argument(read_labels, folds, "folds", "`folds`"),
    measurement = depth$measurement, log_depth = depth$log_depth, adjust_depth = depth$adjust,
    taxonomy = data$taxonomy, tree = data$tree,
    notes = c(data$notes, nonempty$notes, depth$notes, retained$notes, covariates$notes),
    template = c(outcome$template, list(
      taxa = colnames(counts), named = data$named[["taxa"]], rank = data$rank,
      members = data$members, lineages = if (!is.null(data$rank)) build_lineage_keys(data$taxonomy),
      allow_negative = scale == "values", requires_integers = scale == "counts",
      drop_empty = drop_empty,
      refuses_pseudocount = drop_empty && scale == "reads",
      joined = !is.null(data$is_measured), covariates = covariates$template, depth = depth$template
    ))
  ))
  if (!is.null(groups)) {
    columns <- lapply(resolve_group_columns(data, groups), `[`, rows)
    design <- c(design, read_groups(columns, sample_names, outcome$y))
  }
  check_subjects_by_table(design, groups)
  check_replicated(design$y, design)
  design
}

#' Take the tables of a joined table as its cohorts, unless they are what is compared
#'
#' @param design A list from `read_design()`.
#' @noRd
add_source_cohorts <- function(design) {
  source <- design$source
  if (is.null(design$cohort) && length(unique(source)) > 1) {
    varies_in_tables <- function(y) is.null(y) || varies_within(as.matrix(y)[, 1], source)
    if (all(vapply(get_tested_variables(design), varies_in_tables, TRUE))) {
      design$cohort <- droplevels(
        factor(source, seq_len(nrow(design$is_measured)), rownames(design$is_measured))
      )
    }
  }
  design
}

#' Wrap a design, so that several exported functions can take it as `x` without reading it again
#'
#' @param design A list from `read_design()`. It overrides the arguments that describe the data.
#' @noRd
share_design <- function(design) {
  structure(list(design = design), class = "zipgm_shared_design")
}

#' Get the design of a fit, for a function that takes either a fit or a table
#'
#' @param fit A `zipgm` object.
#' @param supplied A named list of the arguments that describe a table; none may be set.
#' @noRd
get_fitted_design <- function(fit, supplied) {
  supplied$na.action <- if (read_na_action(supplied$na.action)) TRUE
  supplied <- names(Filter(Negate(is.null), supplied))
  if (length(supplied) > 0) {
    stop_zipgm("argument", c(
      "A fit has read its data already, so {.arg {supplied}} cannot be changed.",
      i = "Pass the table itself as {.arg x}."
    ))
  }
  migrate_format(fit)$design
}

#' Get the `scale` of `read_design()` for a transform
#'
#' @param transform A string.
#' @noRd
get_transform_scale <- function(transform) {
  if (identical(transform, "none")) "values" else "reads"
}

#' Test whether a design's table has counts or relative abundances, and not other values
#'
#' @param design A list from `read_design()`.
#' @noRd
has_abundances <- function(design) {
  design$measurement$type != "values"
}

#' Test which samples have only zeros
#'
#' @param counts A `dgCMatrix` without stored zeros.
#' @noRd
is_empty_sample <- function(counts) {
  count_present_taxa(counts) == 0
}

#' Select the samples that are not empty, with a warning about the others
#'
#' @param empty A logical vector.
#' @param empty_samples A character vector: the empty samples' names.
#' @return A list: the `rows`, and any `notes`.
#' @noRd
select_nonempty_rows <- function(empty, empty_samples) {
  if (sum(!empty) < 3) {
    stop_zipgm("table", c(
      "At least 3 samples are needed, but the table has {sum(!empty)}.",
      i = if (any(empty)) "That is without those that have no reads: {format_items(empty_samples)}."
    ))
  }
  notes <- NULL
  if (any(empty)) {
    notes <- paste0("Excluded samples with no reads: ", format_items(empty_samples), ".")
    warn_zipgm("empty_samples", "{notes}", samples = empty_samples)
  }
  list(rows = which(!empty), notes = notes)
}

#' Read new samples as the training samples were read
#'
#' @param template A design's `template`.
#' @param newdata A table as for `microbiome_data()`, or one sample as a numeric vector.
#' @param missing_taxa A string: whether training taxa that `newdata` lacks are refused or zero.
#' @inheritParams read_design
#' @return A list: `counts` (the training taxa, every sample), `empty` (flags), `covariates`,
#'   `log_depth`, `y` and the `data` read; and `source` and `is_measured` if taxa may be unmeasured.
#' @noRd
read_new_design <- function(template, newdata, covariates = NULL, depth = NULL, samples = NULL,
                           missing_taxa = c("error", "zero"), y = NULL) {
  missing_taxa <- check_choice(missing_taxa, c("error", "zero"))
  if (is.numeric(newdata) && length(dim(newdata)) < 2) {
    newdata <- matrix(newdata, 1, dimnames = list(NULL, names(newdata)))
  }
  hints <- list(
    values = list(y = y, covariates = covariates, depth = depth),
    training_taxa = c(template$taxa, names(template$members))
  )
  scale <- if (template$requires_integers) "counts" else "reads"
  scale <- if (template$allow_negative) "values" else scale
  data <- read_table(newdata, samples, NULL, NULL, scale, hints, function(data) {
    if (isTRUE(template$refuses_pseudocount)) {
      check_no_pseudocount(data$counts)
    }
    align_training_taxa(template, data, missing_taxa)
  })
  if (!is.null(y)) {
    y <- read_new_outcome(template, resolve_sample_values(data, y, "y"), rownames(data$counts))
  }
  list(
    counts = data$counts, empty = template$drop_empty & is_empty_sample(data$counts),
    source = data$source, is_measured = data$is_measured,
    covariates = read_new_covariates(template$covariates, data, covariates),
    log_depth = read_new_depth(template$depth, data, depth, unname(Matrix::rowSums(data$counts))),
    y = y, data = data
  )
}

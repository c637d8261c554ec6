# Each field that format 3 renamed, under a sibling field that identifies the lists that have it.
format_2_renames <- list(
  source = c(listed = "is_measured", typical = "mean_log_depth"),
  drop_empty = c(whole_counts = "requires_integers"),
  variables = c(kept = "columns"),
  expression = c(learned = "fitted"),
  has_presence = c(kept = "columns"),
  adjusters = c(adjusters = "model_covariates"),
  n_edges = c(ends = "endpoints"),
  n_basis = c(slopes = "coefficients", parts = "n_components"),
  own_map = c(own_map = "user_whitening"),
  intercept = c(slopes = "coefficients", covariate_slopes = "covariate_coefficients")
)

#' Apply `format_2_renames` at every depth of a result, and to its `design` attribute
#'
#' @param x A result, or any of its fields.
#' @noRd
rename_format_2_fields <- function(x) {
  if (is.list(x) && !is.data.frame(x)) {
    x <- `attributes<-`(lapply(unclass(x), rename_format_2_fields), attributes(x))
    for (renames in format_2_renames[names(format_2_renames) %in% names(x)]) {
      is_renamed <- names(x) %in% names(renames)
      names(x)[is_renamed] <- renames[names(x)[is_renamed]]
    }
  }
  if (!is.null(attr(x, "design"))) {
    attr(x, "design") <- rename_format_2_fields(attr(x, "design"))
  }
  x
}

#' A fit of format 2, with its measurement type and the table that it was fitted to
#'
#' @param fit A `zipgm` object.
#' @noRd
migrate_fit_from_format_2 <- function(fit) {
  design <- fit$design
  fit$design$measurement <-
    if (design$template$drop_empty) read_measurement(design$counts) else list(type = "values")
  if (fit$settings$average && isTRUE(design$template$depth$by_thinning) && design$adjust_depth) {
    fit$design$fitted_table <- thin_as_format_2(design)
  }
  scale <- fit$reducer$depth_scale
  if (!is.null(scale)) {
    # Format 2 thinned every table: values that were no reads counted in units of the smallest.
    fit$reducer$depth_scale <- list(
      type = if (scale$in_reads) "counts" else "relative", is_exact = scale$in_reads, min_count = 1,
      is_supplied = scale$stated, uses_supplied = scale$stated, constant = scale$constant,
      median_total = scale$share_total
    )
    fit$reducer$depth_grid <- stats::setNames(fit$reducer$ladder, c("log_depths", "losses"))
    fit$reducer$ladder <- NULL
  }
  fit
}

#' The `counts` and `log_depth` that an ensemble of format 2 was fitted to
#'
#' Its edges are solved on demand from that table, which was thinned to equal mean log depths.
#'
#' @param design A list: the fit's design.
#' @noRd
thin_as_format_2 <- function(design) {
  depth <- design$template$depth
  reads <- design$counts
  if (!depth$whole) {
    units <- find_read_units(reads, requires_all = TRUE)
    reads@x <- reads@x / units$smallest[reads@i + 1L]
    if (depth$in_reads) {
      reads@x <- round(reads@x * units$count[reads@i + 1L])
    }
  }
  is_supplied <- depth$source == "stated"
  log_depth <- if (is_supplied) design$log_depth else compute_log_totals(reads)
  directions <- build_outcome_directions(design$y)
  tested <- 1 + ncol(design$covariates) + seq_len(ncol(directions))
  rate <- numeric(nrow(reads))
  for (rows in split(seq_along(rate), design$cohort %||% 1, drop = TRUE)) {
    x <- cbind(1, design$covariates, directions)[rows, , drop = FALSE]
    coefficients <- qr.coef(qr(x), log_depth[rows])[tested]
    trend <- drop(x[, tested, drop = FALSE] %*% replace(coefficients, is.na(coefficients), 0))
    rate[rows] <- exp(signif(min(trend) - trend, 10))
  }
  model <- new_depth_model(reads, list(type = "counts", min_count = 0))
  model$reads@x <- pmax(round(reads@x), 1)
  reads@x <- reduce_depth(model, rate)@x * (reads@x / model$reads@x)
  log_depth <- if (is_supplied) log_depth + log(rate) else compute_log_totals(reads)
  if (!depth$whole) {
    unit <- unname(Matrix::rowSums(design$counts) / Matrix::rowSums(reads))
    reads@x <- reads@x * unit[reads@i + 1L]
  }
  list(counts = Matrix::drop0(reads), log_depth = if (varies_in_depth(log_depth)) log_depth)
}

#' Tests of format 2, with the `baseline` that they implied and no `effect_size`
#'
#' @param tests A `zipgm_tests` object.
#' @noRd
migrate_tests_from_format_2 <- function(tests) {
  design <- attr(tests, "design")
  variables <- get_tested_variables(design)
  first_levels <- vapply(
    variables, function(y) if (is.factor(y)) levels(y)[1] else NA_character_, ""
  )
  level <- tests[["level"]] %||% rep(NA_character_, nrow(tests))
  # A contrast's term is "LEVEL against BASELINE", after its variable's name if there are several.
  term <- sub("^.*?: (?=.* against )", "", tests$term, perl = TRUE)
  prefix <- paste(level, "against ")
  baseline <- ifelse(
    startsWith(term, prefix), substring(term, nchar(prefix) + 1),
    first_levels[match(tests$term, get_tested_names(design))]
  )
  tests$level <- level
  tests$baseline <- replace(as.character(baseline), is.na(level), NA)
  for (name in c("effect_size", "effect_size_low", "effect_size_high")) {
    tests[[name]] <- rep(NA_real_, nrow(tests))
  }
  tests
}

#' Subset a result that is a data frame; it remains one while it has the required columns
#'
#' @param x A data frame with further attributes.
#' @param ... The indices.
#' @param required A character vector.
#' @rawNamespace S3method("[", zipgm_associations, subset_result)
#' @rawNamespace S3method("[", zipgm_diversity, subset_result)
#' @rawNamespace S3method("[", zipgm_trajectories, subset_result)
#' @noRd
subset_result <- function(x, ..., required = names(x)) {
  subset <- strip_attributes(x)[...]
  if (is.data.frame(subset) && all(required %in% names(subset))) {
    table_attributes <- attributes(subset)[c("names", "row.names")]
    attributes(subset) <- utils::modifyList(attributes(x), table_attributes)
  }
  subset
}

#' Print a subset of a result's rows as a plain table, and refuse further arguments for a result
#'
#' A subset is not the family of tests that a result's sentences would describe.
#'
#' @inheritParams subset_result
#' @return A flag: whether `x` is a subset.
#' @noRd
print_if_subset <- function(x, ...) {
  is_subset <- nrow(x) != (attr(x, "rows") %||% nrow(x))
  if (is_subset) print(strip_attributes(x), ...) else check_no_dots(...)
  is_subset
}

#' Collect what each source implies about whether taxa are rows
#'
#' Names take precedence: the table's labels are used only if no container or name decides.
#'
#' @param table A list from `unpack_table()`.
#' @param samples,taxonomy Plain data frames, or `NULL`.
#' @inheritParams read_single_table
#' @return A logical vector, named by source.
#' @noRd
collect_orientation_evidence <- function(table, samples, taxonomy, settings) {
  # A test that is true of exactly one margin is evidence, and its value is that of the rows.
  as_evidence <- function(is_match) if (sum(is_match) == 1) is_match[1] else NA
  test_labels <- function(test) as_evidence(vapply(table$values@Dimnames, test, NA))
  test_size <- function(size) as_evidence(table$values@Dim == size & size > 0)
  test_names <- function(ids) {
    test_labels(function(labels) {
      length(ids) > 0 && sum(labels %in% ids) > min(length(labels), length(ids)) / 2
    })
  }
  values <- list(samples = samples %||% settings$pooled_samples)
  values <- c(Filter(function(value) {
    NROW(value) > 1 && !is.language(value) && !is_column_reference(value, values$samples)
  }, settings$values), Filter(Negate(is.null), values))
  by_name <- !vapply(names(values), function(arg) {
    test_names(unlist(list_sample_ids(values[[arg]], arg)))
  }, NA)
  # Named values, and those for all cohorts, may cover more samples than the table has.
  sizes <- vapply(values, NROW, 1)[is.na(by_name) & !isTRUE(settings$is_cohort)]
  taxon_ids <- get_explicit_row_names(taxonomy)
  direct <- c(
    "the container" = table$container_flag, "`taxa_are_rows`" = settings$taxa_are_rows,
    stats::setNames(by_name, sprintf("the names in `%s`", names(by_name))),
    "the names in `taxonomy`" = test_names(taxon_ids),
    "the names in the training taxa" = test_names(settings$training_taxa)
  )
  by_size <- !vapply(sizes, test_size, NA)
  evidence <- c(direct, stats::setNames(by_size, sprintf("the length of `%s`", names(sizes))))
  if (all(is.na(direct))) {
    is_taxa <- function(x) isTRUE(mean(has_role(utils::head(x, 50), "feature_name", "^")) > 0.5)
    by_label <- c(test_labels(is_taxa), table$header_flag)
    evidence <- c(
      evidence,
      "the number of taxa" = test_size(length(settings$training_taxa)),
      "the length of `taxonomy`" = test_size(if (is.null(taxon_ids)) NROW(taxonomy) else 0),
      "the table's labels" = by_label[!is.na(by_label)][1]
    )
  }
  evidence[!is.na(evidence)]
}

#' Decide whether taxa are rows, or return `NA` without evidence; a conflict is an error
#'
#' @param evidence A logical vector, named by source.
#' @param table An object with the table's dimensions.
#' @noRd
resolve_orientation <- function(evidence, table) {
  if (any(evidence) && !all(evidence)) {
    stop_zipgm("orientation", c(
      "The table has {nrow(table)} row{?s} and {ncol(table)} column{?s}, and conflicting evidence of
       its orientation.",
      x = "According to {names(which(evidence))}, the samples are the columns.",
      x = "According to {names(which(!evidence))}, the samples are the rows.",
      i = "Check that the arguments belong to this table, and check any {.arg taxa_are_rows}."
    ))
  }
  unname(c(evidence, NA)[1])
}

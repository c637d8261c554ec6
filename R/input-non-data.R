# Rows and columns of numbers that are neither a sample nor a feature.

#' Drop numeric annotation, labelled summaries, and all measures of a sample but one
#'
#' @param table A list from `unpack_table()`, which is returned.
#' @noRd
drop_non_data <- function(table) {
  labels <- colnames(table$values)
  # Most labels of a large table are numbered, which is quicker to test than their role.
  is_annotation <- !grepl("[0-9]", labels, perl = TRUE)
  is_annotation[is_annotation] <- has_role(labels[is_annotation], c("taxon_id", "annotation"))
  has_feature_rows <- any(table$header_flag, is_annotation, has_role(table$id_name, "feature"))
  if (has_feature_rows || any(has_role(table$id_name, "sample_id"))) {
    table$header_flag <- has_feature_rows
  }
  if (has_feature_rows) {
    # A measure without a sample's name, beside the samples, describes the features.
    is_measure <- has_role(labels, "measure") & !has_role_word(labels, "summary")
    is_annotation <- is_annotation | has_role(labels, "property") |
      is_measure & mean(is_measure[!is_annotation]) <= 0.5 & sum(!is_annotation) > 1
  }
  table <- drop_margin_entries(table, 2, is_annotation, "Excluded %s, which is not a sample.")
  for (margin in 1:2) {
    table <- select_sample_measure(table, margin)
    is_summary <- find_labelled_summaries(table$values, margin)
    table <- drop_margin_entries(table, margin, is_summary, "Excluded the summaries in %s.")
  }
  table
}

#' @param margin 1 for rows, 2 for columns.
#' @param is_dropped A logical vector along that margin.
#' @param note A string, in which `%s` stands for the labels.
#' @rdname drop_non_data
#' @noRd
drop_margin_entries <- function(table, margin, is_dropped, note) {
  if (any(is_dropped)) {
    labels <- dimnames(table$values)[[margin]][is_dropped]
    table$notes <- c(table$notes, sprintf(note, format_items(labels, 3)))
    rows <- if (margin == 1) !is_dropped else TRUE
    table$values <- table$values[rows, if (margin == 2) !is_dropped else TRUE, drop = FALSE]
    table$tips <- table$tips[rows]
    fields <- intersect(c("annotation", "samples")[table$is_frame], names(Filter(length, table)))
    table[fields] <- lapply(table[fields], subset_frame, rows)
  }
  table
}

#' Keep the preferred measure of each sample, as of `S1_num` and `S1_frac`, or `reads` and `percent`
#'
#' @inheritParams drop_margin_entries
#' @noRd
select_sample_measure <- function(table, margin) {
  labels <- dimnames(table$values)[[margin]]
  if (sum(has_role(utils::head(labels, 10), "measure", "(^|[ _.])", "([ _.]|\\W*$)")) < 2) {
    return(table)
  }
  # The measure is the entire label, or else its longest suffix, or else its prefix.
  pattern <- sprintf(
    "(?i)^(?|()\\W*(%1$s)[\\W_]*|(.+?)[ _.](%1$s)[\\W_]*|(?=(?:%1$s)[ _.](.+))(%1$s)[ _.].+)$",
    gsub("\\((?![?])", "(?:", paste(role_patterns$measure, collapse = "|"), perl = TRUE)
  )
  is_measure <- grepl(pattern, labels, perl = TRUE)
  samples <- sub(pattern, "\\1", labels, perl = TRUE)
  measures <- sub(pattern, "\\2", labels, perl = TRUE)
  # Labels that only end alike are samples' names, except that CoverM uses a space.
  is_coverm <- margin == 2 && isTRUE(table$header_flag) &&
    all(startsWith(labels, paste0(samples, " ")))
  if (mean(is_measure) <= 0.5 || !anyDuplicated(samples[is_measure]) && !is_coverm) {
    return(table)
  }
  candidates <- paste0("(?i)^(", role_patterns$measure, ")$")
  is_best <- function(candidate) is_measure & grepl(candidate, measures, perl = TRUE)
  is_retained <- is_best(Find(function(candidate) any(is_best(candidate)), candidates))
  is_single <- identical(samples[is_retained], "")
  unmatched <- labels[!samples %in% samples[is_retained] & !is_single]
  if (length(unmatched) > 0) {
    stop_zipgm("text", c(
      "The samples have several measures each, except for {format_items(unmatched)}.",
      i = "Keep only one measure of each sample, such as {format_items(labels[is_retained][1])}."
    ), columns = unmatched)
  }
  table <- drop_margin_entries(table, margin, !is_retained, "Excluded the other measures: %s.")
  samples <- if (is_single) labels[is_retained] else samples[is_retained]
  example <- quote_names(c(labels[is_retained][1], samples[1]))
  table$notes <- c(table$notes, sprintf("Read %s as the sample %s.", example[1], example[2]))
  table$values@Dimnames[[margin]] <- samples
  table$header_flag <- table$header_flag %||% (margin == 2)
  table
}

#' Find the rows or columns that are labelled as a summary, and equal a statistic of the others
#'
#' Any other total or mean is an error, since it may be a library size or a group's mean.
#'
#' @param values A `dgCMatrix`.
#' @inheritParams drop_margin_entries
#' @noRd
find_labelled_summaries <- function(values, margin) {
  labels <- dimnames(values)[[margin]]
  rows <- which(nchar(labels, "bytes") < 40)
  rows <- rows[has_role(labels[rows], "summary", "", "") | has_role(labels[rows], "descriptive")]
  if (length(rows) == 0) {
    return(FALSE)
  }
  sums <- (if (margin == 2) Matrix::colSums else Matrix::rowSums)(values, na.rm = TRUE)
  words <- replace(character(length(labels)), rows, labels[rows])
  # "Mean_control" is a summary, and so is "Total_control" if it is much larger than the rest.
  has_word <- has_role_word(words, "summary")
  is_total <- has_word & grepl("(?i)total|sum", words, perl = TRUE)
  has_word[is_total] <- all(sums[is_total] > 2 * stats::median(sums))
  is_summary <- has_word & mean(has_word) < 0.5 |
    has_role(words, "summary", "^X?\\W*(grand|sub|row|col|column)?.?", ".?(reads|counts?)?\\W*$")
  rows <- which(is_summary | has_role(words, "descriptive"))
  if (length(rows) == 0) {
    return(FALSE)
  }
  values <- if (margin == 2) Matrix::t(values) else values
  # The 100 largest profiles bound the cost. One of them may be blank where two totals meet.
  values <- values[, utils::head(order(-Matrix::colSums(values)), 100), drop = FALSE]
  statistics <- apply(as.matrix(values[-rows, , drop = FALSE]), 2, function(x) {
    c(sum(x), mean(x), stats::quantile(x, 0:2 / 2, TRUE), stats::sd(x), stats::var(x), sum(x > 0))
  })
  is_verified <- seq_along(labels) %in% Filter(function(row) {
    errors <- abs(t(statistics) - values[row, ])
    tolerance <- 0.01 * sum(abs(values[row, ]), na.rm = TRUE)
    any(colSums(errors, na.rm = TRUE) <= tolerance & colSums(!is.na(errors)) > 0)
  }, rows)
  unverified <- labels[is_summary & !is_verified]
  if (length(unverified) > 0) {
    stop_zipgm("totals", c(
      "The {c('row', 'column')[margin]} {format_items(unverified)} seems to summarise the others.",
      i = "Remove it, or rename it if it is data. True library sizes go in {.arg depth}."
    ))
  }
  is_verified
}

#' Signal an error for a sample or taxon that is computed from others, whatever its label
#'
#' A sum, a mean or a percentage of the total is proportional to the sum of the others, and a sample
#' in percentages is proportional to its counts. Three projections of each profile find the
#' candidates in one pass over the table.
#'
#' @param counts A non-negative `dgCMatrix`, samples by taxa.
#' @param margin 1 for samples, 2 for taxa.
#' @param summary A list from `summarise_margin()`.
#' @noRd
check_not_derived <- function(counts, margin, summary = summarise_margin(counts, margin)) {
  sums <- summary$sums
  normalise <- function(x) x / rep(x[1, ], each = 4)
  get_profile <- function(index) if (margin == 1) counts[index, ] else counts[, index]
  labels <- counts@Dimnames[[margin]]
  distance <- colSums(abs(normalise(sums) - normalise(rowSums(sums) - sums)))
  threshold <- min(mean(distance, na.rm = TRUE) / 20 - 1e-12, 0.01)
  candidates <- which(distance < threshold & sum(summary$totals > 0) > 4)
  for (index in utils::head(candidates[order(distance[candidates])], 3)) {
    profile <- get_profile(index)
    others <- summarise_margin(counts, 3 - margin)$totals - profile
    # In a table with equal sample totals, every constant taxon is proportional to the others.
    is_informative <- length(unique(profile)) > 1 || all(abs(profile - others) < 1e-3 * others)
    if (is_informative && is_proportional(profile, others, length(labels))) {
      stop_zipgm("totals", c(
        "{format_items(labels[index])} is the sum or the mean of the other
         {c('samples', 'taxa')[margin]}, or proportional to it.",
        i = "Remove summaries from the table. If it is a clade, keep the taxa of one rank."
      ))
    }
  }
  if (margin == 1 && any(summary$is_fractional) && !all(summary$is_fractional)) {
    fractional <- which(summary$is_fractional)
    distance <- colSums(abs(normalise(sums) - sums[, fractional[1]] / sums[1, fractional[1]]))
    pair <- c(which.min(replace(distance, fractional, NA)), fractional[1])
    if (length(pair) == 2 && is_proportional(get_profile(pair[2]), get_profile(pair[1]), 0)) {
      stop_zipgm("totals", c(
        "{format_items(labels[pair])} are proportional, as a sample's counts and percentages are.",
        i = "Keep one measure of each sample, and no other numeric column."
      ))
    }
  }
}

#' Test whether a vector is proportional to another, up to its rounding
#'
#' @param values,reference Non-negative numeric vectors.
#' @param term_count The number of rounded terms in each element of `reference`.
#' @noRd
is_proportional <- function(values, reference, term_count) {
  ratio <- sum(values * reference) / sum(reference^2)
  expected <- ratio * reference
  unit <- 10^-(Find(function(digits) all(values == round(values, digits)), 0:8) %||% Inf)
  tolerance <- unit * (0.5 + expected / max(expected) + (unit < 1) * ratio * sqrt(term_count))
  # An agreement within rounding is evidence only in elements that are far above the rounding.
  error <- abs(values - expected)
  isTRUE(all(error <= 1e-9 * expected) && sum(values > 0) >= 3 ||
    all(error <= tolerance + 1e-5 * expected) && sum(expected > 20 * tolerance) >= 6)
}

#' Test which features contain a profiler's unassigned reads, or one stratum of them
#'
#' @param taxa A character vector.
#' @noRd
is_unassigned <- function(taxa) {
  has_role(taxa, "unassigned", suffix = "\\s*([|:].*|[.]g__.*|[.]unclassified)?$")
}

#' Test which labels among lineages are not lineages, such as `age`
#'
#' @param labels A character vector.
#' @param has_lineages A flag: the labels are known to include lineages, however few.
#' @noRd
is_non_taxon <- function(labels, has_lineages = FALSE) {
  is_other <- !grepl(";", labels, fixed = TRUE)
  is_other[is_other] <- !grepl("__.*[|.][a-z]__|^Bacteria[|]", labels[is_other], perl = TRUE)
  if (!any(is_other) || !has_lineages && (mean(is_other) >= 0.5 || length(parse_strata(labels)))) {
    return(logical(length(labels)))
  }
  others <- trimws(labels[is_other])
  pattern <- paste0(rank_prefix_pattern, "|", top_rank_pattern, "|^(others?|root|cellular org.*)$")
  is_taxon <- grepl(pattern, others, perl = TRUE) | is_unassigned(others) |
    has_role(others, "summary") | grepl("|", others, fixed = TRUE) |
    others %in% sub("[;|].*", "", labels[!is_other], perl = TRUE)
  replace(is_other, is_other, !is_taxon)
}

#' Signal an error for features that seem to be sample variables
#'
#' @param data A `microbiome_data` object.
#' @param is_strict A flag: reject every non-lineage. Otherwise only the names of common variables
#'   are rejected, since a matrix may contain a spike-in.
#' @noRd
check_no_sample_variables <- function(data, is_strict) {
  labels <- colnames(data)[is_non_taxon(colnames(data))]
  if (length(labels) > 0 && has_ranks(data$taxonomy)) {
    labels <- labels[rowSums(!is.na(data$taxonomy[labels, , drop = FALSE])) < 2]
  }
  labels <- labels[is_strict | has_role(labels, "sample_variable", suffix = "s?([^a-z]|$)")]
  if (length(labels) > 0) {
    stop_zipgm("text", c(
      "The taxa are lineages, but {format_items(labels, 20)} {cli::qty(labels)}{?is/are} not.",
      i = "Remove sample variables from the table, and give them in {.arg samples}.",
      i = "Give a real taxon, such as a spike-in, a prefix: {.val s__spike}."
    ), columns = labels)
  }
}

#' @export
print.microbiome_data <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  size <- dim(x)
  totals <- signif(range(Matrix::rowSums(x$counts)), 7)
  zero_percentage <- 100 * (1 - length(x$counts@x) / sum(as.double(count_measured_samples(x))))
  totals <- unique(vapply(totals, format_thousands, ""))
  totals <- if (length(totals) == 1) totals else paste("between", totals[1], "and", totals[2])
  write_lines(
    cli::pluralize("<microbiome_data> {size[1]} sample{?s} by {size[2]} tax{?on/a}"),
    sprintf("%.1f%% zeros. Each sample's total is %s.", zero_percentage, totals),
    if (is.null(x$transformation) && length(x$counts@x) > 0 && min(x$counts@x) > 0) {
      describe_measurement(read_measurement(x$counts[!is_empty_sample(x$counts), , drop = FALSE]))
    },
    if (length(x$samples) > 0) paste("Sample data:", format_items(names(x$samples), 8)),
    if (length(x$taxonomy) > 0) paste("Taxonomy:", format_items(names(x$taxonomy), 8)),
    if (!is.null(x$transformation)) paste0("The table contains ", x$transformation, "."),
    if (!is.null(x$tree)) "Tree: rooted, with a tip for each taxon",
    x$notes
  )
  invisible(x)
}

#' @export
dim.microbiome_data <- function(x) {
  dim(x$counts)
}

#' @export
dimnames.microbiome_data <- function(x) {
  dimnames(x$counts)
}

#' @export
`[.microbiome_data` <- function(x, i, j, ..., drop = FALSE) {
  x <- migrate_format(x)
  if (nargs() < 3) {
    return(unclass(x)[i])
  }
  if (!missing(j)) {
    stop_zipgm("argument", c(
      "Only samples can be selected, as in {.code x[i, ]}: dropping taxa would change the totals.",
      i = "Use {.arg min_prevalence} or {.arg rank}, or subset {.code as.matrix(x)}."
    ))
  }
  rows <- stats::setNames(seq_len(nrow(x)), rownames(x))[if (is.factor(i)) as.character(i) else i]
  if (length(rows) == 0 || anyNA(rows) || anyDuplicated(rows)) {
    stop_zipgm("argument", "{.arg i} must select one or more of the table's samples, each once.")
  }
  x$counts <- x$counts[rows, , drop = FALSE]
  x$source <- x$source[rows]
  x["samples"] <- list(x$samples[rows, , drop = FALSE])
  x
}

#' @export
as.matrix.microbiome_data <- function(x, ...) {
  x <- migrate_format(x)
  check_memory(8 * prod(dim(x)), "A dense copy of the table")
  values <- as.matrix(x$counts)
  if (!is.null(x$is_measured)) {
    values[!x$is_measured[x$source, , drop = FALSE]] <- NA
  }
  values
}

#' @export
summary.microbiome_data <- function(object, ...) {
  check_no_dots(...)
  object <- migrate_format(object)
  nonzero_count <- diff(object$counts@p)
  total <- unname(Matrix::colSums(object$counts))
  sample_count <- count_measured_samples(object)
  table <- data.frame(
    taxon = colnames(object), prevalence = nonzero_count / replace(sample_count, !sample_count, NA),
    total = total, mean_when_present = total / replace(nonzero_count, !nonzero_count, NA)
  )
  if (!is.null(object$is_measured)) {
    is_measured <- object$is_measured[unique(object$source), , drop = FALSE]
    table$n_cohorts <- as.integer(colSums(is_measured))
  }
  append_taxonomy(table, object$taxonomy)
}

#' @export
tidy.microbiome_data <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  values <- x$counts
  if (!is.null(x$is_measured)) {
    # An omitted entry means zero, so the unmeasured entries are listed as `NA`.
    check_memory(
      40 * sum(nrow(x) - as.double(count_measured_samples(x))), "Listing the unmeasured entries"
    )
    unmeasured <- as_sparse_matrix(!x$is_measured)[x$source, , drop = FALSE]
    unmeasured@x[] <- NA
    values <- values + unmeasured
  }
  data.frame(
    sample = rownames(x)[values@i + 1L], taxon = rep(colnames(x), diff(values@p)), value = values@x
  )
}

#' @export
plot.microbiome_data <- function(x, ...) {
  check_no_dots(...)
  taxa <- summary(x)
  ggplot2::ggplot(
    taxa[which(taxa$prevalence > 0), ], ggplot2::aes(.data$mean_when_present, .data$prevalence)
  ) +
    ggplot2::geom_point(colour = get_colours("blue"), alpha = 0.7) +
    (if (all(x$counts@x > 0)) ggplot2::scale_x_log10()) +
    ggplot2::expand_limits(y = c(0, 1)) +
    ggplot2::labs(x = "Mean value where present", y = "Prevalence") +
    build_plot_theme()
}

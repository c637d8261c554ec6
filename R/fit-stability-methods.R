#' Read selection frequencies
#'
#' @param x,object,fit A result of [selection_stability()].
#' @param ... Must be empty.
#' @param what A string: `"taxa"` or `"edges"`. `plot()` shows edges if no half selected a taxon.
#' @param n An integer: how many to show, the most frequent first. A plot has by default 20
#'   taxa or 10 edges.
#' @return `tidy()` gives the frequencies, `summary()` the bounds, `selected_taxa()` and
#'   `edge_table()` the stable rows, and `plot()` a ggplot. An edge's `kind`, `sign` and
#'   `strength` are those of [a fit's edges][edge_table.zipgm], averaged over the halves that
#'   selected it.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5, threads = 1
#' )
#' stability <- selection_stability(fit, subsamples = 20, threads = 1)
#' summary(stability)
#' plot(stability, what = "edges")
#' @export
print.zipgm_stability <- function(x, ..., n = 10) {
  check_no_dots(...)
  x <- migrate_format(x)
  check_number(n, min = 0, integer = TRUE)
  bounds <- x$bounds
  write_lines(
    paste0(
      bounds$stable, " of ", format_thousands(bounds$candidates), c(" taxa", " pairs of taxa"),
      " are stable. At most ", signif(bounds$bound, 2), " false ones are expected."
    ),
    paste0(
      "Stable means selected in at least ", format_percent(x$threshold), " of ", x$subsamples,
      " random halves of the samples."
    ),
    x$notes
  )
  print_first_rows(x$taxa[x$taxa$frequency > 0, c("taxon", "frequency", "bound")], n)
  invisible(x)
}

#' @rdname print.zipgm_stability
#' @export
summary.zipgm_stability <- function(object, ...) {
  check_no_dots(...)
  object <- migrate_format(object)
  object$bounds
}

#' @rdname print.zipgm_stability
#' @export
tidy.zipgm_stability <- function(x, ..., what = c("taxa", "edges")) {
  check_no_dots(...)
  x <- migrate_format(x)
  x[[check_choice(what, c("taxa", "edges"))]]
}

#' @rdname print.zipgm_stability
#' @export
selected_taxa.zipgm_stability <- function(fit, ...) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  fit$taxa[fit$taxa$stable, ]
}

#' @rdname print.zipgm_stability
#' @export
edge_table.zipgm_stability <- function(fit, ...) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  new_edge_table(fit$edges[fit$edges$stable, ], fit$taxa$taxon, fit$taxonomy)
}

#' @rdname print.zipgm_stability
#' @export
plot.zipgm_stability <- function(x, ..., what = NULL, n = NULL) {
  check_no_dots(...)
  x <- migrate_format(x)
  check_number(n, min = 1, integer = TRUE, null = TRUE)
  what <- what %||% if (any(x$taxa$frequency > 0)) "taxa" else "edges"
  top <- utils::head(tidy(x, what = what), n %||% if (identical(what, "taxa")) 20 else 10)
  labels <- if (what == "taxa") {
    build_taxon_labels(top$taxon, x$taxonomy)
  } else {
    endpoints <- matrix(build_taxon_labels(c(top$from, top$to), x$taxonomy), ncol = 2)
    make.unique(paste(endpoints[, 1], endpoints[, 2], sep = " -\n"))
  }
  top <- data.frame(label = factor(labels, rev(labels)), top[c("frequency", "stable")])
  bounds <- x$bounds[x$bounds$what == what, ]
  ggplot2::ggplot(top, ggplot2::aes(.data$frequency, .data$label, fill = .data$stable)) +
    ggplot2::geom_col(width = 0.7, show.legend = FALSE) +
    ggplot2::geom_vline(xintercept = x$threshold, linetype = "dashed") +
    ggplot2::scale_fill_manual(values = get_colours("blue", "grey"), limits = c("TRUE", "FALSE")) +
    ggplot2::scale_x_continuous(limits = c(0, 1), breaks = 0:2 / 2, labels = as.character) +
    ggplot2::labs(
      x = paste("Proportion of", x$subsamples, "halves"), y = NULL,
      title = paste0(
        "Stable ", what, ": ", bounds$stable, " of ", format_thousands(bounds$candidates)
      ),
      subtitle = paste("At most", signif(bounds$bound, 2), "false discoveries are expected"),
      caption = paste("The", nrow(top), "most often selected")
    ) +
    build_plot_theme(axis.text.y = ggplot2::element_text(size = ggplot2::rel(0.85)))
}

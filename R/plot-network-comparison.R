#' Plot the classes' networks on one layout
#'
#' @inheritParams print.zipgm_comparison
#' @noRd
plot_class_networks <- function(x, fdr, ...) {
  taxa <- x$network$taxa
  pooled <- tidy(x$network)[edge_columns]
  significant <- tidy(x, fdr = fdr)[edge_columns]
  # A pair that is no pooled edge must not join two modules.
  extra <- significant[is.na(match_pairs(significant, pooled, taxa)), ]
  extra$strength <- 0 * seq_len(nrow(extra))
  edges <- new_edge_table(rbind(pooled, extra), taxa, x$network$taxonomy)
  titles <- paste0(truncate_names(names(x$sizes), 30), " (", x$sizes, " samples)")
  build_lines <- function(drawn) {
    values <- unlist(
      x$pairs[match_pairs(drawn, x$pairs, taxa), get_strength_columns(names(x$sizes))]
    )
    values[is.na(values)] <- 0
    data.frame(
      from = rep(drawn$from, length(titles)), to = rep(drawn$to, length(titles)),
      sign = sign(unname(values)), strength = abs(unname(values)),
      panel = factor(rep(titles, each = nrow(drawn)), titles),
      is_marked = rep(!is.na(match_pairs(drawn, significant, taxa)), length(titles))
    )
  }
  priority <- edges$strength + !is.na(match_pairs(edges, significant, taxa))
  plot <- plot(structure(edges, panels = list(build_lines = build_lines, priority = priority)), ...)
  # The count of what is drawn moves to the caption, since the comparison has a subtitle.
  plot + ggplot2::labs(caption = plot$labels$subtitle) +
    if (nrow(edges) > 0) ggplot2::facet_wrap("panel", ncol = ceiling(sqrt(length(titles))))
}

#' Plot the most significant differences, with their intervals
#'
#' @inheritParams print.zipgm_comparison
#' @noRd
plot_differences <- function(x, fdr, n, ...) {
  check_no_dots(...)
  check_number(n, min = 1, integer = TRUE)
  significant_count <- nrow(get_significant_pairs(x, fdr))
  pairs <- x$pairs[order(x$pairs$q_value, x$pairs$p_value), ]
  pairs <- utils::head(pairs, min(n, if (significant_count > 0) significant_count else 5))
  pairs <- pairs[order(pairs$difference), ]
  endpoints <- matrix(build_taxon_labels(c(pairs$from, pairs$to), x$network$taxonomy), ncol = 2)
  labels <- paste(endpoints[, 1], endpoints[, 2], sep = "\n")
  pairs$label <- factor(labels, labels)
  classes <- truncate_names(names(x$sizes), 24)
  pairs$level <- factor(pairs$level, names(x$sizes), make.unique(classes))
  has_several_classes <- length(classes) > 2
  compared <- if (has_several_classes) c(classes[1], "the coloured class") else classes
  ggplot2::ggplot(pairs, ggplot2::aes(.data$difference, .data$label, colour = .data$level)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$conf_low, xmax = .data$conf_high),
      size = 0.3, shape = if (significant_count > 0) 19 else 1, na.rm = TRUE,
      show.legend = has_several_classes
    ) +
    build_colour_scale(droplevels(pairs$level), NULL) +
    ggplot2::labs(
      x = paste0("Difference in partial correlation,\n", describe_class_direction(compared)),
      y = NULL, caption = paste0(
        "The ", nrow(pairs), " smallest q-values of ", format_thousands(nrow(x$pairs)),
        " tested pairs"
      ),
      title = if (significant_count > 0) "Pairs that differ" else "No significant pair"
    ) +
    build_plot_theme(text = ggplot2::element_text(size = 8.5), legend.position = "bottom")
}

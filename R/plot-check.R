max_checked_pair_taxa <- 50

#' Summaries of tables simulated from a fit, against the data's
#'
#' @inheritParams compute_reduction
#' @param replicates An integer: the number of tables to simulate.
#' @param ... Must be empty.
#' @inheritParams simulate.zipgm_model
#' @noRd
plot_check <- function(fit, point, ..., replicates = 10, seed = NULL, burn_in = NULL, thin = NULL,
                       threads = NULL) {
  check_no_dots(...)
  summaries <- compute_check_summaries(
    fit, point, replicates,
    seed = seed, burn_in = burn_in, thin = thin, threads = threads
  )
  # Equal ranges on both axes put the line of agreement on each panel's diagonal.
  transposed_layer <- ggplot2::geom_blank(ggplot2::aes(.data$simulated, .data$observed))
  ggplot2::ggplot(summaries, ggplot2::aes(.data$observed, .data$simulated)) +
    transposed_layer +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$minimum, ymax = .data$maximum),
      colour = "grey80", linewidth = 0.3
    ) +
    ggplot2::geom_point(colour = get_colours("blue"), alpha = 0.6, size = 1, stroke = 0.2) +
    ggplot2::geom_abline(linetype = "dashed", colour = "grey30") +
    ggplot2::facet_wrap(
      ggplot2::vars(.data$summary),
      scales = "free", labeller = ggplot2::label_wrap_gen(19)
    ) +
    ggplot2::scale_x_continuous(n.breaks = 4, labels = as.character) +
    ggplot2::scale_y_continuous(n.breaks = 4, labels = as.character) +
    ggplot2::labs(
      x = "Observed", y = "Simulated from the fit",
      subtitle = cli::pluralize("Mean and range over {replicates} simulated table{?s}"),
      caption = if (fit$settings$family %in% count_families) "Means and SDs of log counts"
    ) +
    build_plot_theme(strip.text = ggplot2::element_text(size = ggplot2::rel(0.75)))
}

#' A row for each summary: its value in the data, and its mean and range over simulated tables
#'
#' @inheritParams plot_check
#' @param ... Arguments of `simulate()`.
#' @noRd
compute_check_summaries <- function(fit, point, replicates, ...) {
  check_number(replicates, min = 1, max = 1000, integer = TRUE)
  taxa <- fit$features$columns
  n <- nrow(fit$design$counts)
  draws <- simulate(replace(fit, "chosen", point), n * replicates, ...)
  is_present <- as.matrix(fit$design$counts[, taxa, drop = FALSE]) != 0
  paired_taxa <- utils::head(order(-colSums(is_present)), max_checked_pair_taxa)
  # On the scale of counts, a few abundant taxa would dominate the range of the axes.
  transform_values <- if (fit$settings$family == "normal") identity else log
  observed <- summarise_table(transform_values(get_modelled_values(fit)), is_present, paired_taxa)
  simulated <- vapply(seq_len(replicates), function(replicate) {
    values <- draws[(replicate - 1) * n + seq_len(n), taxa, drop = FALSE]
    nonzero_values <- transform_values(replace(values, values == 0, NA))
    unlist(summarise_table(nonzero_values, values != 0, paired_taxa))
  }, numeric(sum(lengths(observed))))
  summaries <- data.frame(
    summary = rep(factor(names(observed), names(observed)), lengths(observed)),
    observed = unlist(observed), simulated = rowMeans(simulated, na.rm = TRUE),
    minimum = do.call(pmin, c(asplit(simulated, 2), na.rm = TRUE)),
    maximum = do.call(pmax, c(asplit(simulated, 2), na.rm = TRUE)), row.names = NULL
  )
  is_unmodelled <- grepl("where present", summaries$summary) & fit$settings$family == "ising"
  summaries[stats::complete.cases(summaries) & !is_unmodelled, ]
}

#' The modelled taxa's training values on the scale of `simulate()`, with `NA` for a zero
#'
#' @inheritParams plot_check
#' @noRd
get_modelled_values <- function(fit) {
  sparse <- transform_entries(
    build_abundance_entries(fit$features$transform, fit$design$counts, fit$features$columns)
  )
  values <- matrix(NA_real_, nrow(sparse), ncol(sparse))
  values[cbind(sparse@i + 1, expand_to_entries(sparse, seq_len(ncol(sparse))))] <-
    switch(fit$settings$family, sqpoisson = sparse@x^2, ising = 1, sparse@x)
  values
}

#' What the check compares, as a list named by the panels' titles
#'
#' @param values A numeric matrix, samples by taxa, with `NA` for a zero.
#' @param is_present A logical matrix of the same size.
#' @param paired_taxa An integer vector: the taxa whose pairs are correlated.
#' @noRd
summarise_table <- function(values, is_present, paired_taxa) {
  ranks <- apply(replace(values, is.na(values), -Inf)[, paired_taxa, drop = FALSE], 2, rank)
  # A constant taxon's correlations are NaN, and are omitted from the plot.
  correlations <- crossprod(scale(ranks)) / (nrow(ranks) - 1)
  list(
    "Proportion of zeros" = 1 - colMeans(is_present),
    "Mean where present" = colMeans(values, na.rm = TRUE),
    "Standard deviation where present" = apply(values, 2, stats::sd, na.rm = TRUE),
    "Rank correlation of common taxa" = correlations[upper.tri(correlations)]
  )
}

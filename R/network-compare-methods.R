#' Read a comparison of networks
#'
#' @param x,object,fit A result of [compare_networks()].
#' @param ... For `plot()` of the networks, the arguments of [plot.zipgm_edges()], such as `colour`,
#'   `tests`, `layout` and `labels`. Must be empty otherwise.
#' @param fdr A number: the false discovery rate. `NULL` is that of the comparison, and 1 gives
#'   every pair that was tested.
#' @param n A non-negative integer: how many pairs to show.
#' @param what A string. `"networks"` draws the groups side by side on one layout. Every panel has
#'   the pooled network's edges and the pairs that differ, at their strength in that group, and the
#'   pairs that differ are marked. `"differences"` draws those pairs' differences with their
#'   intervals, or those with the smallest q-values if none differs.
#' @return `edge_table()` gives the pairs that differ, with the columns that [compare_networks()]
#'   describes, and `tidy()` the same as a plain data frame. `selected_taxa()` gives their taxa,
#'   with the number of such `edges` of each. `summary()` gives a row for each group:
#'   its number of `samples`; the `mean_strength` there of the pooled network's edges; and in how
#'   many of the pairs that differ its correlation is the `strongest`. `plot()` gives a ggplot.
#' @examples
#' comparison <- compare_networks(gut_example$counts, gut_example$samples$diagnosis, threads = 1)
#' summary(comparison)
#' plot(comparison, what = "differences")
#' @export
print.zipgm_comparison <- function(x, ..., fdr = NULL, n = 10) {
  check_no_dots(...)
  x <- migrate_format(x)
  check_number(n, min = 0, integer = TRUE)
  write_lines(describe_comparison(x, fdr), x$notes, describe_excluded_taxa(x$network$set_aside))
  columns <- c(if (length(x$sizes) > 2) "level", "difference")
  print_pairs(x, fdr, columns, x$network$taxonomy, n)
  invisible(x)
}

#' Describe a comparison: its global test, the pairs that differ, and its groups
#'
#' @inheritParams print.zipgm_comparison
#' @noRd
describe_comparison <- function(x, fdr = NULL) {
  pairs <- tidy(x, fdr = fdr)
  classes <- names(x$sizes)
  p_value <- x$global$p.value
  conclusion <- c(
    "The networks", "There is weak evidence that the networks",
    "There is no clear evidence that the networks"
  )[1 + (p_value > 0.05) + (p_value > 0.1)]
  pair_count_text <- c("No single pair", "1 pair", paste(nrow(pairs), "pairs"))[1 +
    min(nrow(pairs), 2)]
  c(
    paste0(
      conclusion, " of ", join_words(truncate_names(classes, 40), 6), " differ (",
      format_global_p_value(p_value),
      ")."
    ),
    paste0(
      pair_count_text, " of the ", format_thousands(length(x$network$taxa)), " taxa differ",
      if (nrow(pairs) <= 1) "s", " at a false discovery rate of ", fdr %||% x$fdr, "."
    ),
    if (nrow(pairs) == 0) describe_detectable_difference(x, fdr %||% x$fdr),
    paste0(
      "The groups", if (x$by != "outcome") paste(" of", x$by), " have ",
      join_words(x$sizes, 6), " samples. A difference is in partial correlation, for ",
      describe_class_direction(classes), "."
    )
  )
}

#' Format the global p-value, whose far tail is only approximate
#'
#' @param p_value A number.
#' @noRd
format_global_p_value <- function(p_value) {
  if (p_value < 1e-4) "p < 0.0001" else paste("p =", format(signif(p_value, 2), scientific = FALSE))
}

#' Describe the difference that the study detects with a power of one half
#'
#' @inheritParams print.zipgm_comparison
#' @noRd
describe_detectable_difference <- function(x, fdr) {
  errors <- x$pairs$std_error[match_pairs(edge_table(x$network), x$pairs, x$network$taxa)]
  error <- stats::median(if (all(is.na(errors))) x$pairs$std_error else errors, na.rm = TRUE)
  n_edges <- max(length(errors), length(x$network$taxa) / 4)
  z <- stats::qnorm(fdr * pooled_edge_prior / 2 / n_edges, lower.tail = FALSE)
  if (is.finite(error * z)) {
    paste0(
      "This is not evidence of equal networks: with these samples, an edge must change by about ",
      sprintf("%.2f", min(z * error, 2)), " to be detected with a power of 50%."
    )
  }
}

#' Find the rows of a table of pairs that match some edges
#'
#' @param edges,pairs Data frames with `from` and `to`.
#' @param taxa A character vector.
#' @noRd
match_pairs <- function(edges, pairs, taxa) {
  encode_rows <- function(table) {
    encode_pairs(match(table$from, taxa), match(table$to, taxa), length(taxa))
  }
  match(encode_rows(edges), encode_rows(pairs))
}

#' @rdname print.zipgm_comparison
#' @export
edge_table.zipgm_comparison <- function(fit, ..., fdr = NULL) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  direction <- describe_class_direction(names(fit$sizes))
  new_edge_table(
    get_significant_pairs(fit, fdr), fit$network$taxa, fit$network$taxonomy,
    note = paste0("A difference is in partial correlation, for ", direction, "."),
    sign_title = paste(strwrap(paste("Difference,", direction), 30), collapse = "\n")
  )
}

#' @rdname print.zipgm_comparison
#' @export
tidy.zipgm_comparison <- function(x, ..., fdr = NULL) {
  as.data.frame(edge_table(x, ..., fdr = fdr))
}

#' @rdname print.zipgm_comparison
#' @export
selected_taxa.zipgm_comparison <- function(fit, ..., fdr = NULL) {
  tabulate_connected_taxa(edge_table(fit, ..., fdr = fdr))
}

#' @rdname print.zipgm_comparison
#' @export
summary.zipgm_comparison <- function(object, ..., fdr = NULL) {
  object <- migrate_format(object)
  columns <- get_strength_columns(names(object$sizes))
  significant <- abs(as.matrix(tidy(object, ..., fdr = fdr)[columns]))
  significant[is.na(significant)] <- -1
  edges <- edge_table(object$network)
  pooled <- object$pairs[match_pairs(edges, object$pairs, object$network$taxa), columns]
  data.frame(
    group = names(object$sizes), samples = unname(object$sizes),
    mean_strength = unname(colMeans(as.matrix(pooled) * edges$sign, na.rm = TRUE)),
    strongest = tabulate(max.col(significant, "first"), length(columns))
  )
}

#' @rdname print.zipgm_comparison
#' @export
plot.zipgm_comparison <- function(x, ..., what = c("networks", "differences"), fdr = NULL, n = 20) {
  x <- migrate_format(x)
  what <- check_choice(what, c("networks", "differences"))
  check_used(n = !missing(n) && what == "networks", .because = "The networks are drawn")
  plot <- if (what == "networks") plot_class_networks(x, fdr, ...) else plot_differences(
    x, fdr, n, ...
  )
  plot + ggplot2::labs(subtitle = paste0(
    "Any difference: ", format_global_p_value(x$global$p.value), ". Pairs that differ: ",
    nrow(get_significant_pairs(x, fdr)), "."
  ))
}

#' @export
coef.zipgm_model <- function(object, ...) {
  check_no_dots(...)
  parameters <- object$parameters
  if (ncol(parameters$eta_slopes) == 0) {
    parameters[c("eta_slopes", "xi_slopes")] <- NULL
  }
  parameters
}

#' @export
selected_taxa.zipgm_model <- function(fit, ...) {
  check_no_dots(...)
  compute_norms <- function(coefficients) unname(sqrt(rowSums(coefficients^2)))
  coefficients <- fit$parameters
  table <- data.frame(
    taxon = fit$taxa, strength = compute_norms(cbind(coefficients$Gamma, coefficients$Psi))
  )
  sort_nonzero_rows(table, table$strength)
}

#' @export
edge_table.zipgm_model <- function(fit, ...) {
  check_no_dots(...)
  pairs <- find_interacting_pairs(fit$parameters)
  edges <- t(pairs$weights[, c(1, 3, 2, 4), drop = FALSE])
  # The Ising model's only statistic is presence, which the thesis calls T.
  edges <- edges[if (fit$family == "ising") 4:1 else 1:4, , drop = FALSE]
  table <- build_edge_frame(fit$taxa, rbind(pairs$from, pairs$to), edges)
  new_edge_table(sort_nonzero_rows(table, table$strength), fit$taxa)
}

#' @export
tidy.zipgm_model <- function(x, ...) {
  check_no_dots(...)
  parameters <- stats::coef(x)
  tables <- lapply(names(parameters), function(name) {
    value <- parameters[[name]]
    entries <- Matrix::mat2triplet(
      methods::as(Matrix::Matrix(value, sparse = TRUE), "generalMatrix")
    )
    columns <- colnames(value) %||% if (is.matrix(value)) seq_len(ncol(value)) else NA
    table <- data.frame(
      parameter = rep(name, length(entries$x)), taxon = x$taxa[entries$i],
      by = as.character(columns[entries$j]), value = entries$x
    )
    table[!name %in% c("Theta", "Lambda") | entries$i <= entries$j, ]
  })
  do.call(rbind, c(tables, make.row.names = FALSE))
}

#' @export
summary.zipgm_model <- function(object, ...) {
  check_no_dots(...)
  pairs <- find_interacting_pairs(object$parameters)
  data.frame(
    taxon = object$taxa, eta0 = unname(object$parameters$eta0), xi0 = unname(object$parameters$xi0),
    follows_outcome = object$taxa %in% selected_taxa(object)$taxon,
    edges = tabulate(c(pairs$from, pairs$to), length(object$taxa))
  )
}

#' The name of a model, for printing
#'
#' @param x A list with `family` and `zero_inflated`.
#' @noRd
format_model_title <- function(x) {
  paste0(if (x$zero_inflated) "zero-inflated ", x$family, " model")
}

#' @export
print.zipgm_model <- function(x, ...) {
  check_no_dots(...)
  taxa <- summary(x)
  writeLines(c(
    sprintf("<zipgm_model> %s", format_model_title(x)),
    sprintf(
      "Taxa: %d, of which %d depend on the outcome. Edges: %d.",
      nrow(taxa), sum(taxa$follows_outcome), sum(taxa$edges) / 2
    ),
    if (x$family == "tpoisson") {
      paste0("Counts are truncated at ", format_thousands(x$truncation), ".")
    },
    if (!is.null(x$reference)) paste0("The reference taxon is ", format_items(x$reference), ".")
  ))
  invisible(x)
}

#' @export
plot.zipgm_model <- function(x, ...) {
  check_no_dots(...)
  edges <- edge_table(x)
  linked <- if (nrow(edges) > 0) intersect(x$taxa, c(edges$from, edges$to)) else x$taxa
  plot_pairs(edges$from, edges$to, edges$sign * edges$strength, linked, "Signed\nstrength", TRUE)
}

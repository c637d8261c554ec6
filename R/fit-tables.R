#' The taxa and edges of a fit
#'
#' Both tables measure abundance from each taxon's non-zero mean, so that the signs of presence
#' effects can be read. Selection by penalty carries no error guarantee.
#'
#' @param fit A result of [zipgm()] or [cv_zipgm()].
#' @inheritParams coef.zipgm
#' @return `selected_taxa()` gives the taxa that have a weight, the largest first. A default tuned
#'   fit may weigh them all. The columns are `taxon`; `strength`, the norm of its standardised
#'   coefficients; the coefficients of `abundance` and `presence` on the outcome given the other
#'   taxa, with a pair of columns for each class or power where there are several; and the taxonomy.
#'
#'   `edge_table()` gives `from` and `to`; the `kind` (co-abundance, co-presence or mixed) and
#'   `sign` of the edge's largest interaction; its `strength`; and its four standardised
#'   interactions.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5
#' )
#' selected_taxa(fit)
#' head(edge_table(fit))
#' @export
selected_taxa.zipgm <- function(fit, ..., lambda_taxa = NULL, lambda_edges = NULL) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  effects <- get_whitened_effects(fit, get_grid_index(fit, lambda_taxa, lambda_edges))
  coefficients <- do.call(
    cbind, unwhiten_coefficients(effects, fit$features$scale, fit$basis_map$map)
  )
  terms <- fit$outcome$names
  colnames(coefficients) <- paste0(
    rep(c("abundance", "presence"), each = length(terms)), if (length(terms) > 1) paste0("_", terms)
  )
  strength <- compute_effect_norms(fit, effects)
  table <- data.frame(
    taxon = fit$features$taxa, strength = strength, coefficients, check.names = FALSE
  )
  append_taxonomy(sort_nonzero_rows(table, strength), fit$design$taxonomy)
}

#' The norm of each taxon's B, on standardised statistics and a standardised basis
#'
#' @param fit A `zipgm` object.
#' @param effects An array of whitened coefficients: 2 components by basis functions by taxa.
#' @noRd
compute_effect_norms <- function(fit, effects) {
  if (dim(effects)[2] == 0) {
    return(numeric(dim(effects)[3]))
  }
  f <- apply_whitening(fit$basis_map, evaluate_outcome_basis(fit$outcome, fit$design$y))
  coefficients <- matrix(aperm(effects, c(2, 1, 3)), ncol(f))
  sqrt(colSums(matrix(colSums(crossprod(f) %*% coefficients * coefficients), 2)) / nrow(f))
}

#' @rdname selected_taxa.zipgm
#' @export
edge_table.zipgm <- function(fit, ..., lambda_taxa = NULL, lambda_edges = NULL) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  point <- get_fit_coefficients(fit, get_grid_index(fit, lambda_taxa, lambda_edges))
  table <- build_edge_frame(fit$features$taxa, point$endpoints, point$edges)
  selected <- if (!is.null(fit$design$y)) {
    selected_taxa(fit, lambda_taxa = lambda_taxa, lambda_edges = lambda_edges)$taxon
  }
  new_edge_table(
    sort_nonzero_rows(table, table$strength), fit$features$taxa, fit$design$taxonomy, selected,
    paste(
      "These edges come from a penalty and carry no error guarantee.",
      "zipgm_network() gives edges at a stated false discovery rate."
    )
  )
}

#' Describe edges from their standardised interactions
#'
#' @param taxa A character vector.
#' @param endpoints,edges Matrices with a column for each edge; see `get_path_point()`.
#' @noRd
build_edge_frame <- function(taxa, endpoints, edges) {
  edges <- t(edges)
  colnames(edges) <- c("abundance", "presence_abundance", "abundance_presence", "presence")
  largest <- max.col(abs(edges), "first")
  data.frame(
    from = taxa[endpoints[1, ]], to = taxa[endpoints[2, ]],
    kind = c("co-abundance", "mixed", "mixed", "co-presence")[largest],
    sign = sign(edges[cbind(seq_along(largest), largest)]), strength = sqrt(rowSums(edges^2)),
    edges[, c(1, 4, 2, 3), drop = FALSE]
  )
}

#' The rows of a table whose size is not zero, largest first
#'
#' @param table A data frame.
#' @param size A numeric vector with a value for each row.
#' @noRd
sort_nonzero_rows <- function(table, size) {
  table <- table[order(-size)[seq_len(sum(size > 0))], , drop = FALSE]
  rownames(table) <- NULL
  table
}

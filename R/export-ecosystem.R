#' Export results to phyloseq and SingleCellExperiment
#'
#' * `as_ordination()` gives the training samples' reduction in a form that
#'   `phyloseq::plot_ordination()` draws. A reduction with one axis gains a second, `PC1`: the first
#'   principal component of the residuals of the first, which is unrelated to the outcome.
#' * `add_reduction()` stores the reduction of an experiment's samples in its `reducedDim()`.
#'
#' @param fit A result of [zipgm()] or [cv_zipgm()].
#' @param x A `SummarizedExperiment`, or an object of a class built on it.
#' @param name A string: the name of the reduced dimension.
#' @param ... `lambda_taxa` and `lambda_edges`, to select a grid point. `add_reduction()` passes any
#'   argument on to [predict()][predict.zipgm].
#' @return `as_ordination()`: a list of the matrices `sites` and
#'   `species`, which `vegan::scores()` reads too; a taxon's position is its correlation with each
#'   axis, or under `rank` that of the sum it went into. `add_reduction()`: `x`, as a
#'   `SingleCellExperiment` if it was not one already.
#' @seealso [as_igraph()] for networks.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5, threads = 1
#' )
#' head(as_ordination(fit)$sites)
#' @name ecosystem
NULL

#' @rdname ecosystem
#' @export
as_ordination <- function(fit, ...) {
  fit <- as_fit(fit)
  counts <- fit$design$counts
  sites <- predict(fit, type = "reduction", ...)[rownames(counts), , drop = FALSE]
  check_memory(48 * nrow(counts) * length(fit$features$taxa), "The ordination")
  statistics <- compute_whitened_statistics(
    fit$features, compute_feature_values(fit$features, counts)
  )
  if (ncol(sites) == 1) {
    component <- svd(qr.resid(qr(cbind(1, sites)), statistics), nu = 1, nv = 0)$u[, 1]
    sign <- sign(component[which.max(abs(component))])
    sites <- cbind(sites, PC1 = sign * component * sqrt(nrow(sites)))
  }
  # A taxon's two statistics are uncorrelated, so their sum represents the taxon.
  abundance <- seq(1, ncol(statistics), by = 2)
  taxa <- statistics[, abundance, drop = FALSE] + statistics[, abundance + 1, drop = FALSE]
  species <- matrix(0, ncol(taxa), ncol(sites), dimnames = list(fit$features$taxa, colnames(sites)))
  for (axis in which(apply(sites, 2, stats::sd) > 0)) {
    species[, axis] <- compute_correlations(taxa, sites[, axis])
  }
  # phyloseq looks for the taxa of the original table, so each gets the position of its aggregate.
  members <- fit$design$template$members
  if (!is.null(members)) {
    row <- match(members, fit$features$columns)
    species <- species[row[!is.na(row)], , drop = FALSE]
    rownames(species) <- names(members)[!is.na(row)]
  }
  list(sites = sites, species = species)
}

#' @rdname ecosystem
#' @export
add_reduction <- function(x, fit, name = "zipgm", ...) {
  require_package("SingleCellExperiment", "store a reduction")
  load_class_package(x)
  if (!methods::is(x, "SummarizedExperiment") || !rlang::is_string(name)) {
    stop_zipgm("argument", "{.arg x} must be a SummarizedExperiment, and {.arg name} one string.")
  }
  fit <- as_fit(fit)
  reduction <- predict(fit, x, type = "reduction", ...)
  rownames(reduction) <- colnames(x)
  if (!methods::is(x, "SingleCellExperiment")) {
    x <- methods::as(x, "SingleCellExperiment")
  }
  SingleCellExperiment::`reducedDim<-`(x, name, value = reduction)
}

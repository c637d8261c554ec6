#' Build the columns that represent each taxon in a knockoff regression
#'
#' A taxon's level is its combined score of presence and abundance, and its contrast is the
#' orthogonal combination. Columns are uncorrelated with the covariates and with the taxon's other
#' column, and have variance 1.
#'
#' @param design A list from `read_design()`.
#' @param options A list from `read_knockoff_options()`. Outside the group method a taxon has one
#'   column: its level or, under `transform = "none"`, its untransformed values.
#' @return A list: the matrix `x`; for each of its columns the `taxon` (an index into `taxa`) and
#'   its `loadings` on abundance and presence; the covariates' basis `unpenalised`; the sparse
#'   `values`; and the excluded taxa, `set_aside`.
#' @noRd
build_knockoff_features <- function(design, options) {
  is_grouped <- options$method == "group"
  features <- estimate_taxon_features(design, options$settings)
  values <- features$values
  column_count <- (1 + is_grouped) * as.double(ncol(values))
  # The columns, their copies and permutations; then the blocks' matrices and their workspace.
  block_size <- min(column_count, 2 * max_block_taxa) * is_grouped
  byte_count <- column_count * (nrow(values) * (8 * options$copies + 64) + 8 * block_size)
  check_memory(byte_count + 64 * block_size^2, "Drawing knockoff copies")
  # The published methods adjust linearly, and a unit count of 0 gives no spline knots.
  unit_count <- if (is_grouped) max(get_unit_indices(design)) else 0
  basis <- sqrt(nrow(values)) * build_adjustment_basis(get_adjustment_columns(design), unit_count)
  columns <- if (options$settings$transform == "none" && !is_grouped) {
    standardise_sparse_columns(values, seq_len(ncol(values)), rbind(1, features$shift), basis)
  } else {
    build_level_columns(features, basis, is_grouped)
  }
  varies <- columns$scale > 0
  retained <- unique(columns$source[varies])
  if (length(retained) == 0) {
    stop_zipgm("no_taxa", "Every taxon is constant, or is explained by {.arg covariates}.")
  }
  constant <- colnames(values)[-retained]
  reason <- if (ncol(basis) > 1) "constant given the covariates" else "constant"
  list(
    x = if (all(varies)) columns$x else columns$x[, varies, drop = FALSE],
    taxon = match(columns$source[varies], retained), taxa = colnames(values)[retained],
    loadings = columns$loadings[, varies, drop = FALSE], unpenalised = basis,
    values = if (length(constant) == 0) values else values[, retained, drop = FALSE],
    set_aside = list2DF(list(
      taxon = c(features$set_aside$taxon, constant),
      reason = c(features$set_aside$reason, rep(reason, length(constant)))
    ))
  )
}

#' Compute knockoff statistics that do not depend on the order of the taxa
#'
#' Copies are drawn taxon by taxon, so the taxa are first sorted by a hash of their values.
#'
#' @param features A list from `build_knockoff_features()`.
#' @inheritParams build_knockoff_features
#' @param regress A function of such features that gives a list from `run_regressions()`.
#' @param is_blocked A flag: dependence is modelled in blocks, so a wide table is sorted by it too.
#' @param is_network A flag: each regression's `node` is a taxon too.
#' @noRd
regress_in_canonical_order <- function(features, design, regress, is_blocked, is_network = FALSE) {
  key <- as.vector(Matrix::crossprod(design$counts, sin(seq_len(nrow(design$counts)))))
  taxa <- order(key[match(features$taxa, colnames(design$counts))], features$taxa, method = "radix")
  if (is_blocked && length(taxa) > max_block_taxa) {
    taxa <- taxa[order_by_dependence(features$x[, match(taxa, features$taxon)])]
  }
  position <- match(features$taxon, taxa)
  statistics <- regress(list(
    x = features$x[, order(position), drop = FALSE], taxon = sort(position),
    taxa = features$taxa[taxa],
    unpenalised = features$unpenalised,
    values = if (is_network) features$values[, taxa, drop = FALSE]
  ))
  statistics$taxon <- taxa[statistics$taxon]
  if (is_network) {
    statistics$node <- taxa[statistics$node]
  }
  statistics
}

#' Combine values and presences into dense columns, residualise them and scale them to variance 1
#'
#' A column is also made orthogonal to the one before it if both have the same `source`.
#'
#' @param values A dgCMatrix whose stored entries are the non-zero observations.
#' @param source An integer vector: the column of `values` that each new column is made from.
#' @param weights Two numbers for each new column: the weights of the values and of presence.
#' @param unpenalised A matrix of orthogonal columns with mean square 1, the first of them constant.
#' @return A list: `x`; `source`; each column's `projection` coefficient on the previous one; and
#'   the `scale` that it was then multiplied by, which is 0 for a constant column.
#' @noRd
standardise_sparse_columns <- function(values, source, weights, unpenalised) {
  params <- c(
    pack_sparse(values), list(source = source, weights = weights, unpenalised = unpenalised)
  )
  c(run_pass(C_standardise_columns, params), list(source = source))
}

#' Build each taxon's level column and, if `is_grouped`, its contrast column
#'
#' @param features A list from `estimate_taxon_features()`.
#' @inheritParams standardise_sparse_columns
#' @param is_grouped A flag.
#' @noRd
build_level_columns <- function(features, unpenalised, is_grouped) {
  # The weights of the standardised statistics. The contrast starts as abundance alone.
  prevalence <- diff(features$values@p) / nrow(features$values)
  weights <- rbind(
    1, combined_presence_weight * sqrt(1 - prevalence), if (is_grouped) rbind(1, 0 * prevalence)
  )
  source <- rep(seq_along(prevalence), each = 1 + is_grouped)
  loadings <- matrix(weights, 2) * (features$scale[, source] > 0)
  columns <- standardise_sparse_columns(
    features$values, source, loadings * features$scale[, source], unpenalised
  )
  if (is_grouped) {
    loadings <- loadings * repeat_by_column(columns$scale, 2)
    contrast <- 2 * seq_along(prevalence)
    loadings[, contrast] <- loadings[, contrast] -
      loadings[, contrast - 1] * repeat_by_column((columns$projection * columns$scale)[contrast], 2)
    columns$loadings <- loadings
  }
  columns
}

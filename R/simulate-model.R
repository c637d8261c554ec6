#' A graphical model, from parameters or from a fit
#'
#' Builds any of the nine models, to [simulate()][simulate.zipgm_model()] from it, find its
#' [fisher_information()] or measure a fit against it with [selection_errors()].
#'
#' With \eqn{T} the abundances, \eqn{\nu} the indicators of presence and \eqn{f} the basis of the
#' outcome, the log density is, up to a constant and the base measure,
#' \deqn{(\eta_0 + \Gamma f)'T + (\xi_0 + \Psi f)'\nu + T'\Theta T/2 + \nu'\Lambda\nu/2 +
#'   \nu'\Phi T.}
#'
#' | `family` | values | `Theta` |
#' |---|---|---|
#' | `"normal"` | real | `-Theta` is positive definite |
#' | `"ising"` | 0 or 1 | zero diagonal |
#' | `"poisson"` | counts | zero diagonal, no positive entry |
#' | `"tpoisson"` | counts up to `truncation` | zero diagonal |
#' | `"sqpoisson"` | counts, of which \eqn{T} is the square root | any |
#' | `"fpoisson"` | counts that add up to the library size \eqn{m} | any |
#'
#' The parameters of `"fpoisson"` are those of the reduced model. They leave out a reference taxon,
#' which takes the reads that remain, and \eqn{\eta} has the further term
#' \eqn{-m\,\mathrm{diag}(\Theta)/2}{-m diag(Theta)/2}.
#'
#' A model from a fit describes the transformed table, with 0 for an absent taxon. A taxon that the
#' fit excluded is always absent, and one with no abundance component has its mean value when
#' present.
#'
#' @param family A string from the table below, or a result of [zipgm()] or [cv_zipgm()].
#' @param eta0,xi0 Numeric vectors with a value for each taxon: the intercepts of abundance and of
#'   presence. The names of `eta0` name the taxa. An infinite `xi0` makes a taxon always present.
#' @param Gamma,Psi Numeric vectors, or matrices with a row for each taxon and a column for each
#'   function of the outcome. Zero by default.
#' @param Theta,Phi,Lambda Square matrices, dense or sparse. `Theta` and `Lambda` are symmetric.
#'   `Phi[j, l]` multiplies the presence of `j` and the abundance of `l`. `Phi` and `Lambda` have
#'   zero diagonals. All are zero by default, except that the normal `Theta` is minus the identity.
#' @param ... For a fit, `lambda_taxa` and `lambda_edges`: the grid point, if not the chosen one.
#' @param zero_inflated A flag, for the normal, Poisson and truncated Poisson families. By default,
#'   whether any parameter of presence is given.
#' @param truncation An integer: the largest count of `"tpoisson"`.
#' @param reference A string: the name of the reference taxon of `"fpoisson"`.
#' @param eta_slopes,xi_slopes Like `Gamma` and `Psi`, with a column for each covariate.
#' @return A list of class `zipgm_model`. [coef()] gives its parameters, [selected_taxa()] the taxa
#'   that depend on the outcome, [edge_table()] its edges, and `tidy()` its non-zero parameters.
#'   `plot()` shows which taxa interact.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, sections 2.3 to 2.5.
#' @examples
#' Lambda <- matrix(0, 3, 3)
#' Lambda[1, 2] <- Lambda[2, 1] <- 1.5
#' model <- zipgm_model("poisson",
#'   eta0 = c(a = 1, b = 1, c = 0), xi0 = c(-3, -3, 0), Gamma = c(0, 0, 0.5), Lambda = Lambda
#' )
#' model
#' simulate(model, 4, seed = 1, y = c(-1, -1, 1, 1))
#' @export
zipgm_model <- function(family = "normal", eta0 = NULL, xi0 = NULL, Gamma = NULL, Psi = NULL,
                        Theta = NULL, Phi = NULL, Lambda = NULL, ..., zero_inflated = NULL,
                        truncation = NULL, reference = NULL, eta_slopes = NULL, xi_slopes = NULL) {
  if (inherits(family, "zipgm")) {
    if (nargs() > 1 + ...length()) {
      stop_zipgm("argument", "With a fit, give only {.arg lambda_taxa} and {.arg lambda_edges}.")
    }
    return(extract_model(family, ...))
  }
  check_no_dots(...)
  family <- check_choice(family, unique(estimators$family))
  presence_parameters <- list(
    xi0 = xi0, Psi = Psi, Phi = Phi, Lambda = Lambda, xi_slopes = xi_slopes
  )
  zero_inflated <- resolve_zero_inflation(family, zero_inflated, presence_parameters)
  taxa <- get_taxon_names(eta0)
  is_named <- !is.null(names(eta0))
  Theta <- Theta %||% if (family == "normal") -Matrix::Diagonal(length(taxa))
  interactions <- list(Theta = Theta, Phi = Phi, Lambda = Lambda)
  parameters <- c(
    Map(read_taxon_vector, list(eta0 = eta0, xi0 = xi0), c("eta0", "xi0"), list(taxa), is_named),
    read_coefficient_matrices(list(Gamma = Gamma, Psi = Psi), taxa, is_named),
    Map(read_interaction_matrix, interactions, names(interactions), list(taxa), is_named),
    read_coefficient_matrices(list(eta_slopes = eta_slopes, xi_slopes = xi_slopes), taxa, is_named)
  )
  check_parameter_space(family, parameters)
  check_used(
    truncation = family != "tpoisson" && !is.null(truncation),
    reference = family != "fpoisson" && !is.null(reference),
    .because = paste("The family is", family)
  )
  check_number(
    truncation, min = 1, max = .Machine$integer.max, integer = TRUE, null = family != "tpoisson"
  )
  reference <- reference %||% if (family == "fpoisson") "reference"
  if (!is.null(reference) && (!rlang::is_string(reference) || reference %in% taxa)) {
    stop_zipgm("argument", "{.arg reference} must be one name, and not a name of {.arg eta0}.")
  }
  new_model(family, zero_inflated, parameters, truncation, reference)
}

#' Assemble a model
#'
#' @inheritParams zipgm_model
#' @param parameters A list as from `coef()`, with the coefficients on covariates.
#' @param constants For each taxon `NA`, or else the only value that it has when present.
#' @noRd
new_model <- function(family, zero_inflated, parameters, truncation, reference,
                      constants = rep(NA_real_, length(parameters$eta0))) {
  structure(
    list(
      family = family, zero_inflated = zero_inflated, taxa = names(parameters$eta0),
      parameters = parameters, truncation = truncation %||% if (family == "ising") 1 else Inf,
      reference = reference, constants = constants, format_version = format_version
    ),
    class = "zipgm_model"
  )
}

#' A model, from a model or from a fit's chosen point
#'
#' @param x The user's value.
#' @param arg A string: the argument's name.
#' @noRd
as_model <- function(x, arg = deparse(substitute(x))) {
  if (!inherits(x, c("zipgm_model", "zipgm"))) {
    stop_zipgm("argument", "{.arg {arg}} must be a {.fn zipgm_model} or a fit.")
  }
  if (inherits(x, "zipgm")) extract_model(x) else migrate_format(x)
}

#' Whether a model is zero-inflated, refusing parameters that it would ignore
#'
#' @inheritParams zipgm_model
#' @param presence_parameters A named list of the parameters of presence, `NULL` where not given.
#' @noRd
resolve_zero_inflation <- function(family, zero_inflated, presence_parameters) {
  supplied <- Filter(Negate(is.null), presence_parameters)
  zero_inflated <- zero_inflated %||% if (length(supplied) == 0) FALSE
  zero_inflated <- get_estimator(family, zero_inflated, NULL)$zero_inflated
  ignored <- names(Filter(function(x) !is_numeric_array(x) || !isFALSE(any(x != 0)), supplied))
  if (!zero_inflated && length(ignored) > 0) {
    stop_zipgm("parameter", "A model without zero inflation has no {.arg {ignored}}.")
  }
  zero_inflated
}

#' Whether a value is a numeric vector or matrix, dense or sparse
#'
#' @param x Any value.
#' @noRd
is_numeric_array <- function(x) {
  is.numeric(x) && length(dim(x)) <= 2 || methods::is(x, "dMatrix")
}

#' The names of a model's taxa
#'
#' @inheritParams zipgm_model
#' @noRd
get_taxon_names <- function(eta0) {
  if (!is.numeric(eta0) || length(eta0) == 0) {
    stop_zipgm("parameter", "{.arg eta0} must be a numeric vector with a value for each taxon.")
  }
  taxa <- names(eta0) %||% paste0("taxon", seq_along(eta0))
  if (anyNA(taxa) || any(taxa == "") || anyDuplicated(taxa)) {
    stop_zipgm("parameter", "The names of {.arg eta0} must be distinct and not empty.")
  }
  taxa
}

#' Check that a parameter has finite numbers in a row for each taxon
#'
#' @param x The parameter.
#' @param arg A string: its name.
#' @param taxa A character vector.
#' @param is_named A flag: whether the user named the taxa, so that other names must agree.
#' @param square A flag: whether it needs a column for each taxon too.
#' @noRd
check_taxon_rows <- function(x, arg, taxa, is_named, square = FALSE) {
  p <- length(taxa)
  if (!is_numeric_array(x) || NROW(x) != p || square && !identical(dim(x), c(p, p))) {
    shape <- if (square) "a row and a column" else "a value or row"
    stop_zipgm("parameter", "{.arg {arg}} must be numeric, with {shape} for each taxon ({p}).")
  }
  entries <- if (isS4(x)) x@x else x
  if (!all(is.finite(entries) | arg == "xi0" & entries %in% Inf)) {
    stop_zipgm("parameter", "{.arg {arg}} has missing or infinite values.")
  }
  labels <- c(if (is.null(dim(x))) names(x) else rownames(x), if (square) colnames(x))
  if (is_named && !isTRUE(all(labels == taxa))) {
    stop_zipgm("parameter", "{.arg {arg}} must name the taxa as {.arg eta0} does, in its order.")
  }
}

#' A parameter with one value for each taxon
#'
#' @inheritParams check_taxon_rows
#' @noRd
read_taxon_vector <- function(x, arg, taxa, is_named) {
  x <- x %||% numeric(length(taxa))
  check_taxon_rows(x, arg, taxa, is_named)
  if (NCOL(x) != 1) {
    stop_zipgm("parameter", "{.arg {arg}} must be a vector.")
  }
  stats::setNames(as.double(x), taxa)
}

#' The coefficients of abundance and of presence, as two dense matrices of one shape
#'
#' @param matrices A named list of the two, `NULL` for zeros.
#' @inheritParams check_taxon_rows
#' @noRd
read_coefficient_matrices <- function(matrices, taxa, is_named) {
  supplied <- Filter(Negate(is.null), matrices)
  for (arg in names(supplied)) {
    check_taxon_rows(supplied[[arg]], arg, taxa, is_named)
  }
  width <- unique(vapply(supplied, NCOL, 1L))
  if (length(width) > 1) {
    stop_zipgm("parameter", "{.arg {names(matrices)}} must have as many columns as each other.")
  }
  labels <- list(taxa, Find(Negate(is.null), lapply(supplied, colnames)))
  lapply(matrices, function(x) {
    matrix(as.double(x %||% 0), length(taxa), sum(width), dimnames = labels)
  })
}

#' An interaction matrix as a dgCMatrix with no stored zeros
#'
#' @inheritParams check_taxon_rows
#' @noRd
read_interaction_matrix <- function(x, arg, taxa, is_named) {
  x <- x %||% Matrix::Diagonal(length(taxa), 0)
  check_taxon_rows(x, arg, taxa, is_named, square = TRUE)
  x <- Matrix::drop0(methods::as(methods::as(x * 1, "generalMatrix"), "CsparseMatrix"))
  dimnames(x) <- list(taxa, taxa)
  if (arg != "Phi" && max(abs(x - Matrix::t(x))) > 1e-8 * max(abs(x))) {
    stop_zipgm("parameter", "{.arg {arg}} must be symmetric.")
  }
  x
}

#' Refuse parameters that define no distribution, or that the family lacks
#'
#' @param family A string.
#' @param parameters A list as from `coef()`.
#' @noRd
check_parameter_space <- function(family, parameters) {
  zero_diagonal <- c("Phi", "Lambda", if (family %in% zero_diagonal_families) "Theta")
  for (arg in zero_diagonal) {
    if (any(Matrix::diag(parameters[[arg]]) != 0)) {
      stop_zipgm("parameter", "{.arg {arg}} must have a zero diagonal in the {family} family.")
    }
  }
  if (family == "poisson" && any(parameters$Theta@x > 0)) {
    stop_zipgm("parameter", c(
      "A positive entry of {.arg Theta} gives the Poisson model infinite mass.",
      i = "The {.val tpoisson} and {.val sqpoisson} families allow such entries."
    ))
  }
  if (family == "normal" && is.null(try_cholesky(-parameters$Theta))) {
    stop_zipgm("parameter", "{.code -Theta} must be positive definite in the normal family.")
  }
}

#' The Cholesky factor of a sparse symmetric matrix, or `NULL` if it is not positive definite
#'
#' @param x A sparse matrix.
#' @noRd
try_cholesky <- function(x) {
  tryCatch(
    suppressWarnings(Matrix::Cholesky(Matrix::forceSymmetric(x), LDL = FALSE, super = NA)),
    error = function(condition) NULL
  )
}

#' The pairs of taxa with any interaction
#'
#' @param parameters A list as from `coef()`.
#' @return A list of `from` and `to` (indices, `from < to`) and `weights`, a matrix with a row for
#'   each pair and the columns `Theta[j, l]`, `Phi[l, j]`, `Phi[j, l]` and `Lambda[j, l]`.
#' @noRd
find_interacting_pairs <- function(parameters) {
  matrices <- list(parameters$Theta, Matrix::t(parameters$Phi), parameters$Phi, parameters$Lambda)
  linked <- Matrix::mat2triplet(Matrix::drop0(Matrix::triu(Reduce(`+`, lapply(matrices, abs)), 1)))
  pairs <- cbind(linked$i, linked$j)
  weights <- vapply(matrices, function(interactions) interactions[pairs], numeric(nrow(pairs)))
  list(from = linked$i, to = linked$j, weights = matrix(weights, ncol = 4))
}

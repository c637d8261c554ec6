#' The coefficients of a fit
#'
#' Gives the parameters of the joint density, equation 2.16 of Koplin (2023), on the transformed
#' data. The presence terms depend on where abundance has its zero, so their signs mean little:
#' read effects from [selected_taxa()] and [edge_table()].
#'
#' @param object A result of [zipgm()] or [cv_zipgm()].
#' @param ... Must be empty.
#' @param lambda_taxa,lambda_edges Numbers on the fit's grid; `NULL` is the chosen or only value, or
#'   the average that [cv_zipgm()] made.
#' @return A list with an entry or row for every taxon of the table: the intercepts `eta0` and `xi0`
#'   at the mean covariates; the coefficients `Gamma` and `Psi` on the centred functions of the
#'   outcome; and the sparse interactions `Theta`, `Phi` and `Lambda`. `Phi[j, l]` multiplies the
#'   presence of j by the abundance of l. A component that was not modelled has zeros.
#'
#'   Its attribute `parts` flags the modelled components. Its attribute `covariates` has their
#'   `centre` and the coefficients `eta` and `xi`. With covariates, the zero-inflated count families
#'   also subtract from `xi` the change in Z+ that the coefficients `offset` make from
#'   `offset_intercept`.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5
#' )
#' str(coef(fit)$Gamma)
#' @export
coef.zipgm <- function(object, ..., lambda_taxa = NULL, lambda_edges = NULL) {
  check_no_dots(...)
  object <- migrate_format(object)
  point <- get_fit_coefficients(object, get_grid_index(object, lambda_taxa, lambda_edges))
  features <- object$features
  natural <- add_presence_offsets(object, compute_natural_parameters(object, point))
  taxa <- colnames(object$design$counts)
  expand_to_taxa <- function(x, names = NULL) {
    wide <- matrix(0, length(taxa), NCOL(x), dimnames = list(taxa, names))
    wide[features$columns, ] <- x
    wide
  }
  build_sparse <- function(i, j, x) {
    Matrix::sparseMatrix(
      features$columns[i[x != 0]],
      features$columns[j[x != 0]],
      x = x[x != 0],
      dims = rep(length(taxa), 2),
      dimnames = list(taxa, taxa)
    )
  }
  # The Ising model's only statistic is presence, which the thesis calls T.
  component <- if (object$settings$family == "ising") 2:1 else 1:2
  edges <- t(natural$edges)[if (component[1] == 1) 1:4 else 4:1, , drop = FALSE]
  from <- point$endpoints[1, ]
  to <- point$endpoints[2, ]
  diagonal <- seq_along(features$columns)
  covariates <- list(centre = object$covariate_map$centre)
  covariates[c("eta", "xi")] <- lapply(
    natural$covariates[component], expand_to_taxa, names(covariates$centre)
  )
  if (!is.null(natural$offset)) {
    covariates$offset_intercept <- expand_to_taxa(natural$offset[, 1])[, 1]
    covariates$offset <- expand_to_taxa(
      natural$offset[, -1, drop = FALSE], names(covariates$centre)
    )
  }
  structure(
    list(
      eta0 = stats::setNames(c(expand_to_taxa(natural$intercepts[[component[1]]])), taxa),
      xi0 = stats::setNames(c(expand_to_taxa(natural$intercepts[[component[2]]])), taxa),
      Gamma = expand_to_taxa(natural$effects[[component[1]]], object$outcome$names),
      Psi = expand_to_taxa(natural$effects[[component[2]]], object$outcome$names),
      Theta = build_sparse(
        c(from, to, diagonal), c(to, from, diagonal), c(edges[1, ], edges[1, ], natural$theta)
      ),
      Phi = build_sparse(c(from, to), c(to, from), c(edges[2, ], edges[3, ])),
      Lambda = build_sparse(c(from, to), c(to, from), c(edges[4, ], edges[4, ]))
    ),
    parts = expand_to_taxa(t(features$scale), c("abundance", "presence")) > 0,
    covariates = covariates
  )
}

#' The whitened coefficients at a row of a fit's grid; see `get_path_point()`
#'
#' @param fit A `zipgm` object.
#' @param row An integer.
#' @noRd
get_fit_coefficients <- function(fit, row) {
  if (!fit$settings$average) {
    return(get_path_point(fit$path, row, length(fit$features$columns)))
  }
  effects <- get_whitened_effects(fit, row)
  point <- solve_conditional_networks(
    list(fit$design), fit$settings, list(effects), fit$grid$lambda_edges[row]
  )[[1]]
  if (point$status != "converged") {
    warn_zipgm("convergence", "The edges did not converge: the solver {point$status}.")
  }
  point
}

#' The whitened B at a row of a fit's grid, which needs no edges
#'
#' @inheritParams get_fit_coefficients
#' @noRd
get_whitened_effects <- function(fit, row) {
  get_path_effects(fit$path, row, length(fit$features$columns))
}

#' Undo the whitening of coefficients, leaving abundance centred
#'
#' @param whitened An array: `m` vectors of coefficients by 2 components by whitened features by
#'   taxa.
#' @param scale A matrix: 2 components by taxa.
#' @param map A matrix: features by whitened features.
#' @param m An integer.
#' @return A list of two matrices, for abundance and for presence, with `m` rows for each taxon and
#'   a column for each feature.
#' @noRd
unwhiten_coefficients <- function(whitened, scale, map, m = 1) {
  whitened <- aperm(array(whitened, c(m, 2, ncol(map), ncol(scale))), c(1, 4, 3, 2))
  lapply(1:2, function(component) {
    tcrossprod(matrix(whitened[, , , component], m * ncol(scale)), map) *
      repeat_by_column(scale[component, ], m)
  })
}

#' The linear map from whitened coefficients to the parameters of the statistics T and nu
#'
#' @inheritParams get_fit_coefficients
#' @param point A list from `get_fit_coefficients()`.
#' @param values A matrix whose `m` rows are laid out as by `flatten_point()`.
#' @return A list of vectors and matrices, with `m` values or rows for each taxon or edge.
#' @noRd
compute_natural_parameters <- function(fit, point, values = t(flatten_point(point)$coef)) {
  features <- fit$features
  scale <- features$scale
  m <- nrow(values)
  index <- index_coefficients(point)
  repeat_values <- function(x) repeat_by_column(c(x), m)
  # The whitened abundance is T - shift * nu - centre; a shift without a presence component is a
  # centre.
  shift <- features$shift * features$has_presence
  centre <- features$centre + rbind(features$shift - shift, 0)
  remove_shift <- function(x) list(x[[1]], x[[2]] - repeat_values(shift) * x[[1]])
  fixed <- unwhiten_coefficients(values[, index$unpenalised[-1, ]], scale, get_fixed_map(fit), m)

  from <- point$endpoints[1, ]
  to <- point$endpoints[2, ]
  edge_scale <- scale[c(1, 2, 1, 2), from, drop = FALSE] * scale[c(1, 1, 2, 2), to, drop = FALSE]
  edges <- matrix(values[, c(t(index$edges))] * repeat_values(t(edge_scale)), ncol = 4)
  # An edge multiplies the other taxon's centred statistics, so it moves both intercepts.
  multiply_centres <- function(entries, taxa) {
    rowSums(edges[, entries, drop = FALSE] * repeat_values(t(centre[, taxa, drop = FALSE])))
  }
  incidence <- Matrix::sparseMatrix(
    seq_along(point$endpoints), c(from, to),
    x = 1, dims = c(length(point$endpoints), ncol(scale))
  )
  for (component in 1:2) {
    products <- c(
      multiply_centres(component + c(0, 2), to), multiply_centres(2 * component - 1:0, from)
    )
    fixed[[component]][, 1] <- fixed[[component]][, 1] -
      as.vector(matrix(products, m) %*% incidence)
  }
  edges[, c(2, 4)] <- edges[, c(2, 4)] - repeat_values(shift[from]) * edges[, c(1, 3)]
  edges[, 3:4] <- edges[, 3:4] - repeat_values(shift[to]) * edges[, 1:2]

  fixed <- remove_shift(fixed)
  prevalence <- ifelse(features$has_presence, features$centre[2, ], 1)
  theta <- c(values[, index$unpenalised[1, ]]) * repeat_values(scale[1, ]^2 * sqrt(prevalence))
  if (fit$settings$family != "fpoisson") {
    fixed[[1]][, 1] <- fixed[[1]][, 1] - theta * repeat_values(features$shift)
    fixed[[2]][, 1] <- fixed[[2]][, 1] + theta * repeat_values(shift^2 / 2)
  } else {
    # The kernel centres the statistic of theta; see src/family/fixed-length.c.
    means <- unname(Matrix::colMeans(fit$design$counts))
    mean_total <- sum(means[c(features$columns, features$transform$reference)])
    fixed[[1]][, 1] <- fixed[[1]][, 1] +
      theta * repeat_values(mean_total / 2 - means[features$columns])
  }
  list(
    intercepts = lapply(fixed, function(x) x[, 1]),
    effects = remove_shift(
      unwhiten_coefficients(values[, c(index$effects)], scale, fit$basis_map$map, m)
    ),
    covariates = lapply(fixed, function(x) x[, -1, drop = FALSE]), theta = theta, edges = edges
  )
}

#' The whitening of the constant and the covariates
#'
#' @inheritParams get_fit_coefficients
#' @noRd
get_fixed_map <- function(fit) {
  as.matrix(Matrix::bdiag(1, fit$covariate_map$map))
}

#' Add the constant presence offsets of the zero-inflated count families to natural parameters
#'
#' @inheritParams get_fit_coefficients
#' @param natural A list from `compute_natural_parameters()`, for one vector of coefficients.
#' @noRd
add_presence_offsets <- function(fit, natural) {
  if (length(fit$offset_coef) == 0) {
    return(natural)
  }
  features <- fit$features
  whitened <- matrix(fit$offset_coef, ncol = ncol(features$scale))[-1, ]
  offset <- unwhiten_coefficients(whitened, features$scale, get_fixed_map(fit))[[1]]
  truncation <- features$transform$truncation %||% Inf
  log_partition <- compute_log_poisson_partition(offset[, 1], truncation)
  shifted <- features$shift * features$has_presence * offset
  natural$intercepts[[2]] <- natural$intercepts[[2]] + shifted[, 1] -
    log_partition * (features$has_abundance & features$has_presence)
  natural$covariates[[2]] <- natural$covariates[[2]] + shifted[, -1, drop = FALSE]
  c(natural, list(offset = offset))
}

#' The log partition function of the Poisson distribution on the counts from 1 to `truncation`
#'
#' @param eta A numeric vector: the log rates.
#' @param truncation A number.
#' @noRd
compute_log_poisson_partition <- function(eta, truncation) {
  with_zero <- exp(eta) + stats::ppois(truncation, exp(eta), log.p = TRUE)
  with_zero + log(-expm1(-with_zero))
}

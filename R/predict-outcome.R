# A predictor maps the reduction and the user's covariates to a "link": logits against the first
# class, the kernel estimate of a numeric outcome, or a log hazard ratio. Links are arrays of
# samples by columns by grid points.

#' Estimate the reduction and the predictors of Table 5.1 at several grid points
#'
#' @inheritParams fit_reducer
#' @return Plain data: `reducer`, `predictor`, and the `baseline` predictor of the covariates alone.
#' @noRd
fit_predictors <- function(problem, path, settings) {
  reduced <- fit_reducer(problem, path, settings)
  list(
    reducer = reduced$reducer,
    predictor = fit_predictor(problem, reduced$scores, length(path$n_taxa), settings),
    baseline = fit_predictor(problem, reduced$scores[, 0, drop = FALSE], 1, settings)
  )
}

#' The predictor that suits the outcome, at several points
#'
#' @inheritParams fit_reducer
#' @param scores The training samples' scores, from `fit_reducer()`.
#' @param points An integer.
#' @noRd
fit_predictor <- function(problem, scores, points, settings) {
  y <- problem$design$y
  inputs <- list(shared = problem$user_covariates, scores = scores, points = points)
  c(get_outcome_type(y)$fit_predictor(inputs, y, problem, settings), problem["user_whitening"])
}

# The standard rule for a logistic regression. With fewer, discriminant analysis is more efficient
# (Efron 1975), and it costs far less with many classes or covariates.
min_samples_per_coefficient <- 10

#' Logistic regressions, or for an averaged fit with few samples, discriminant analyses
#'
#' @inheritParams fit_multinomial
#' @inheritParams fit_reducer
#' @noRd
fit_classifier <- function(inputs, y, problem, settings) {
  size <- (nlevels(y) - 1) * (ncol(inputs$shared) + ncol(inputs$scores) / inputs$points)
  if (settings$average && length(y) < min_samples_per_coefficient * size) {
    fit_discriminant(inputs, y)
  } else {
    fit_multinomial(inputs, y, settings$threads)
  }
}

#' Linear discriminant analyses, laid out as by `fit_multinomial()`
#'
#' A fraction 1/n of the inputs' total variance is added to their variance within classes, which is
#' zero where a reduction separates its training samples. A class missing from a fold counts as
#' half a sample at the centre.
#'
#' @inheritParams fit_multinomial
#' @noRd
fit_discriminant <- function(inputs, y) {
  indicators <- build_class_indicators(y)
  whitening <- estimate_whitening(indicators)
  f <- apply_whitening(whitening, indicators)
  sizes <- tabulate(y, nlevels(y))
  nodes <- apply_whitening(whitening, rbind(0, diag(nlevels(y) - 1))) * (sizes > 0)
  coef <- lapply(fit_inverse_regressions(inputs, f, ridge = 1 / length(y)), function(fit) {
    logits <- rbind(
      log(pmax(sizes, 0.5)) - rowSums(nodes %*% fit$separation * nodes) / 2,
      tcrossprod(fit$direction, nodes)
    )
    logits[, -1, drop = FALSE] - logits[, 1]
  })
  list(coef = array(unlist(coef), c(dim(coef[[1]]), inputs$points)))
}

#' Regress the inputs on whitened functions of the outcome, with coefficients S and covariance V
#'
#' @inheritParams fit_multinomial
#' @param f A numeric matrix.
#' @param ridge A number: the fraction of each input's variance that is added to V.
#' @return For each point, a list: the `direction` V^-1 S, and the `separation` S' V^-1 S.
#' @noRd
fit_inverse_regressions <- function(inputs, f, ridge) {
  width <- ncol(inputs$scores) / inputs$points
  x <- if (ncol(inputs$shared) > 0) cbind(inputs$shared, inputs$scores) else inputs$scores
  all_coefficients <- crossprod(x, f) / nrow(f)
  all_covariances <- crossprod(x) / nrow(f)
  shared <- seq_len(ncol(inputs$shared))
  lapply(seq_len(inputs$points), function(point) {
    columns <- c(shared, length(shared) + (point - 1) * width + seq_len(width))
    coefficients <- direction <- all_coefficients[columns, , drop = FALSE]
    if (length(coefficients) > 0) {
      covariance <- all_covariances[columns, columns, drop = FALSE]
      diagonal <- seq.int(1, length(covariance), ncol(covariance) + 1)
      # A constant input has coefficients of 0, whatever its variance is taken to be.
      covariance[diagonal] <- (1 + ridge) * covariance[diagonal] + (covariance[diagonal] == 0)
      direction <- solve.default(covariance - tcrossprod(coefficients), coefficients, tol = 0)
    }
    list(direction = direction, separation = crossprod(coefficients, direction))
  })
}

#' Logistic or multinomial regressions
#'
#' @param inputs A list: `shared` and `scores` matrices of centred inputs, and the number of
#'   `points` whose columns follow one another in `scores`.
#' @param y A factor.
#' @param threads `NULL` or an integer.
#' @return A list with `coef`: constant, shared inputs and scores by link columns by points.
#' @noRd
fit_multinomial <- function(inputs, y, threads) {
  params <- list(
    label = as.integer(y) - 1L, n_classes = nlevels(y), common = cbind(1, inputs$shared),
    by_point = inputs$scores, points = inputs$points
  )
  list(coef = run_batch(C_fit_multinomial, params, threads))
}

#' The links of some samples at every point of a predictor
#'
#' @param predictor A `predictor` or `baseline` from `fit_predictors()`.
#' @param covariates The user's covariates, as a numeric matrix.
#' @param scores A matrix from `reduce_samples()`; a baseline reads none of its columns.
#' @inheritParams fit_multinomial
#' @noRd
evaluate_predictor <- function(predictor, covariates, scores, threads = 1L) {
  size <- dim(predictor$coef)
  shared <- cbind(1, apply_whitening(predictor$user_whitening, covariates))
  width <- size[1] - ncol(shared)
  local_one_blas_thread()
  links <- .Call(C_compute_links, list(
    n = nrow(shared), points = size[3], n_links = size[2], n_common = ncol(shared), width = width,
    common = shared, by_point = if (width > 0) scores else numeric(), coef = predictor$coef
  ), NULL)
  if (is.null(predictor$outcome)) {
    return(links)
  }
  params <- list(scores = links, n = nrow(shared), n_basis = size[2], points = size[3])
  run_batch(C_compute_kernel_means, c(predictor, params), threads)
}

#' Class probabilities from a matrix of logits against the first class
#'
#' @param logits A numeric matrix.
#' @noRd
compute_class_probabilities <- function(logits) {
  logits <- cbind(0, logits)
  weights <- exp(logits - logits[cbind(seq_len(nrow(logits)), max.col(logits, "first"))])
  weights / rowSums(weights)
}

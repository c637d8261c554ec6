#' The Gaussian kernel estimator of Adragni and Cook (2009), whose bandwidth comes from the model
#'
#' A training outcome is weighted by the normal density of the inputs around their fit at that
#' outcome. The log weight is linear in the inputs, with coefficients `coef` on f(y).
#'
#' @inheritParams fit_multinomial
#' @param nodes A list from `build_kernel_nodes()`.
#' @noRd
fit_model_kernel <- function(inputs, nodes) {
  node_f <- nodes$f
  # The ridge serves reductions of lower rank, and inputs that fit the outcome exactly.
  fits <- fit_inverse_regressions(inputs, nodes$sample_f, ridge = 1e-8)
  coef <- array(0, c(dim(fits[[1]]$direction) + 1:0, inputs$points))
  coef[-1, , ] <- unlist(lapply(fits, `[[`, "direction"))
  log_weight <- vapply(fits, function(fit) {
    log(nodes$count) - rowSums(node_f %*% fit$separation * node_f) / 2
  }, nodes$count)
  list(
    coef = coef, outcome = nodes$outcome, basis = matrix(node_f, length(node_f), inputs$points),
    log_weight = matrix(log_weight, ncol = inputs$points)
  )
}

#' A training set's outcome nodes, with the whitened f(y) at each (`f`) and each sample (`sample_f`)
#'
#' @param problem A list from `prepare_training_set()`.
#' @noRd
build_kernel_nodes <- function(problem) {
  nodes <- build_outcome_nodes(problem$design$y)
  whitening <- estimate_whitening(problem$basis)
  f <- apply_whitening(problem$basis_map, evaluate_outcome_basis(problem$outcome, nodes$outcome))
  c(nodes, lapply(list(f = f, sample_f = problem$basis), apply_whitening, whitening = whitening))
}

#' The Gaussian kernel estimator of chapter 7, whose bandwidth is the median distance between
#' training samples
#'
#' @inheritParams fit_multinomial
#' @param y A numeric vector.
#' @noRd
fit_median_kernel <- function(inputs, y) {
  width <- ncol(inputs$scores) / inputs$points
  size <- ncol(inputs$shared) + width
  coef <- array(0, c(1 + size, size, inputs$points))
  basis <- matrix(0, length(y) * size, inputs$points)
  log_weight <- matrix(0, length(y), inputs$points)
  # A thousand samples pin the median down, and keep its cost from growing with their square.
  subsample <- order(y)[unique(round(seq(1, length(y), length.out = 1000)))]
  for (point in seq_len(inputs$points)) {
    x <- cbind(inputs$shared, get_point_columns(inputs$scores, point, width))
    map <- estimate_whitening(x)$map
    if (ncol(map) > 0) {
      distances <- stats::dist(x[subsample, , drop = FALSE] %*% map)
      coef[-1, seq_len(ncol(map)), point] <- map / stats::median(distances[distances > 1e-8])
      nodes <- x %*% matrix(coef[-1, , point], size)
      basis[, point] <- nodes
      log_weight[, point] <- -rowSums(nodes^2) / 2
    }
  }
  list(coef = coef, outcome = y, basis = basis, log_weight = log_weight)
}

#' The distinct training outcomes and their counts
#'
#' Beyond `max_nodes` of them, neighbours are merged, so that predicting stays linear in the
#' samples.
#'
#' @param y A numeric vector.
#' @param max_nodes An integer.
#' @noRd
build_outcome_nodes <- function(y, max_nodes = 128) {
  y <- unname(y)[order(y, method = "radix")]
  node <- cumsum(y != c(-Inf, y[-length(y)]))
  if (max(node) > max_nodes) {
    # Half the cuts go by rank and half by value, so both the mode and the tails are resolved.
    node <- as.integer(max_nodes / 2 * (node / max(node))) +
      as.integer(max_nodes / 2 * ((y - y[1]) / (y[length(y)] - y[1])))
  }
  count <- as.double(tabulate(node + 1L))
  count <- count[count > 0]
  last <- cumsum(count)
  # Sums about each node's largest outcome make an unmerged one exact.
  excess <- diff(c(0, cumsum(y - rep.int(y[last], count))[last]))
  list(outcome = y[last] + excess / count, count = count)
}

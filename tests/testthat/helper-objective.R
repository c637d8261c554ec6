# The objective and its optimality conditions, from coef() and the raw table alone.

# Small counts with dependence between neighbours and an outcome that moves the first two taxa.
small_counts <- function(n = 120, p = 6, classes = 2, seed = 1) {
  set.seed(seed)
  y <- if (classes > 0) factor(rep_len(letters[seq_len(classes)], n)) else stats::rnorm(n)
  latent <- matrix(stats::rnorm(n * p), n)
  for (j in seq_len(p)[-1]) {
    latent[, j] <- 0.8 * latent[, j] + (-1)^j * 0.6 * latent[, j - 1]
  }
  latent[, 1:2] <- latent[, 1:2] + 0.6 * c(scale(as.numeric(y)))
  x <- stats::rbinom(n * p, 1, stats::plogis(1 + latent)) *
    stats::rpois(n * p, exp(1.2 + 0.4 * latent))
  x <- matrix(x, n, dimnames = list(paste0("s", seq_len(n)), paste0("t", seq_len(p))))
  x[rowSums(x) == 0, p] <- 1
  list(x = x, y = y)
}

build_outcome_basis <- function(y, degree = 1) {
  f <- if (is.factor(y)) {
    diag(nlevels(y))[y, -1, drop = FALSE]
  } else {
    outer(y - mean(y), 1:degree, `^`)
  }
  scale(f, scale = FALSE)
}

# What the oracle knows of a model: its statistics and the distribution of a taxon's values.
build_oracle_table <- function(x, family, zero_inflated) {
  present <- (x != 0) + 0
  abundance <- switch(
    family,
    normal = ifelse(x > 0, log(x / rowSums(x)), if (zero_inflated) 0 else log(0.5 / rowSums(x))),
    ising = present,
    x
  )
  top <- switch(family, ising = 1, tpoisson = max(x), 150)
  list(
    abundance = abundance,
    present = present,
    family = family,
    zero_inflated = zero_inflated,
    support = (zero_inflated + 0):top
  )
}

# Z+ (Z without zero inflation) and the first two moments of T, by formula or by summing.
compute_oracle_moments <- function(table, eta, theta) {
  if (table$family == "normal") {
    mean <- -eta / theta
    return(list(
      z = eta * mean / 2 + log(-2 * pi / theta) / 2,
      mean = mean,
      square = mean^2 - 1 / theta
    ))
  }
  support <- table$support
  weights <- exp(outer(eta, support) - rep(lfactorial(support), each = length(eta)))
  total <- rowSums(weights)
  list(
    z = log(total),
    mean = drop(weights %*% support) / total,
    square = drop(weights %*% support^2) / total
  )
}

# The loss, and each statistic's conditional mean less its value.
compute_oracle_residuals <- function(table, coefs, f, covariates = NULL) {
  theta <- Matrix::diag(coefs$Theta)
  n <- nrow(f)
  eta <- rep(coefs$eta0, each = n) +
    f %*% t(coefs$Gamma) +
    table$abundance %*% (as.matrix(coefs$Theta) - diag(theta)) +
    table$present %*% as.matrix(coefs$Phi)
  xi <- rep(coefs$xi0, each = n) +
    f %*% t(coefs$Psi) +
    table$present %*% as.matrix(coefs$Lambda) +
    table$abundance %*% t(as.matrix(coefs$Phi))
  coefficients <- attr(coefs, "covariates")
  if (!is.null(covariates)) {
    covariates <- scale(covariates, scale = FALSE)
    eta <- eta + covariates %*% t(coefficients$eta)
    xi <- xi + covariates %*% t(coefficients$xi)
  }
  if (!is.null(coefficients[["offset"]])) {
    at_mean <- rep(coefficients$offset_intercept, each = n)
    xi <- xi -
      compute_oracle_moments(table, c(at_mean + covariates %*% t(coefficients[["offset"]])))$z +
      compute_oracle_moments(table, at_mean)$z
  }
  theta <- rep(theta, each = n)
  moments <- compute_oracle_moments(table, c(eta), theta)
  probability <- if (table$zero_inflated) stats::plogis(xi + moments$z) else 1
  normaliser <- if (table$zero_inflated) log1p(exp(xi + moments$z)) - xi *
    table$present else moments$z
  list(
    loss = sum(normaliser - eta * table$abundance - theta * table$abundance^2 / 2) / n,
    abundance = probability * moments$mean - table$abundance,
    presence = probability - table$present,
    square = probability * moments$square - table$abundance^2
  )
}

get_taxon_statistics <- function(table, j, first = table$abundance, second = table$present) {
  cbind(first[, j], if (table$zero_inflated) second[, j])
}

# H and M of one taxon.
compute_oracle_metric <- function(table, j, scaling) {
  s <- get_taxon_statistics(table, j)
  mean <- colMeans(s)
  moments <- crossprod(s) / nrow(s)
  if (scaling == "fisher" && table$family != "normal") {
    prevalence <- if (table$zero_inflated) mean[2] else 1
    eta <- stats::uniroot(
      function(eta) prevalence * compute_oracle_moments(table, eta)$mean - mean[1],
      c(-5, 4),
      tol = 1e-12
    )$root
    moments[1, 1] <- prevalence * compute_oracle_moments(table, eta)$square
  }
  covariance <- moments - tcrossprod(mean)
  switch(
    scaling,
    robust = list(h = covariance, m = covariance),
    fisher = list(h = covariance, m = moments),
    none = list(h = diag(1), m = 2 * diag(1))
  )
}

# Every block's coefficients and gradient, in coordinates where its norm is the plain one.
compute_oracle_blocks <- function(table, coefs, f, residuals, scaling, force = 0 * coefs$Theta) {
  n <- nrow(f)
  p <- ncol(table$abundance)
  parts <- seq_len(1 + table$zero_inflated)
  metric <- lapply(seq_len(p), compute_oracle_metric, table = table, scaling = scaling)
  residual <- function(j) get_taxon_statistics(table, j, residuals$abundance, residuals$presence)
  block <- function(taxa, w, g, norm) {
    root <- chol(norm)
    first <- backsolve(root, replace(0 * c(g), 1, 1), transpose = TRUE)
    list(
      taxa = taxa,
      w = drop(root %*% c(w)),
      g = backsolve(root, c(g), transpose = TRUE),
      constraint_normal = if (table$family == "poisson" && length(taxa) == 2 && w[1] == 0) {
        first / sqrt(sum(first^2))
      }
    )
  }
  basis_moments <- if (scaling == "none") diag(ncol(f)) else crossprod(f) / n
  effects <- lapply(seq_len(p), function(j) {
    w <- rbind(coefs$Gamma[j, ], coefs$Psi[j, ])[parts, ]
    block(j, w, crossprod(residual(j), f) / n, kronecker(basis_moments, metric[[j]]$h))
  })
  dense <- lapply(coefs[c("Theta", "Phi", "Lambda")], as.matrix)
  edges <- utils::combn(p, 2, simplify = FALSE, function(pair) {
    j <- pair[1]
    l <- pair[2]
    w <- matrix(c(dense$Theta[j, l], dense$Phi[j, l], dense$Phi[l, j], dense$Lambda[j, l]), 2)[
      parts,
      parts
    ]
    g <- crossprod(residual(j), get_taxon_statistics(table, l)) +
      crossprod(get_taxon_statistics(table, j), residual(l))
    g[1] <- g[1] + n * force[j, l]
    block(
      pair,
      w,
      g / n,
      kronecker(metric[[l]]$m, metric[[j]]$h) + kronecker(metric[[l]]$h, metric[[j]]$m)
    )
  })
  c(effects, edges)
}

# The penalty, and the distance from zero to the objective's subdifferential over the blocks.
check_oracle_conditions <- function(blocks, lambda_taxa, lambda_edges, hierarchical) {
  norm <- function(x) sqrt(sum(x^2))
  is_edge <- lengths(lapply(blocks, `[[`, "taxa")) == 2
  size <- vapply(blocks, function(b) norm(b$w), 1)
  in_row <- vapply(blocks, function(b) which(!is_edge) %in% b$taxa, logical(sum(!is_edge)))
  in_row[, is_edge] <- in_row[, is_edge] & hierarchical
  rows <- sqrt(drop(in_row %*% size^2))
  left <- vapply(
    seq_along(blocks),
    function(k) {
      b <- blocks[[k]]
      own <- is_edge[k] * lambda_edges
      g <- b$g +
        if (size[k] > 0) b$w * (own / size[k] + sum(lambda_taxa / rows[in_row[, k]])) else 0
      if (!is.null(b$constraint_normal)) {
        g <- g - min(sum(g * b$constraint_normal), 0) * b$constraint_normal
      }
      if (size[k] > 0) norm(g) else max(norm(g) - own, 0)
    },
    1
  )
  # Each zero row may absorb a vector of length lambda_taxa from its blocks.
  absorbed <- 0 * in_row
  for (row in rep(which(rows == 0), 500)) {
    offered <- in_row[row, ] * pmax(left - colSums(absorbed) + absorbed[row, ], 0)
    absorbed[row, ] <- offered * min(1, lambda_taxa / norm(offered))
  }
  list(
    penalty = lambda_taxa * sum(rows) + lambda_edges * sum(size[is_edge]),
    violation = max(left - colSums(absorbed))
  )
}

# The largest violation of any optimality condition at each grid point, and the objective there.
check_optimality <- function(fit, x, y, degree = 1, rows = TRUE) {
  settings <- fit$settings
  table <- build_oracle_table(x, settings$family, settings$zero_inflated)
  f <- build_outcome_basis(y, degree)
  grid <- tidy(fit)[rows, ]
  do.call(
    rbind,
    Map(
      function(lambda_taxa, lambda_edges) {
        coefs <- coef(fit, lambda_taxa = lambda_taxa, lambda_edges = lambda_edges)
        residuals <- compute_oracle_residuals(table, coefs, f)
        blocks <- compute_oracle_blocks(table, coefs, f, residuals, settings$scaling)
        conditions <- check_oracle_conditions(
          blocks,
          lambda_taxa,
          lambda_edges,
          settings$penalty == "hierarchical"
        )
        free <- c(
          "abundance",
          if (table$zero_inflated) "presence",
          if (table$family == "normal") "square"
        )
        intercepts <- abs(unlist(lapply(residuals[free], colMeans)))
        data.frame(
          violation = max(conditions$violation, intercepts),
          objective = residuals$loss + conditions$penalty
        )
      },
      grid$lambda_taxa,
      grid$lambda_edges
    )
  )
}

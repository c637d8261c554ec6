# The marginal test of vignette("methods") in plain R, for counts of independent samples. It shares
# no code with the package. `basis` is orthonormal, and `contrast` is a residual on it.

match_reference_depths <- function(log_depth, contrast) {
  sides <- split(seq_along(contrast), contrast > 0)
  sides <- lapply(sides, function(rows) rows[order(log_depth[rows])])
  ends <- lapply(sides, function(rows) cumsum(abs(contrast[rows])) / sum(abs(contrast[rows])))
  grid <- sort(unique(c(0, unlist(ends))))
  midpoints <- grid[-1] - diff(grid) / 2
  owners <- Map(function(rows, end) rows[findInterval(midpoints, end, TRUE) + 1], sides, ends)
  target <- pmin(log_depth[owners[[1]]], log_depth[owners[[2]]])
  sums <- rowsum(cbind(rep(target, 2), 1) * diff(grid), unlist(owners))
  # Samples of one side and one depth share their rate.
  sums <- apply(sums, 2, ave, contrast > 0, log_depth)
  pmin(exp(sums[, 1] / sums[, 2] - log_depth), 1)
}

refine_reference_offsets <- function(x, weight, offset) {
  logs <- log(replace(x, x == 0, NA))[, weight > 0]
  count <- colSums(!is.na(logs))
  for (iteration in 1:2) {
    residuals <- scale(logs - offset, scale = FALSE)
    squares <- colSums(residuals^2, na.rm = TRUE)
    pooled <- sum(squares) / sum(pmax(count - 1, 0))
    precision <- weight[weight > 0] * count / nrow(x) * pooled * (count + 4) /
      (squares + 5 * pooled)
    is_present <- !is.na(logs)
    offset <- offset +
      drop(replace(residuals, !is_present, 0) %*% precision / (1 + is_present %*% precision))
  }
  offset
}

compute_reference_scores <- function(x, weight, contrast, uniforms) {
  offset <- log1p(drop(x %*% weight))
  rate <- match_reference_depths(offset, contrast)
  x[] <- qbinom(uniforms, x, rate)
  offset <- refine_reference_offsets(x, weight, offset + log(rate))
  apply(x / exp(offset), 2, function(v) {
    replace(v, v > 0, (rank(v[v > 0]) - 0.5) / sum(v > 0) + mean(v == 0) / 2)
  })
}

compute_reference_cumulants <- function(features, contrast, basis) {
  n <- nrow(basis)
  d <- n - ncol(basis)
  project <- function(v) drop(basis %*% crossprod(basis, v))
  r <- features - project(features)
  inflation <- 1 / (1 - rowSums(basis^2))
  squares <- contrast^2 * inflation
  m2 <- pmax(project(squares), 0.1 * mean(project(squares)))
  ratio <- sum(contrast^2) * n / d / sum(m2)
  m2 <- m2 * ratio
  m4 <- pmax(project(squares^2) * ratio^2, m2^2)
  normal <- 3 * d / (d + 2)
  a4 <- d * (d + 2) / ((d - 1) * (d - 2)) * (m4 - normal * m2^2)
  u <- colSums(contrast * r)
  k2 <- colSums(m2 * r^2)
  k3 <- colSums(project((contrast * inflation)^3) * r^3)
  k4 <- colSums(a4 * r^4) - (6 / (d + 2) + normal * sum(a4) / sum(m2)^2) * k2^2
  sandwich <- colSums(ratio * squares * r^2)
  noise <- (colSums((m4 - m2^2) * r^4) - k3^2 / k2) / k2^2 - sum(m4 - m2^2) / sum(m2)^2
  noise[noise < 1e-6] <- NA
  raw <- (sandwich - k3 / k2 * u) / k2
  agreement <- u^2 / sandwich + 0 * noise
  training <- ((raw - 1) / sqrt(noise))[which(agreement <= median(agreement, na.rm = TRUE))]
  prior <- pmax(1 + sqrt(noise) * mean(training), 1)
  tau <- max(mean((training - mean(training))^2) -
    mean(prior[which(agreement <= median(agreement, na.rm = TRUE))]^2), 0)
  own <- tau / (tau + prior^2)
  effect <- ifelse(is.na(noise), 1, pmax(prior + own * (raw - prior), 1))
  df <- ifelse(is.na(noise), Inf, 2 / (own * noise))
  dispersion <- apply(r, 2, function(v) cor(contrast, resid(lm(v^2 ~ v))))
  effect <- effect + 4 / 7 * (dispersion^2 - 1 / (d + 1))
  list(z = u / sqrt(k2 * effect), skewness = k3 / k2^1.5, kurtosis = k4 / k2^2 - 6 / (df + 2))
}

compute_reference_p_value <- function(z, skewness, kurtosis) {
  kurtosis <- max(kurtosis + skewness^2, skewness^2 - 1.9)
  excess <- kurtosis - 1.5 * skewness^2
  kurtosis <- min(kurtosis, 1.5 * skewness^2 - 0.001)
  size <- 3 * (kurtosis - skewness^2 + 2) / (1.5 * skewness^2 - kurtosis)
  mean <- (1 - skewness * (size + 2) / sqrt(skewness^2 * (size + 2)^2 + 16 * (size + 1))) / 2
  limits <- mean + c(-1, 1) * abs(z) * sqrt(mean * (1 - mean) / (size + 1))
  p <- max(1 - diff(pbeta(limits, size * mean, size * (1 - mean))), 2 * pnorm(-sqrt(2) * abs(z)))
  df <- 4 + 6 / excess
  if (excess > 0.01) 2 * pt(qnorm(p / 2) * sqrt(df / (df - 2)), df) else p
}

estimate_null_probabilities <- function(z) {
  density <- outer(pmin(pmax(z, -10), 10), c(0, -4, -2, 2, 4), dnorm)
  proportion <- c(0.8, rep(0.05, 4))
  for (iteration in 1:30) {
    posterior <- prop.table(t(t(density) * proportion), 1)
    proportion <- (colSums(posterior) + c(10, 0, 0, 0, 0)) / (length(z) + 10)
  }
  pmax(prop.table(t(t(density) * proportion), 1)[, 1], 1 - 2 * proportion[1])
}

run_reference_test <- function(x, y, covariate, uniforms) {
  knots <- quantile(covariate, c(3, 5, 1, 7) / 8)
  basis <- qr.Q(qr(cbind(1, covariate, pmax(outer(covariate, knots, `-`), 0))))
  contrast <- drop(y - basis %*% crossprod(basis, y))
  weight <- eligible <- as.double(colMeans(prop.table(x, 1)^2) <= 0.2^2)
  compute_cumulants <- function(weight) {
    features <- compute_reference_scores(x, weight, contrast, uniforms)
    compute_reference_cumulants(features, contrast, basis)
  }
  for (iteration in 1:8) {
    previous <- weight
    weight <- eligible * estimate_null_probabilities(compute_cumulants(weight)$z)
    if (mean(abs(weight - previous)) < 0.03) break
  }
  p <- do.call(mapply, c(compute_reference_p_value, compute_cumulants(weight)))
  w <- colMeans(x > 0)^0.25 / mean(colMeans(x > 0)^0.25)
  q <- pmax(p.adjust(p / w, "BH"), p)
  null_proportion <- min(2 * (max(w) + sum(w[p > 0.5])) / length(p), 1)
  list(p_value = p, q_value = pmax(null_proportion * q, min(q), p))
}

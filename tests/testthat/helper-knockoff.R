# Correlated columns with mean 0 and variance 1, as a design for the C regressions.
simulate_knockoff_features <- function(n, p, covariates = NULL) {
  x <- matrix(rnorm(n * p), n)
  x <- scale(x + 0.7 * x[, c(2:p, 1)]) * sqrt(n / (n - 1))
  list(x = x[, ], taxon = seq_len(p), unpenalised = cbind(rep(1, n), covariates))
}

# An outcome of the family, which the first four columns act on.
simulate_knockoff_outcome <- function(x, family, classes = 3) {
  signal <- drop(x[, 1:4] %*% c(1, -1, 0.5, 0.5))
  switch(family,
    gaussian = 10 + 3 * (signal + rnorm(nrow(x))),
    poisson = as.double(rpois(nrow(x), exp(1 + signal / 2))),
    cut(rank(signal + rlogis(nrow(x))), if (family == "binomial") 2 else classes)
  )
}

# Copies as the regressions read them: single-precision columns, padded to a multiple of 8 rows.
pack_copies <- function(x) {
  padded <- rbind(x, matrix(0, -nrow(x) %% 8, ncol(x)))
  bytes <- writeBin(c(padded), raw(), size = 4)
  list(copies = readBin(bytes, "integer", length(padded)), copy_count = 1)
}

# The inverse, without the columns' scales.
unpack_copies <- function(copies, features) {
  n <- nrow(features$x)
  values <- readBin(writeBin(copies, raw()), "double", length(copies), size = 4)
  t(t(matrix(values, n + -n %% 8)[seq_len(n), ]) / get_column_scales(features))
}

# Every variable's W, from statistics that list only those that are not zero.
expand_statistics <- function(statistics, p) {
  replace(numeric(p), statistics$taxon, statistics$w)
}

# The arguments of draw_model_x_copies(), for a table of values.
build_copy_inputs <- function(x, groups = NULL) {
  input_design <- read_design(x, groups = groups, scale = "values")
  plan <- read_knockoff_options("group", 0.1, "knockoff+", 1, "none", 0)
  list(design = input_design, features = build_knockoff_features(input_design, plan))
}

# The coefficients of glmnet or ordinalNet, with a column for each penalty. `covariate` is not
# penalised.
fit_peer_path <- function(x, y, family, penalties, covariate) {
  factors <- c(0, rep(1, ncol(x)))
  if (family %in% c("adjacent", "cumulative")) {
    fit <- ordinalNet::ordinalNet(cbind(covariate, x), y,
      family = if (family == "adjacent") "acat" else family, reverse = family == "cumulative",
      lambdaVals = penalties, penaltyFactors = factors, standardize = FALSE, threshOut = 1e-11,
      threshIn = 1e-11, maxiterOut = 1000, maxiterIn = 1000
    )
    return(abs(utils::tail(t(fit$coefs), ncol(x))))
  }
  # glmnet 5 takes these in `control`. Every version rescales the factors to a mean of 1.
  precision <- list(thresh = 1e-14, maxit = 1e7)
  fit <- do.call(glmnet::glmnet, c(
    list(cbind(covariate, x), y, family, standardize = FALSE),
    list(lambda = penalties * mean(factors), penalty.factor = factors),
    if (utils::packageVersion("glmnet") >= "5") list(control = precision) else precision
  ))
  Reduce(`+`, lapply(c(fit$beta), function(beta) abs(as.matrix(beta))[-1, ]))
}

# Whether each variable or its copy first enters a peer's lasso path within `margin` of |W|, and W
# has the sign of the one that does. Only the `count` largest |W| are compared.
compare_entry_penalties <- function(family, n, p, count, margin = 0.003) {
  covariate <- rnorm(n)
  features <- simulate_knockoff_features(n, p, covariate)
  y <- simulate_knockoff_outcome(features$x + covariate / 2, family, classes = 4)
  permutation <- draw_permutation_indices(1, n)
  outcome <- encode_knockoff_outcome(y, family)
  statistics <- compute_entry_statistics(features, outcome, list(permutations = permutation))
  compared <- utils::head(order(-abs(statistics$w)), count)
  w <- statistics$w[compared]
  taxon <- statistics$taxon[compared]
  penalties <- sort(outer(abs(w), 1 + c(margin, -margin)), decreasing = TRUE)
  x <- cbind(features$x, features$x[permutation, ])
  is_active <- fit_peer_path(x, y, family, penalties, covariate) > 0
  entry <- apply(unname(is_active), 1, function(row) max(penalties[row], 0))
  abs(entry[taxon + p * (w < 0)] / abs(w) - 1) < 1.0001 * margin &
    pmax(entry[taxon], entry[taxon + p]) < abs(w) * (1 + margin)
}

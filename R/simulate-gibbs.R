#' Draw samples from a model
#'
#' A Gibbs sampler updates one taxon at a time by an exact draw from its conditional distribution.
#' By default a pilot run estimates the chains' autocorrelation time, and sets `burn_in` and `thin`
#' so that the draws are close to independent.
#'
#' Samples with the same outcome, covariates and depth share `chains` chains; a sample with a unique
#' setting has a separate chain. Chains start far apart, from nearly empty to nearly full. Those
#' of the most frequent setting give the diagnostics, and a split R-hat above 1.1 raises a warning
#' of class `zipgm_warning_mixing`.
#'
#' A fit takes `y`, `covariates` and `depth` as it did in training. With none of them it draws the
#' training samples again, in order; otherwise those left out are at their means. The draws are on
#' the scale that was modelled, such as log relative abundances, with 0 for an absent taxon.
#'
#' @param object A [zipgm_model()], or a result of [zipgm()] or [cv_zipgm()].
#' @param nsim The number of samples. By default, as many as `y`, `covariates` or `depth` describe.
#' @param seed `NULL`, or a number for [set.seed()]; the caller's random state is then restored.
#' @param y The outcome, for each sample or one for all. Numbers, in a vector or matrix, are
#'   \eqn{f(y)} itself; classes become the centred indicators of each level but the first. The
#'   default is \eqn{f = 0}.
#' @param covariates A numeric vector, matrix or data frame, for a model with coefficients on
#'   covariates.
#' @param depth Library sizes, for the `"fpoisson"` family and for fits that adjust for them.
#' @param burn_in,thin Integers: the sweeps over all taxa that are discarded at the start of a
#'   chain, and the sweeps from one draw to the next.
#' @param chains An integer: the chains for each setting.
#' @param threads An integer, or `NULL` for every available core. The draws do not depend on it.
#' @param ... For a fit, the arguments of the method for models.
#' @return A numeric matrix of `nsim` samples by taxa. Its attribute `"convergence"` has the
#'   largest split R-hat and the smallest effective size over all taxa's values and presences, the
#'   number of `draws` that they describe, and the `burn_in` and `thin` used. Its attribute
#'   `"seed"` is as for [stats::simulate()]: `seed` with the kind of generator, or else the value of
#'   `.Random.seed` before the draws.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, Algorithm 1.
#' @examples
#' Theta <- matrix(c(-1, 0.6, 0.6, -1), 2)
#' model <- zipgm_model("normal", eta0 = c(0, 0), Theta = Theta)
#' x <- simulate(model, 5000, seed = 1)
#' cov(x)
#' solve(-Theta)
#' attr(x, "convergence")
#' @export
simulate.zipgm_model <- function(object, nsim = NULL, seed = NULL, y = NULL, covariates = NULL,
                                 depth = NULL, burn_in = NULL, thin = NULL, chains = 4,
                                 threads = NULL, ...) {
  check_no_dots(...)
  object <- migrate_format(object)
  check_number(nsim, min = 1, max = 2^28, integer = TRUE, null = TRUE)
  check_number(chains, min = 1, max = 1000, integer = TRUE)
  check_chain_arguments(seed, burn_in, thin, threads)
  settings <- build_sample_settings(object, nsim, y, covariates, depth)
  recorded_seed <- get_seed_attribute(seed)
  local_seed(seed)
  sampler <- tune_sampler(new_sampler(object, settings, threads), burn_in, thin)

  # The first setting's chains are of one length, and long enough to diagnose.
  sizes <- settings$sizes
  diagnostic_length <- max(ceiling(sizes[1] / chains), 100)
  sizes[1] <- diagnostic_length * chains
  n_chains <- pmin(sizes, chains)
  setting <- rep(seq_along(sizes), n_chains)
  lengths <- (sizes[setting] + sequence(n_chains) - 1) %/% n_chains[setting]
  draws <- run_chains(sampler, setting, lengths)
  mixing <- diagnose_chains(sampler, draws, chains, diagnostic_length)
  warn_unmixed(mixing$rhat, object$taxa)

  # Taking the first setting's draws from its chains in turn keeps all of them in a small sample.
  interleaved_rows <- t(matrix(seq_len(sizes[1]), diagnostic_length))[seq_len(settings$sizes[1])]
  rows <- c(interleaved_rows, sizes[1] + seq_len(sum(sizes[-1])))
  draws <- draws[rows[order(order(settings$setting_index))], , drop = FALSE]
  if (!is.null(object$reference)) {
    draws <- cbind(draws, settings$totals[settings$setting_index] - rowSums(draws))
  }
  colnames(draws) <- c(object$taxa, object$reference)
  if (!is.null(object$reference) && !is.null(object$training)) {
    draws <- draws[, object$training$columns, drop = FALSE]
  }
  attr(draws, "convergence") <- c(
    rhat = max(mixing$rhat), effective_size = min(mixing$effective_size), draws = sizes[1],
    burn_in = sampler$burn_in, thin = sampler$thin
  )
  attr(draws, "seed") <- recorded_seed
  draws
}

#' Check the arguments that every user of the sampler takes
#'
#' @inheritParams simulate.zipgm_model
#' @noRd
check_chain_arguments <- function(seed, burn_in, thin, threads) {
  check_number(seed, min = -.Machine$integer.max, max = .Machine$integer.max, null = TRUE)
  check_number(burn_in, min = 0, max = 1e9, integer = TRUE, null = TRUE)
  check_number(thin, min = 1, max = 1e9, integer = TRUE, null = TRUE)
  check_threads(threads)
}

#' A model and its settings as the C code reads them
#'
#' @param model A `zipgm_model`.
#' @param settings A list from `build_sample_settings()`.
#' @param threads `NULL` or an integer.
#' @noRd
new_sampler <- function(model, settings, threads) {
  edges <- find_interacting_pairs(model$parameters)
  list(
    model = c(model[c("family", "zero_inflated", "truncation", "constants")], list(
      theta = Matrix::diag(model$parameters$Theta),
      from = edges$from - 1L, to = edges$to - 1L, weights = t(edges$weights)
    )),
    settings = settings[c("eta", "xi", "totals")],
    independent = length(edges$from) == 0 && (is.null(model$reference) || length(model$taxa) == 1),
    taxa = model$taxa, threads = threads
  )
}

#' Add `burn_in` and `thin` to a sampler, from a pilot run where they are not given
#'
#' Two autocorrelation times leave a correlation of about 0.02 between draws.
#'
#' @param sampler A list from `new_sampler()`.
#' @inheritParams simulate.zipgm_model
#' @noRd
tune_sampler <- function(sampler, burn_in, thin) {
  if (sampler$independent) {
    return(c(sampler, burn_in = burn_in %||% 0, thin = thin %||% 1))
  }
  time <- if (is.null(burn_in) || is.null(thin)) estimate_autocorrelation_time(sampler)
  c(sampler, burn_in = burn_in %||% ceiling(30 + 10 * time), thin = thin %||% ceiling(2 * time))
}

#' The longest autocorrelation time of any taxon in the most frequent setting, in sweeps, up to 500
#'
#' @inheritParams tune_sampler
#' @noRd
estimate_autocorrelation_time <- function(sampler) {
  chains <- 8
  length <- 200
  for (thin in c(1, 8, 64)) {
    pilot <- c(sampler, burn_in = 50 * thin, thin = thin)
    draws <- run_chains(pilot, rep(1L, chains), rep(length, chains))
    time <- chains * length / min(diagnose_chains(sampler, draws, chains, length)$effective_size)
    if (time < 8) {
      break
    }
  }
  min(time * thin, 500)
}

#' Run chains, and stack their draws
#'
#' @param sampler A list from `tune_sampler()`.
#' @param setting,lengths Integers: the setting and the number of draws of each chain.
#' @noRd
run_chains <- function(sampler, setting, lengths) {
  check_memory(8 * sum(lengths) * length(sampler$taxa), "Sampling")
  params <- c(sampler, list(
    setting = as.integer(setting - 1), first_row = as.integer(c(0, cumsum(lengths))),
    n_rows = sum(lengths), seeds = draw_seeds(length(setting))
  ))
  draws <- run_batch(C_run_gibbs_chains, params, sampler$threads, "Sampling", sum(lengths))
  check_overflow(colSums(draws), sampler$taxa)
  draws
}

#' Refuse values that overflowed
#'
#' @param totals A numeric vector with a value for each taxon.
#' @param taxa A character vector.
#' @noRd
check_overflow <- function(totals, taxa) {
  overflowed <- taxa[!is.finite(totals)]
  if (length(overflowed) > 0) {
    stop_zipgm("overflow", c(
      "The values of {format_items(overflowed)} are too large to compute.",
      i = "Check the scale of the parameters, the outcome and the covariates."
    ), taxa = overflowed)
  }
}

#' Each taxon's split R-hat and effective size
#'
#' @inheritParams tune_sampler
#' @param draws A matrix whose first rows are the chains, one after another.
#' @param chains,length Integers: how many chains, and the draws in each.
#' @noRd
diagnose_chains <- function(sampler, draws, chains, length) {
  params <- list(draws = draws, chains = chains, length = length)
  run_batch(C_diagnose_mixing, params, sampler$threads, "Checking convergence")
}

#' Warn about chains that have not mixed
#'
#' @param rhat A numeric vector: each taxon's split R-hat.
#' @param taxa A character vector.
#' @noRd
warn_unmixed <- function(rhat, taxa) {
  unmixed <- taxa[rhat > 1.1]
  if (length(unmixed) > 0) {
    warn_zipgm("mixing", c(
      "The chains have not mixed for {format_items(unmixed)}: split R-hat is up to
       {signif(max(rhat), 3)}.",
      i = "Raise {.arg burn_in} and {.arg thin}. Strong edges can make modes that no chain leaves."
    ), taxa = unmixed)
  }
}

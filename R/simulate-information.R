#' The information matrix of a model, in blocks
#'
#' The expected Hessian of one sample's negative log pseudo-likelihood, averaged over the given
#' outcomes and covariates. Where the taxa are independent it has a closed form, whose `taxon` and
#' `outcome` blocks are those of Fisher's information. Elsewhere Gibbs chains estimate it.
#'
#' @param model A [zipgm_model()], or a fit with a chosen grid point.
#' @param y,covariates,depth The samples to average over, as for [simulate.zipgm_model()].
#' @param pairs `"all"`, `"edges"` (the model's) or `"none"`: the pairs of taxa that get a block. By
#'   default all, up to 300 taxa, and otherwise the edges.
#' @param method `"closed_form"` or `"gibbs"`. By default the closed form, where it holds.
#' @param draws An integer: the minimum number of Gibbs draws. They are split over 20
#'   independent replicates, whose standard deviation gives the Monte Carlo errors.
#' @inheritParams simulate.zipgm_model
#' @return A list of class `zipgm_information`, with three arrays whose last index picks the block:
#'
#'   * `taxon`, for each taxon: `eta0`, `xi0` and the diagonal of `Theta`.
#'   * `outcome`, for each taxon: its rows of `Gamma` and `Psi`.
#'   * `pair`, for each row (j, l) of the data frame `pairs`: `Theta[j, l]`, `Phi[l, j]`,
#'     `Phi[j, l]` and `Lambda[j, l]`.
#'
#'   Parameters that the model lacks are left out. `std_error` has the Monte Carlo standard errors
#'   in three arrays of the same shapes. `tidy()` lists every entry, `summary()` gives the range of
#'   each parameter's information, and `plot()` shows the trace of each pair's block.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, (4.43) and section E.2.2.
#' @examples
#' model <- zipgm_model("ising", c(a = 0, b = -1), Theta = matrix(c(0, 1, 1, 0), 2))
#' information <- fisher_information(model, seed = 1)
#' tidy(information)
#' @export
fisher_information <- function(model, y = NULL, covariates = NULL, depth = NULL, pairs = NULL,
                               method = NULL, draws = 10000, burn_in = NULL, thin = NULL,
                               seed = NULL, threads = NULL) {
  model <- as_model(model)
  check_number(draws, min = 1, max = 1e12, integer = TRUE)
  check_chain_arguments(seed, burn_in, thin, threads)
  settings <- build_sample_settings(model, NULL, y, covariates, depth)
  sampler <- new_sampler(model, settings, threads)
  method <- method %||% if (sampler$independent) "closed_form" else "gibbs"
  is_closed_form <- check_choice(method, c("closed_form", "gibbs")) == "closed_form"
  if (is_closed_form && !sampler$independent) {
    stop_zipgm("argument", "The closed form needs independent taxa: no edges, and no fixed total.")
  }
  replicates <- if (is_closed_form) 1 else 20
  pairs <- select_information_pairs(model, pairs, replicates)
  local_seed(seed)
  if (is_closed_form) {
    sampler <- c(sampler, burn_in = 0, thin = 0)
  } else {
    sampler <- tune_sampler(sampler, burn_in, thin)
    pilot <- run_chains(sampler, rep(1L, 8), rep(100, 8))
    warn_unmixed(diagnose_chains(sampler, pilot, 8, 100)$rhat, model$taxa)
  }
  params <- c(sampler, list(
    proportions = settings$sizes / sum(settings$sizes), basis = settings$basis,
    n_basis = nrow(settings$basis), from = pairs$from - 1L, to = pairs$to - 1L,
    draws = if (is_closed_form) 0 else ceiling(draws / replicates),
    seeds = if (is_closed_form) 0 else draw_seeds(replicates)
  ))
  estimates <- run_batch(
    C_estimate_information, params, threads, "Estimating the information", replicates
  )
  pairs <- data.frame(from = model$taxa[pairs$from], to = model$taxa[pairs$to])
  blocks <- Map(pool_replicates, estimates, build_information_layout(model, pairs), replicates)
  check_overflow(colSums(blocks$taxon$mean, dims = 2), model$taxa)
  structure(
    c(lapply(blocks, `[[`, "mean"), model[c("family", "zero_inflated")], list(
      std_error = lapply(blocks, `[[`, "std_error"), pairs = pairs,
      draws = replicates * sum(ceiling(params$proportions * params$draws)),
      format_version = format_version
    )),
    class = "zipgm_information"
  )
}

#' The indices `from` and `to` of the pairs that get a block
#'
#' @inheritParams fisher_information
#' @param replicates The number of estimates in memory at once.
#' @noRd
select_information_pairs <- function(model, pairs, replicates) {
  p <- length(model$taxa)
  pairs <- check_choice(pairs %||% if (p <= 300) "all" else "edges", c("all", "edges", "none"),
    arg = "pairs"
  )
  edges <- find_interacting_pairs(model$parameters)
  count <- c(all = choose(p, 2), edges = length(edges$from), none = 0)[[pairs]]
  entries <- 16 * count + p * (9 + 4 * ncol(model$parameters$Gamma)^2)
  check_memory(8 * entries * (3 * replicates + 4), "The information matrix")
  switch(pairs,
    all = list(from = sequence(seq_len(p - 1)), to = rep(seq_len(p), seq_len(p) - 1)),
    edges = edges,
    none = list(from = integer(), to = integer())
  )
}

#' For each type of block: its rows in C, which of them the model has, and the blocks' names
#'
#' @inheritParams fisher_information
#' @param pairs A data frame of `from` and `to`.
#' @noRd
build_information_layout <- function(model, pairs) {
  inflated <- model$zero_inflated
  r <- ncol(model$parameters$Gamma)
  has_diagonal <- !model$family %in% zero_diagonal_families
  list(
    taxon = list(
      terms = c("eta0", "xi0", "Theta_jj"), has = c(TRUE, inflated, has_diagonal), of = model$taxa
    ),
    outcome = list(
      terms = sprintf("%s_%d", rep(c("Gamma", "Psi"), each = r), seq_len(r)),
      has = rep(c(TRUE, inflated), each = r), of = model$taxa
    ),
    pair = list(
      terms = c("Theta_jl", "Phi_lj", "Phi_jl", "Lambda_jl"), has = c(TRUE, rep(inflated, 3)),
      of = paste(pairs$from, pairs$to, sep = " -- ")
    )
  )
}

#' The mean of replicate estimates and its standard error, as arrays of blocks
#'
#' @param estimates A numeric vector: one replicate after another.
#' @param layout An element of `build_information_layout()`.
#' @param replicates Their number.
#' @noRd
pool_replicates <- function(estimates, layout, replicates) {
  estimates <- matrix(estimates, ncol = replicates)
  mean <- rowMeans(estimates)
  variance <- rowSums((estimates - mean)^2) / max(replicates - 1, 1)
  labels <- layout[c("terms", "terms", "of")]
  lapply(list(mean = mean, std_error = sqrt(variance / replicates)), function(x) {
    array(x, unname(lengths(labels)), unname(labels))[layout$has, layout$has, , drop = FALSE]
  })
}

#' @export
tidy.zipgm_information <- function(x, ...) {
  check_no_dots(...)
  tables <- lapply(names(x$std_error), function(block) {
    entries <- arrayInd(seq_along(x[[block]]), dim(x[[block]]))
    label <- function(index) as.character(dimnames(x[[block]])[[index]][entries[, index]])
    table <- data.frame(
      block = rep(block, nrow(entries)), of = label(3), row = label(1), column = label(2),
      information = c(x[[block]]), std_error = c(x$std_error[[block]])
    )
    table[entries[, 1] <= entries[, 2], ]
  })
  do.call(rbind, c(tables, make.row.names = FALSE))
}

#' @export
summary.zipgm_information <- function(object, ...) {
  check_no_dots(...)
  entries <- tidy(object)
  entries <- entries[entries$row == entries$column, ]
  parameter <- factor(entries$row, unique(entries$row))
  summarise_by_parameter <- function(x, statistic) unname(c(tapply(x, parameter, statistic)))
  data.frame(
    parameter = levels(parameter), least = summarise_by_parameter(entries$information, min),
    median = summarise_by_parameter(entries$information, stats::median),
    greatest = summarise_by_parameter(entries$information, max),
    greatest_std_error = summarise_by_parameter(entries$std_error, max)
  )
}

#' @export
print.zipgm_information <- function(x, ...) {
  check_no_dots(...)
  source <- if (x$draws == 0) "in closed form" else paste(
    "from", format_thousands(x$draws), "draws"
  )
  writeLines(c(
    sprintf("<zipgm_information> %s, %s", format_model_title(x), source),
    sprintf("Taxa: %d. Pairs: %d. Diagonal entries:", dim(x$taxon)[3], nrow(x$pairs))
  ))
  print(summary(x), digits = 3, row.names = FALSE)
  invisible(x)
}

#' @export
plot.zipgm_information <- function(x, ...) {
  check_no_dots(...)
  size <- nrow(x$pair)
  trace <- c(crossprod(c(diag(size)), matrix(x$pair, size^2)))
  plot_pairs(x$pairs$from, x$pairs$to, trace, dimnames(x$taxon)[[3]], "Information\n(trace)")
}

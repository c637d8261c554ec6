#' Draw seeds for independent random streams in C from R's generator
#'
#' @param n The number of streams.
#' @return A double vector of integers below 2^53.
#' @noRd
draw_seeds <- function(n) {
  floor(stats::runif(n) * 2^26) * 2^27 + floor(stats::runif(n) * 2^27)
}

#' Set the seed until the calling function returns
#'
#' @inheritParams simulate.zipgm_model
#' @param frame The environment of that call.
#' @param ... Passed to [set.seed()].
#' @noRd
local_seed <- function(seed, frame = parent.frame(), ...) {
  if (!is.null(seed)) {
    state <- globalenv()$.Random.seed %||% rlang::zap()
    rlang::local_bindings(.Random.seed = state, .env = globalenv(), .frame = frame)
    set.seed(seed, ...)
  }
}

#' Get the `"seed"` attribute that [stats::simulate()] documents; call it before any draw
#'
#' @inheritParams simulate.zipgm_model
#' @noRd
get_seed_attribute <- function(seed) {
  if (!is.null(seed)) {
    return(structure(seed, kind = as.list(RNGkind())))
  }
  # A new session has no random state until its first draw.
  if (is.null(globalenv()$.Random.seed)) {
    stats::runif(1)
  }
  globalenv()$.Random.seed
}

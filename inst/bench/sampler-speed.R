# The cost of one taxon's Gibbs update, in draws of rnorm(), on one thread: a chain of 100 taxa.
source("inst/bench/common.R")
RhpcBLASctl::blas_set_num_threads(1)

p <- choose_size(100, 3)
build_band <- function(weight, diagonal = 0) stats::toeplitz(c(diagonal, weight, numeric(p - 2)))
build_presence <- function(xi0) {
  list(xi0 = rep(xi0, p), Phi = build_band(0.1), Lambda = build_band(-0.3))
}
truncated <- list("tpoisson", Theta = build_band(0.02), truncation = 100)
models <- list(
  `normal, zero-inflated` = c(list("normal", Theta = build_band(0.3, -1)), build_presence(-1.5)),
  `poisson, zero-inflated` = c(list("poisson", Theta = build_band(-0.05)), build_presence(-2)),
  `tpoisson, zero-inflated` = c(truncated, build_presence(-2)),
  normal = list("normal", Theta = build_band(0.3, -1)),
  ising = list("ising", Theta = build_band(-0.5)),
  poisson = list("poisson", Theta = build_band(-0.05)),
  tpoisson = truncated,
  sqpoisson = list("sqpoisson", Theta = build_band(0.2)),
  fpoisson = list("fpoisson", Theta = build_band(0.001))
)

# The time is the whole call's, with its checks and diagnostics; the updates are those it asks for.
ratios <- vapply(choose_size(models), function(arguments) {
  model <- do.call(zipgm_model, c(arguments, list(eta0 = rep(0.5, p))))
  depth <- if (model$family == "fpoisson") 1000
  nsim <- if (model$family %in% c("sqpoisson", "fpoisson")) 400 else 4000
  thin <- 20
  seconds <- time_interleaved(clock = get_cpu_time, list(
    gibbs = function() simulate(model, nsim, depth = depth, burn_in = 50, thin = thin, threads = 1),
    rnorm = function() for (draw in seq_len(nsim)) stats::rnorm(thin * p)
  ))
  nanoseconds <- 1e9 * seconds / (nsim * thin * p)
  c(rnorm_draws = seconds[["gibbs"]] / seconds[["rnorm"]], nanoseconds = nanoseconds[["gibbs"]])
}, numeric(2))
print(round(t(ratios), 2))

# The two inner loops beside their limits, on one thread with AVX2. Part of speed.R.

# Gigabytes a second: four arrays of floats are read and two written.
measure_loss_rates <- function() {
  directory <- withr::local_tempdir()
  file.copy("inst/bench/speed-kernels.c", directory)
  withr::local_envvar(PKG_CPPFLAGS = paste0("-I", shQuote(normalizePath("src"))))
  withr::local_dir(directory)
  tools::Rcmd(c("SHLIB", "speed-kernels.c"), stdout = FALSE)
  dyn.load(paste0("speed-kernels", .Platform$dynlib.ext))
  seconds <- replicate(choose_size(5, 1), .C("time_loss_kernel", seconds = numeric(2))$seconds)
  24e-9 / apply(seconds, 1, stats::median)
}

# Gigaflops. The grid's top takes one scan of all pairs, and its time here includes setting up the
# model. Each non-zero entry costs a multiplication and two additions for each of the 2p residuals.
measure_scan_rates <- function() {
  table <- simulate_chain_counts(choose_size(1000, 50), choose_size(3000, 20))
  call <- zipgm:::read_call(table$counts, table$y, list(min_prevalence = 0, threads = 1))
  problem <- zipgm:::prepare_problems(list(call$design), call$settings)[[1]]
  order <- choose_size(1500, 50)
  square <- matrix(stats::runif(order^2), order)
  seconds <- time_interleaved(list(
    function() zipgm:::build_penalty_grid(problem, call$settings), function() square %*% square
  ))
  1e-9 * c(6 * length(problem$value) * length(problem$shift), 2 * order^3) / seconds
}

time_kernels <- function() {
  rates <- rbind(measure_loss_rates(), measure_scan_rates())
  data.frame(
    kernel = c("loss", "pair scan"), unit = c("GB/s", "GFLOP/s"), rate = rates[, 1],
    limit = c("memory", "dgemm"), limit_rate = rates[, 2], fraction = rates[, 1] / rates[, 2]
  )
}

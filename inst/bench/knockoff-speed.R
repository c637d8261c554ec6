# Processor time of the knockoffs on one thread, as a ratio to that of kosel, knockoff and huge.
#   Rscript inst/bench/knockoff-speed.R [default | revisited | network]
source("inst/bench/network-common.R")
RhpcBLASctl::blas_set_num_threads(1)
set.seed(1)

# The seconds of the first call, and its ratio to each other one. Those are named for their package,
# and are skipped unless it is installed.
time_against_peers <- function(calls) {
  is_timed <- c(TRUE, vapply(names(calls)[-1], function(name) {
    !is_tiny && !is.null(calls[[name]]) && requireNamespace(name, quietly = TRUE)
  }, TRUE))
  for (call in calls[is_timed]) suppressWarnings(call())
  seconds <- suppressWarnings(time_interleaved(calls[is_timed], clock = get_cpu_time))
  stats::setNames(
    c(seconds[1], seconds[1] / seconds[names(calls)[-1]]), c("seconds", names(calls)[-1])
  )
}

run_kosel <- function(x, y, family) {
  kosel::ko.sel(if (family == "adjacent") {
    kosel::ko.ordinal(x, y, family = "acat", random = TRUE)
  } else {
    kosel::ko.glm(x, y, family, random = TRUE)
  })
}

# kosel is given centred log-ratios, whose computation is not timed.
time_default <- function() {
  tables <- list(hiv = drop_empty_samples(read_table("hiv", 5)))
  if (!is_tiny) {
    tables$`400 by 40` <- simulate_chain_counts(400, 40)
    tables$crc_meta <- drop_empty_samples(read_table("crc_meta", 5))
    tables$`2,000 by 300` <- simulate_chain_counts(2000, 300)
  }
  print(digits = 2, t(sapply(tables, function(table) {
    ratios <- compute_clr(table$counts)
    time_against_peers(list(
      zipgm = function() knockoff_select(table$counts, table$y, threads = 1),
      kosel = function() run_kosel(ratios, table$y, "binomial")
    ))
  })))
}

# Five of p independent Gaussian variables affect the outcome, as in Karmann et al. (2019). knockoff
# is given permuted copies too, which saves it the far longer time of drawing its own.
time_revisited <- function() {
  cases <- data.frame(
    family = c("adjacent", rep(c("gaussian", "binomial"), each = 5)),
    n = c(100, rep(c(200, 200, 1000, 3000, 500), 2)), p = c(50, rep(c(50, 199, 100, 300, 2000), 2))
  )[choose_size(1:11), ]
  print(digits = 2, cbind(cases, t(mapply(function(n, p, family) {
    x <- matrix(stats::rnorm(n * p), n)
    signal <- rowSums(x[, 1:5])
    y <- switch(family,
      gaussian = signal + stats::rnorm(n),
      binomial = factor(signal + stats::rlogis(n) > 0),
      adjacent = factor(vapply(signal, function(z) sample(0:2, 1, prob = exp(z * 0:2)), 1))
    )
    time_against_peers(list(
      zipgm = function() knockoff_select(x, y, family, "revisited", transform = "none"),
      kosel = function() run_kosel(x, y, family),
      knockoff = if (family != "adjacent") {
        function() {
          knockoff::knockoff.filter(x, y,
            knockoffs = function(x) x[sample.int(nrow(x)), ],
            statistic = function(...) knockoff::stat.glmnet_lambdasmax(..., family = family)
          )
        }
      }
    ))
  }, cases$n, cases$p, cases$family))))
}

time_network <- function() {
  x <- simulate_chain_table(choose_size(200, 40), choose_size(200, 8))$x
  print(digits = 2, t(sapply(c("group", "revisited"), function(method) {
    time_against_peers(list(
      zipgm = function() knockoff_network(x, method, transform = "none", threads = 1),
      huge = function() {
        path <- huge::huge(x, method = "mb", verbose = FALSE)
        huge::huge.select(path, criterion = "stars", stars.thresh = 0.05, verbose = FALSE)
      }
    ))
  })))
}

sections <- list(default = time_default, revisited = time_revisited, network = time_network)
arguments <- commandArgs(trailingOnly = TRUE)
for (name in if (length(arguments) > 0) arguments else names(sections)) sections[[name]]()

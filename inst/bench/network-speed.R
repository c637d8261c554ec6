# Processor time of the networks, on one thread: on real tables, and as each dimension grows
# tenfold. Then the gain from a second thread.
#   Rscript inst/bench/network-speed.R [tables | scaling | threads] [library of another release]
source("inst/bench/network-common.R")
arguments <- commandArgs(trailingOnly = TRUE)
RhpcBLASctl::blas_set_num_threads(1)
set.seed(1)

draw_plot <- function(plot) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  print(plot)
}
draw_labels <- function(table, count) factor(sample(rep_len(seq_len(count), nrow(table$counts))))

# The seconds of a comparison of networks in a new process, which may load another release.
time_comparison <- function(counts, by, library = NULL) {
  callr::r(function(counts, by) {
    RhpcBLASctl::blas_set_num_threads(1)
    zipgm::compare_networks(zipgm::gut_example$counts, zipgm::gut_example$samples$diagnosis)
    sum(system.time(zipgm::compare_networks(counts, by, threads = 1))[1:2])
  }, list(counts, by), c(library, .libPaths()))
}

time_tables <- function() {
  names <- choose_size(c("hiv", "ibd_mpa_franzosa", "crohn", "cdi_otu_schubert", "crc_meta"))
  print(digits = 2, t(sapply(names, function(name) {
    table <- drop_empty_samples(read_table(name))
    network <- zipgm_network(table$counts, threads = 1)
    time_interleaved(clock = get_cpu_time, list(
      zipgm_network = function() zipgm_network(table$counts, threads = 1),
      compare_networks = function() compare_networks(table$counts, table$y, threads = 1),
      knockoff_network = function() knockoff_network(table$counts, threads = 1),
      edge_table = function() edge_table(network), node_table = function() node_table(network),
      plot = function() draw_plot(plot(network))
    )[choose_size(1:6, 1:5)])
  })))
  if (!is_tiny) {
    table <- simulate_chain_counts(1000, 335)
    cat("\ncompare_networks(), 1,000 samples by 335 taxa\n")
    print(digits = 3, sapply(c(classes_5 = 5, classes_50 = 50), function(count) {
      by <- draw_labels(table, count)
      has_release <- length(arguments) > 1 && count == 5
      c(
        seconds = time_comparison(table$counts, by),
        other_release = if (has_release) time_comparison(table$counts, by, arguments[2]) else NA
      )
    }))
  }
}

# The factor by which the time grows from the first size of a dimension to the second.
time_scaling <- function() {
  base <- choose_size(list(n = 500, p = 100), list(n = 40, p = 8))
  sizes <- choose_size(list(
    samples = c(500, 5000), taxa = c(100, 1000), classes = c(3, 30), cohorts = c(3, 30),
    covariates = c(2, 20), subjects = c(25, 250)
  ), list(cohorts = c(2, 3)))
  print(digits = 2, t(mapply(function(dimension, sizes) {
    seconds <- sapply(sizes, function(size) {
      select_size <- function(name, default = NULL) if (dimension == name) size else default
      table <- simulate_chain_counts(select_size("samples", base$n), select_size("taxa", base$p))
      by <- if (dimension == "classes") draw_labels(table, size) else table$y
      run <- function(method, ...) {
        time_call(clock = get_cpu_time, function() {
          method(table$counts, ...,
            cohort = if (dimension == "cohorts") draw_labels(table, size),
            groups = if (dimension == "subjects") draw_labels(table, size),
            covariates = if (dimension == "covariates") replicate(size, stats::rnorm(length(by))),
            threads = 1
          )
        })
      }
      network <- zipgm_network(table$counts, threads = 1)
      c(
        zipgm_network = run(zipgm_network), compare_networks = run(compare_networks, by),
        knockoff_select = run(knockoff_select, by), knockoff_network = run(knockoff_network),
        node_table = time_call(function() node_table(network), get_cpu_time),
        plot = if (!is_tiny) time_call(function() draw_plot(plot(network)), get_cpu_time)
      )
    })
    c(seconds[, 2] / seconds[, 1])
  }, names(sizes), sizes)))
}

# The wall-clock time on one thread over that on two.
time_threads <- function() {
  tables <- choose_size(list(
    tall = simulate_chain_counts(3000, 300), wide = simulate_chain_counts(200, 2400)
  ), list(tiny = simulate_chain_counts(40, 8)))
  print(digits = 3, t(sapply(tables, function(table) {
    by <- draw_labels(table, choose_size(5, 2))
    calls <- list(
      zipgm_network = function(k) zipgm_network(table$counts, threads = k),
      compare_networks = function(k) compare_networks(table$counts, by, threads = k),
      knockoff_select = function(k) knockoff_select(table$counts, table$y, threads = k),
      knockoff_network = function(k) knockoff_network(table$counts, threads = k)
    )
    vapply(calls, function(call) {
      seconds <- time_interleaved(list(function() call(1), function() call(2)), rounds = 1)
      seconds[1] / seconds[2]
    }, 1)
  })))
}

sections <- list(tables = time_tables, scaling = time_scaling, threads = time_threads)
for (name in if (length(arguments) > 0) arguments[1] else names(sections)) {
  ignore_warnings(sections[[name]]())
}

# How time and memory grow with the table, and what workers change. Part of speed.R.

# Memory is the growth of a new process's peak over its size once the table is loaded.
measure_in_new_process <- function(job, table) {
  run_in_new_process(function(job, table) {
    job(table$counts[1:60, 1:10], table$y[1:60])
    measure_call(function() job(table$counts, table$y))
  }, rlang::set_env(job, globalenv()), table)$value
}

# More samples show more of a drawn table's weak dependences, and each edge adds work. The
# hubs' graph is exact, so it does not grow.
time_scaling <- function() {
  sizes <- list(base = c(1000, 200), samples = c(10000, 200), taxa = c(1000, 2000))
  drawn <- lapply(sizes, function(size) simulate_chain_counts(size[1], size[2]))
  hubs <- lapply(
    sizes[1:2], function(size) list(counts = simulate_hub_table(size[1], size[2] / 10)$x)
  )
  measure_growth <- function(name, tables, job) {
    costs <- vapply(tables, measure_in_new_process, c(1, 1), job = job)
    factors <- costs[, -1, drop = FALSE] / costs[, 1]
    data.frame(
      job = name, ten_times = colnames(factors), time = factors[1, ],
      time_exponent = log10(factors[1, ]), memory = factors[2, ],
      memory_exponent = log10(factors[2, ])
    )
  }
  rbind(
    measure_growth("cv_zipgm", drawn, function(x, y) cv_zipgm(x, y, min_prevalence = 0)),
    measure_growth("zipgm_network", drawn, function(x, y) zipgm_network(x, min_prevalence = 0)),
    measure_growth("zipgm_network, hubs", hubs, function(x, y) zipgm_network(x, transform = "none"))
  )
}

# Each job gets a table on which one thread takes over a second.
time_threads <- function() {
  set.seed(1)
  tall <- simulate_chain_counts(2000, 1000)
  wide <- simulate_chain_counts(1000, 3000)
  largest <- simulate_chain_counts(4000, 3000)
  medium <- simulate_chain_counts(2000, 300)
  features <- matrix(stats::rlnorm(1000 * 500), 1000)
  build_job <- function(run, table, ...) function(k) run(table$counts, table$y, ..., threads = k)
  jobs <- list(
    taxon_tests = build_job(taxon_tests, wide),
    `taxon_tests, 10 classes` = function(k) taxon_tests(tall$counts, gl(10, 1, 2000), threads = k),
    global_test = build_job(global_test, largest),
    test_diversity = build_job(test_diversity, tall),
    test_associations = function(k) test_associations(wide$counts, features, threads = k),
    cv_zipgm = build_job(cv_zipgm, largest),
    `cv_zipgm, graphical` = build_job(cv_zipgm, medium, method = "graphical"),
    assess_zipgm = build_job(assess_zipgm, tall),
    zipgm_network = function(k) zipgm_network(wide$counts, threads = k),
    compare_networks = build_job(compare_networks, tall),
    knockoff_select = build_job(knockoff_select, tall),
    knockoff_network = function(k) knockoff_network(medium$counts, threads = k),
    kliep = build_job(kliep, medium)
  )
  seconds <- vapply(jobs, function(job) {
    time_interleaved(list(function() job(1), function() job(2)), 2)
  }, c(1, 1))
  data.frame(seconds = seconds[1, ], gain = seconds[1, ] / seconds[2, ])
}

# The outer loops under three plans. A worker that saw more than one core would start more threads.
time_workers <- function() {
  table <- read_table("crohn")
  set.seed(1)
  fit <- cv_zipgm(table$counts, table$y)
  run_loops <- function() {
    set.seed(2)
    list(assess_zipgm(table$counts, table$y), global_test(fit), selection_stability(fit))
  }
  plans <- list(
    sequential = future::sequential,
    multisession = future::tweak(future::multisession, workers = 2),
    cluster = future::tweak(future::cluster, workers = rep("localhost", 2))
  )
  on.exit(future::plan(future::sequential))
  expected <- run_loops()
  do.call(rbind, lapply(names(plans), function(name) {
    future::plan(plans[[name]])
    is_identical <- identical(run_loops(), expected)
    data.frame(
      plan = name, is_identical, seconds = time_call(run_loops),
      threads_a_worker = zipgm:::map_outer(1:2, function(k) zipgm:::get_thread_count(NULL), "")[[1]]
    )
  }))
}

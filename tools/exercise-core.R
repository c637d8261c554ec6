# Drives every registered C routine for tools/check-memory: to its end, into an R error, into an
# interrupt and out of memory. With the argument "gctorture", each must give the same result under
# gctorture().
library(zipgm)
torture <- "gctorture" %in% commandArgs(trailingOnly = TRUE)
routines <- names(getDLLRegisteredRoutines("zipgm")$.Call)
exit_types <- c("finished", "error", "interrupt", "memory")
runs <- matrix(0, length(routines), length(exit_types), dimnames = list(routines, exit_types))
# A stopped routine is run again to its end, unless it has this name.
abandoned_routine <- ""

# A batch asks for its limit on memory about ten times a second, so only a long enough job can be
# stopped there.
signal_error <- function(...) stop(errorCondition("stop", class = "exercise"))
stop_callbacks <- list(
  error = signal_error,
  interrupt = function(used_bytes) {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    # Sys.sleep() would jump out of a signal handler, after which valgrind loses track of the stack.
    deadline <- Sys.time() + 10
    while (Sys.time() < deadline) next
  },
  memory = function(used_bytes) 0
)

exercise_routine <- function(routine, params, control) {
  call_routine <- function(max_bytes = function(used_bytes) Inf) {
    .Call(routine, params, list(
      threads = 2L, progress = invisible, max_bytes = max_bytes, out_of_memory = signal_error
    ))
  }
  seed <- globalenv()$.Random.seed
  record_result <- function(result) {
    runs[routine$name, "finished"] <<- runs[routine$name, "finished"] + 1
    if (torture && runs[routine$name, "finished"] <= 8) {
      # Some routines draw from R's generator.
      assign(".Random.seed", seed, globalenv())
      gctorture(TRUE)
      repeated <- call_routine()
      gctorture(FALSE)
      stopifnot(identical(repeated, result))
    }
    result
  }
  for (exit_type in names(stop_callbacks)) {
    # A job that allocates nothing more would run to its end without memory.
    if (exit_type == "memory" && routine$name != "solve_paths") {
      next
    }
    result <- tryCatch(
      call_routine(stop_callbacks[[exit_type]]), exercise = identity, interrupt = identity
    )
    if (!inherits(result, "condition")) {
      return(record_result(result))
    }
    runs[routine$name, exit_type] <<- runs[routine$name, exit_type] + 1
  }
  if (routine$name == abandoned_routine) invokeRestart("abandon") else record_result(call_routine())
}

# Each function of the package that calls C is made to find `exercise_routine` in place of .Call().
namespace <- asNamespace("zipgm")
for (name in ls(namespace)) {
  caller <- namespace[[name]]
  if (is.function(caller) && ".Call" %in% all.names(body(caller))) {
    environment(caller) <- list2env(list(.Call = exercise_routine), parent = namespace)
    assignInNamespace(name, caller, "zipgm")
  }
}

set.seed(1)
counts <- gut_example$counts[1:37, c(1:5, 13, 35, 50)]
samples <- gut_example$samples[1:37, ]
fit_small <- function(...) {
  zipgm(counts, "diagnosis", samples = samples, lambda_taxa = 0.2, lambda_edges = 0.4, ...)
}

estimators <- zipgm:::estimators
for (row in seq_len(nrow(estimators))) {
  arguments <- as.list(estimators[row, c("family", "zero_inflated", "score")])
  suppressWarnings(do.call(fit_small, arguments))
}
fit <- fit_small(penalty = "hierarchical", scaling = "fisher", refit = TRUE, covariates = ~age)
path <- zipgm(counts, "diagnosis", samples = samples, lambda_edges = 0.4)
for (solver in c("gradient", "sdmm")) {
  fit_small(solver = solver, tolerance = 1e-2)
}
for (outcome in c("diagnosis", "diet", "inflammation")) {
  fit <- cv_zipgm(counts, outcome, samples = samples, folds = 2)
  taxon_tests(fit)
  global_test(fit, permutations = 19)
  dimension_test(fit)
}
crossed <- taxon_tests(
  counts / rowSums(counts), ~ diagnosis * age, samples = samples, groups = "subject"
)
fit <- cv_zipgm(counts / rowSums(counts), rep_len(letters[1:18], 37), folds = 2, max_taxa = 5)
edges <- edge_table(fit)
times <- survival::Surv(samples$age, samples$diet != samples$diet[1])
fit <- cv_zipgm(counts, times, covariates = samples[c("site", "inflammation")], folds = 2)
network <- zipgm_network(counts)
comparison <- compare_networks(counts, samples$diet)
comparison <- compare_networks(counts, samples$diagnosis, groups = seq_len(nrow(counts)) %/% 2)
ratio <- kliep(counts, samples$diagnosis, n_lambda = 4, folds = 2)
ratio <- kliep(proportions(counts, 1), samples$diagnosis, n_lambda = 2, folds = 2)
for (method in c("group", "revisited")) {
  knockoff_network(counts, method = method)
  for (y in list(samples$diagnosis, samples$diet, ordered(samples$diet), samples$inflammation)) {
    knockoff_select(counts, y, method = method)
  }
}
selection <- knockoff_select(counts, samples$inflammation, method = "fixed")
taxon_order <- zipgm:::order_by_dependence(scale(counts))
diversity <- test_diversity(counts, samples$diagnosis)
# Enough samples for several blocks, and for the elastic net's covariance updates.
tall <- matrix(rpois(700 * 9, 3), 700)
fit <- cv_zipgm(tall, log1p(tall[, 1]) + rnorm(700), folds = 2)
diversity <- test_diversity(tall[1:140, ], gl(3, 1, 140), alpha = NULL)
draws <- simulate_thinned(10, taxon_graph(5))
draws <- simulate_ordinal(10, taxon_graph(5), sweeps = 5)

source("tests/testthat/helper-models.R")
normal <- zipgm_model("normal", c(0, 0), c(0, 0), Theta = matrix(c(-1, 0.3, 0.3, -1), 2))
for (model in c(list(normal), build_strong_models())) {
  suppressWarnings(simulate(model, 50, depth = get_depth(model)))
  suppressWarnings(fisher_information(model, depth = get_depth(model), draws = 100))
}

wide <- matrix(rpois(200 * 300, 2), 200)
long_calls <- list(
  solve_paths = function() zipgm(wide, lambda_edges = 0.01, lambda_taxa = 0),
  solve_paths = function() cv_zipgm(wide, gl(2, 100), method = "graphical", family = "poisson"),
  compute_knockoff_statistics = function() knockoff_network(wide, method = "revisited"),
  solve_kliep_path = function() kliep(wide[, 1:100], gl(2, 100)),
  run_gibbs_chains = function() simulate(normal, 10, burn_in = 1e8),
  draw_ordinal_samples = function() simulate_ordinal(1000, taxon_graph(100), sweeps = 1e4)
)
for (index in seq_along(long_calls)) {
  abandoned_routine <- names(long_calls)[index]
  withRestarts(long_calls[[index]](), abandon = function() NULL)
}

print(runs)
stopifnot(
  "a routine was never run" = runs[, "finished"] > 0,
  "no routine was stopped" = colSums(runs) > 0
)

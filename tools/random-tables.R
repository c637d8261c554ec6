# Runs the property tests' random cases at length, against the installed package.
#   Rscript tools/random-tables.R FIRST_SEED LAST_SEED [SECONDS] [defaults]
# With `defaults`, every model has its default arguments; otherwise one in five has.
# A call into C that takes more than SECONDS of CPU time, 60 by default, is a failure.
arguments <- commandArgs(trailingOnly = TRUE)
seeds <- as.integer(arguments[arguments != "defaults"])
max_seconds <- c(seeds, 60)[3]
helpers <- new.env(parent = asNamespace("zipgm"))
sys.source("tests/testthat/helper-random-tables.R", helpers)
accepted <- helpers$accepted_outcomes

run_with_timeout <- function(routine, params, ...) {
  force(params)
  deadline <- proc.time()[[1]] + max_seconds
  check_timeout <- function(step) {
    if (proc.time()[[1]] > deadline) stop("timeout in ", routine$name)
  }
  .Call(routine, params, list(
    threads = 1L, progress = check_timeout, max_bytes = function(used_bytes) Inf,
    out_of_memory = stop
  ))
}
assignInNamespace("run_batch", run_with_timeout, "zipgm")

cases <- do.call(rbind, lapply(seeds[1]:seeds[2], function(seed) {
  entry <- helpers$draw_case(seed)$entry
  outcome <- helpers$run_random_case(seed, "defaults" %in% arguments || seed %% 5 == 0)
  if (!outcome %in% accepted[1:2]) {
    cat(sprintf("seed %d, %s: %s\n", seed, entry, gsub("\\s+", " ", outcome)))
  }
  type <- c(attr(outcome, "type"), NA)[1]
  data.frame(entry, outcome = if (outcome %in% accepted) c(outcome) else "failure", type)
}))
print(sort(table(cases$type), decreasing = TRUE))
print(stats::addmargins(table(cases$entry, factor(cases$outcome, c(accepted, "failure")))))
quit(status = as.integer(any(cases$outcome == "failure")))

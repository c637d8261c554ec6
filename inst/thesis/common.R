# Shared by the scripts that reproduce the papers' results. They run from the repository's root,
# against the installed package. Vignettes source this file from the installed package.
library(zipgm)

get_cache_path <- function(...) {
  file.path(tools::R_user_dir("zipgm", "cache"), ...)
}

# Calls `write` on a temporary name and then renames, so an interruption leaves no partial file.
write_atomically <- function(path, write) {
  dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
  partial <- tempfile(tmpdir = dirname(path))
  on.exit(unlink(partial))
  write(partial)
  file.rename(partial, path)
}

# The number of replicates asked for on the command line.
get_replicate_count <- function(default = 100) {
  as.integer(c(commandArgs(trailingOnly = TRUE), default)[1])
}

# Spreads the replicates over the available cores. With one core they run in this process.
use_all_cores <- function() {
  future::plan(future::multisession, workers = parallelly::availableCores())
}

# Runs `work(case, replicate)` for each row of the data frame `cases`, under the future plan in
# force. `work` gets its row as a list and returns a data frame; the answer stacks those beside
# their cases. Every case gets its first replicate before any gets a second.
#
# A finished replicate is kept under get_cache_path("replicates", name) and is not run again: delete
# that directory to start again. Its seed depends on `name`, the case and the replicate alone, so
# neither the workers nor an interruption can change a result.
run_replicates <- function(name, cases, replicates, work) {
  cases <- as.data.frame(cases)
  tasks <- cases[rep(seq_len(nrow(cases)), replicates), , drop = FALSE]
  tasks$replicate <- rep(seq_len(replicates), each = nrow(cases))
  keys <- do.call(paste, c(list(name), tasks))
  files <- get_cache_path("replicates", name, paste0(gsub("[^[:alnum:].+-]", "_", keys), ".rds"))
  stopifnot("Each case must differ from the others" = !anyDuplicated(files))

  run_task <- function(task) {
    set.seed(hash_to_seed(keys[task]), kind = "Mersenne-Twister")
    result <- work(as.list(tasks[task, names(cases), drop = FALSE]), tasks$replicate[task])
    write_atomically(files[task], function(path) saveRDS(result, path))
  }
  pending <- which(!file.exists(files))
  rounds <- split(pending, (seq_along(pending) - 1) %/% max(nrow(cases), 20))
  for (round in seq_along(rounds)) {
    future.apply::future_lapply(rounds[[round]], run_task, future.seed = TRUE)
    message(name, ": round ", round, " of ", length(rounds))
  }

  results <- lapply(files, readRDS)
  labels <- tasks[rep(seq_along(results), vapply(results, nrow, 1L)), , drop = FALSE]
  data.frame(labels, do.call(rbind, results), row.names = NULL, check.names = FALSE)
}

hash_to_seed <- function(text) {
  Reduce(function(seed, code) (seed * 257 + code) %% .Machine$integer.max, utf8ToInt(text), 0)
}

# Writes a table of results with four significant digits, which keeps the package small.
write_results <- function(table, name, directory = "inst/thesis/results") {
  real <- vapply(table, is.double, TRUE)
  table[real] <- lapply(table[real], signif, 4)
  write_atomically(file.path(directory, paste0(name, ".csv")), function(path) {
    utils::write.csv(table, path, row.names = FALSE)
  })
  invisible(table)
}

read_results <- function(name, directory = system.file("thesis", "results", package = "zipgm")) {
  utils::read.csv(file.path(directory, paste0(name, ".csv")), check.names = FALSE)
}

# Runs every script of inst/bench once at a tiny size, so that none goes stale. Each runs in a fork,
# so the packages are loaded only once.
Sys.setenv(ZIPGM_BENCH_TINY = "1")
invisible(lapply(c("zipgm", "glmnet", "survival", "igraph"), loadNamespace))

run_script <- function(script) {
  job <- parallel::mcparallel(silent = TRUE, {
    suppressMessages(suppressWarnings(source(script, print.eval = TRUE)))
    "ok"
  })
  c(parallel::mccollect(job)[[1]], "The process ended without a result.")[1]
}

scripts <- list.files("inst/bench", "[.]R$", full.names = TRUE)
seconds <- stats::setNames(numeric(length(scripts)), basename(scripts))
outcomes <- vapply(scripts, function(script) {
  seconds[basename(script)] <<- system.time(outcome <- run_script(script), FALSE)[["elapsed"]]
  outcome
}, "")
print(round(utils::head(sort(seconds, decreasing = TRUE), 5), 1))
cat(sum(outcomes == "ok"), "of", length(scripts), "benchmarks ran in", round(sum(seconds)), "s\n")
if (any(outcomes != "ok")) {
  stop(paste0("\n", scripts, ": ", outcomes)[outcomes != "ok"], call. = FALSE)
}

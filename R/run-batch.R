#' Run a registered routine on a pool of threads, with a progress bar
#'
#' @param routine A registered routine, `C_*`.
#' @param params A named list, which the routine unpacks.
#' @param threads `NULL` or a positive integer.
#' @param label A string for the progress bar.
#' @param steps The number of steps that the tasks will report.
#' @noRd
run_batch <- function(routine, params, threads = 1L, label = "Working", steps = NA) {
  local_one_blas_thread()
  control <- list(
    threads = get_thread_count(threads),
    progress = local_progress(label, steps),
    max_bytes = create_memory_limit_callback(),
    out_of_memory = stop_out_of_memory
  )
  .Call(routine, params, control)
}

#' Run a short pass over a table, on the threads of the current call; see `local_threads()`
#'
#' @inheritParams run_batch
#' @noRd
run_pass <- function(routine, params) {
  .Call(routine, params, list(
    threads = process$threads %||% 1L, progress = invisible, max_bytes = function(used_bytes) Inf,
    out_of_memory = stop_out_of_memory
  ))
}

#' Signal that a routine could not allocate its memory
#'
#' @noRd
stop_out_of_memory <- function() {
  stop_zipgm("memory", c(
    "There is not enough memory for this call.",
    i = "Aggregate with {.arg rank}, raise {.arg min_prevalence} or use fewer {.arg threads}."
  ))
}

#' Start a progress bar, which ends with the calling function
#'
#' @inheritParams run_batch
#' @param frame The environment of that call.
#' @return A function that advances the bar by one step, or to the `step` in its argument.
#' @noRd
local_progress <- function(label, steps, frame = parent.frame()) {
  force(frame)
  bar <- NULL
  function(step = NULL) {
    # A worker has no console, and a knitted report would retain the bars.
    if (!isTRUE(getOption("knitr.in.progress")) && is.null(process$allocation) &&
      !parallelly::isForkedChild()) {
      bar <<- bar %||%
        cli::cli_progress_bar(label, total = steps, auto_terminate = FALSE, .envir = frame)
      cli::cli_progress_update(id = bar, set = step)
    }
  }
}

#' Run an outer loop under the current `future` plan, with a random stream for each element
#'
#' Under any plan the results are the same, warnings reach the user, an error keeps its
#' class, and an interrupt stays an interrupt.
#'
#' @param x A vector or list.
#' @param task A function of one element and the dots.
#' @param label A string for the progress bar, which advances when the loop runs in this process.
#' @param ... Passed to `task`.
#' @return A list, with a value for each element.
#' @noRd
map_outer <- function(x, task, label, ...) {
  seeds <- sample.int(.Machine$integer.max, length(x))
  loop <- list(x = x, seeds = seeds, task = task, arguments = list(...), label = label)
  if (inherits(future::plan(), "sequential")) run_loop(loop) else run_on_workers(loop)
}

#' Run a loop in this process
#'
#' BLAS gets one thread everywhere, which keeps its rounding the same under every plan.
#'
#' @param loop A list made by `map_outer()`.
#' @param should_continue A function of no arguments. Once it returns `FALSE`, elements are skipped.
#' @noRd
run_loop <- function(loop, should_continue = function() TRUE) {
  local_one_blas_thread()
  advance <- local_progress(loop$label, length(loop$x))
  advance(0)
  # The dots keep the arguments, which may be large, out of any call that an error records.
  run_elements <- function(...) {
    Map(function(element, seed) {
      local_seed(
        seed,
        kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection"
      )
      value <- if (should_continue()) loop$task(element, ...)
      advance()
      value
    }, loop$x, loop$seeds)
  }
  do.call(run_elements, loop$arguments, quote = TRUE)
}

#' Run one chunk of a loop on each worker, and concatenate their values
#'
#' @inheritParams run_loop
#' @noRd
run_on_workers <- function(loop) {
  worker_count <- min(future::nbrOfWorkers(), length(loop$x))
  # Workers continue while this file exists, so an interrupt or an error soon stops them all.
  sentinel_file <- tempfile(tmpdir = tempdir(check = TRUE))
  file.create(sentinel_file)
  on.exit(unlink(sentinel_file), add = TRUE)
  allocation <- list(
    machine = Sys.info()[["nodename"]], sentinel_file = sentinel_file,
    cores = max(get_thread_count(NULL) %/% worker_count, 1),
    max_memory = getOption("zipgm.max_memory"), memory = get_memory_limit() / worker_count
  )
  # future's limit guards against sending data by accident, and the table is sent deliberately. Nor
  # does future need to check the random state, which each element sets for itself.
  rlang::local_options(future.globals.maxSize = Inf)
  chunks <- split(seq_along(loop$x), ceiling(seq_along(loop$x) * worker_count / length(loop$x)))
  futures <- lapply(unname(chunks), function(chunk) {
    loop[c("x", "seeds")] <- list(loop$x[chunk], loop$seeds[chunk])
    future::future(
      quote(run_chunk(loop, allocation)),
      substitute = FALSE, envir = globalenv(), seed = NULL, conditions = "warning",
      globals = list(run_chunk = run_chunk, loop = loop, allocation = allocation)
    )
  })
  # future turns an interrupt that reaches its own code in a worker into an error.
  results <- withCallingHandlers(
    future::value(futures),
    FutureInterruptError = function(error) rlang::interrupt()
  )
  for (condition in Filter(Negate(is.null), lapply(results, `[[`, "condition"))) {
    if (inherits(condition, "zipgm_error")) {
      condition$call <- rlang::error_call(find_user_call_frame())
    }
    if (inherits(condition, "interrupt")) rlang::interrupt() else stop(condition)
  }
  do.call(c, lapply(results, `[[`, "values"))
}

#' Run one worker's chunk of a loop
#'
#' @inheritParams run_loop
#' @param allocation A list: the caller's `machine`, the `cores` and `memory` that each worker on
#'   it may use, the `max_memory` of the caller's options, and its `sentinel_file`.
#' @return A list: the `values`, or the `condition` that stopped them.
#' @noRd
run_chunk <- function(loop, allocation) {
  rlang::local_options(zipgm.max_memory = allocation$max_memory)
  sentinel_file <- allocation$sentinel_file
  is_sentinel_visible <- file.exists(sentinel_file)
  # A worker on another machine has the cores that its scheduler gave it.
  if (Sys.info()[["nodename"]] != allocation$machine) {
    allocation <- list(cores = get_available_cores())
  }
  rlang::local_bindings(allocation = allocation, threads = NULL, .env = process)
  cancel_workers <- function(condition) {
    unlink(sentinel_file)
    # The worker's calls mean nothing to the user, and can contain the entire table.
    condition$trace <- NULL
    list(condition = condition)
  }
  tryCatch(
    list(values = run_loop(loop, function() !is_sentinel_visible || file.exists(sentinel_file))),
    interrupt = cancel_workers, error = cancel_workers
  )
}

# Querying the system takes a few milliseconds, so smaller allocations are not checked.
min_checked_bytes <- 5e7

#' Signal an error before an operation that would not fit in memory
#'
#' @param bytes A number: the memory that the operation needs in addition to what is in use.
#' @param operation A string: its name, as the subject of a sentence.
#' @noRd
check_memory <- function(bytes, operation = "This call") {
  if (is.null(getOption("zipgm.max_memory")) && bytes < min_checked_bytes) {
    return(invisible())
  }
  if (bytes > get_memory_limit()) {
    # Garbage counts as memory in use until R collects it.
    gc()
    free_bytes <- get_memory_limit()
    if (bytes > free_bytes) {
      gigabytes <- lapply(signif(c(bytes, free_bytes) / 1e9, 2), format_thousands)
      stop_zipgm("memory", c(
        "{operation} needs about {gigabytes[[1]]} GB of memory, and {gigabytes[[2]]} GB is free.",
        i = if (!is.null(process$allocation$memory)) "The future plan's workers share the memory.",
        i = size_reduction_advice
      ), bytes = bytes)
    }
  }
}

#' Get the bytes that an operation may use: the user's option, or else the free memory
#'
#' @param used_bytes A number: the bytes that the operation already uses.
#' @noRd
get_memory_limit <- function(used_bytes = 0) {
  limit <- getOption("zipgm.max_memory") %||% (used_bytes + get_free_memory())
  if (!identical(limit, Inf)) {
    check_number(limit, min = 0, arg = "options(zipgm.max_memory)")
  }
  min(limit, process$allocation$memory)
}

#' Create the callback that gives a running batch its memory limit
#'
#' A fit's memory grows with the edges that it selects, which cannot be predicted.
#'
#' @return A function from the bytes that the batch uses to its limit. It queries the
#'   system again each time that those have grown by `min_checked_bytes`.
#' @noRd
create_memory_limit_callback <- function() {
  last_checked_bytes <- 0
  limit <- Inf
  function(used_bytes) {
    if (used_bytes > last_checked_bytes + min_checked_bytes) {
      last_checked_bytes <<- used_bytes
      limit <<- get_memory_limit(used_bytes)
    }
    limit
  }
}

#' Get the bytes that this process may still allocate
#'
#' @noRd
get_free_memory <- function() {
  system_bytes <- if (ps::ps_is_supported()) {
    c(
      ps::ps_system_memory()$avail,
      read_labelled_number("/proc/self/limits", "Max address space") - ps::ps_memory_info()[["vms"]]
    )
  }
  max(min(system_bytes, get_cgroup_free_memory(), 2^20 * mem.maxVSize(), na.rm = TRUE), 0)
}

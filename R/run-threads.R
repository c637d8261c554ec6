# State of this R process: parallelly's cached answers, the current call's `threads` and
# `blas_threads`, and inside `map_outer()` the `allocation` of cores and memory to this worker.
process <- new.env(parent = emptyenv())

#' Get the number of threads to use
#'
#' An explicit number is always used. By default a forked process leaves the cores to its siblings.
#'
#' @param threads `NULL` or a positive integer.
#' @noRd
get_thread_count <- function(threads) {
  threads <- threads %||% process$allocation$cores
  as.integer(threads %||% if (parallelly::isForkedChild()) 1 else get_available_cores())
}

#' Get [parallelly::availableCores()], cached under all the options that it reads
#'
#' Each query starts a process, and a small fit makes dozens of queries.
#'
#' @noRd
get_available_cores <- function() {
  all_options <- as.list(.Options)
  # Any option can be one of its methods, and it also reads its options under future's prefix.
  is_relevant <- grepl("^(parallelly|future)[.]", names(all_options), perl = TRUE) |
    names(all_options) %in% c("mc.cores", getOption("parallelly.availableCores.methods"))
  if (!identical(all_options[is_relevant], process$core_options)) {
    process$cores <- unname(parallelly::availableCores())
    process$core_options <- all_options[is_relevant]
  }
  process$cores
}

#' Check a call's `threads`, and give them to its passes over tables until it returns
#'
#' Those passes are called from too many functions for each to take the argument.
#'
#' @inheritParams get_thread_count
#' @inheritParams local_blas_threads
#' @noRd
local_threads <- function(threads, frame = parent.frame()) {
  check_threads(threads)
  previous <- process$threads
  call_on_exit(function() process$threads <- previous, frame)
  process$threads <- get_thread_count(threads)
  local_one_blas_thread(frame)
}

#' Call a function when a frame exits, before those that were registered earlier
#'
#' @param callback A function of no arguments.
#' @inheritParams local_blas_threads
#' @noRd
call_on_exit <- function(callback, frame) {
  do.call(on.exit, list(as.call(list(callback)), add = TRUE, after = FALSE), envir = frame)
}

#' Limit BLAS to one thread until the calling function returns
#'
#' @inheritParams local_blas_threads
#' @noRd
local_one_blas_thread <- function(frame = parent.frame()) {
  local_blas_threads(1L, frame)
}

#' Set the number of BLAS threads until the calling function returns
#'
#' A BLAS built on OpenMP follows OpenMP's count, which belongs to each thread. This sets R's own,
#' and `src/base/task.c` those of the threads that it starts. A nested call with the same `count`
#' does nothing, since a small fit makes dozens.
#'
#' @param count An integer.
#' @param frame An environment.
#' @noRd
local_blas_threads <- function(count, frame = parent.frame()) {
  if (!identical(count, process$blas_threads)) {
    previous <- list(RhpcBLASctl::blas_get_num_procs(), RhpcBLASctl::omp_get_max_threads())
    previous_count <- process$blas_threads
    restore_threads <- function() {
      do.call(set_blas_threads, previous)
      process$blas_threads <- previous_count
    }
    call_on_exit(restore_threads, frame)
    set_blas_threads(count, count)
    process$blas_threads <- count
  }
}

#' Set the thread counts of BLAS and of OpenMP
#'
#' @param blas,openmp Integers. Without OpenMP the second is `NA`, and is not read.
#' @noRd
set_blas_threads <- function(blas, openmp) {
  RhpcBLASctl::blas_set_num_threads(blas)
  RhpcBLASctl::omp_set_num_threads(openmp)
}

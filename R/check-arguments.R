#' Check one number
#'
#' @param x The value.
#' @param min,max Numbers: the inclusive bounds.
#' @param integer,null Flags: whether it must be an integer, and whether it may be `NULL`.
#' @param arg A string: the argument's name.
#' @noRd
check_number <- function(x, min = -Inf, max = Inf, integer = FALSE, null = FALSE,
                         arg = deparse(substitute(x))) {
  is_number <- is.numeric(x) && length(x) == 1 && is.finite(x)
  if (!(is_number && all(x >= min, x <= max, !integer | x == round(x)) || null && is.null(x))) {
    bounds <- c(if (min > -Inf) paste("at least", min), if (max < Inf) paste("at most", max))
    expected <- c(if (integer) "one integer" else "one number", bounds)
    stop_zipgm("argument", "{.arg {arg}} must be {toString(expected)}.", expected = expected)
  }
  invisible(x)
}

#' Check for `TRUE` or `FALSE`
#'
#' @inheritParams check_number
#' @noRd
check_flag <- function(x, arg = deparse(substitute(x))) {
  if (!rlang::is_bool(x)) {
    stop_zipgm("argument", "{.arg {arg}} must be {.code TRUE} or {.code FALSE}.")
  }
  invisible(x)
}

#' Check for one of several strings; the vector of all choices denotes the first
#'
#' @inheritParams check_number
#' @param choices A character vector.
#' @noRd
check_choice <- function(x, choices, arg = deparse(substitute(x))) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!rlang::is_string(x) || !x %in% choices) {
    stop_zipgm("argument", "{.arg {arg}} must be {.or {.val {choices}}}.")
  }
  x
}

#' Signal an error for unknown arguments
#'
#' @param ... The caller's dots.
#' @noRd
check_no_dots <- function(...) {
  if (...length() > 0) {
    unknown <- rlang::names2(substitute(list(...))[-1])
    unknown[unknown == ""] <- "(unnamed)"
    stop_zipgm("argument", "Unknown argument{?s}: {.arg {unknown}}.")
  }
}

#' Signal an error for arguments that have no effect, given the others
#'
#' @param ... Flags named by the arguments: whether each was supplied and would be ignored.
#' @param .because A string: the start of a sentence.
#' @noRd
check_used <- function(..., .because) {
  unused <- names(which(c(...)))
  if (length(unused) > 0) {
    stop_zipgm("argument", c(
      "{(.because)}, so {.arg {unused}} would have no effect.",
      i = "{cli::qty(unused)}Remove {?it/them}."
    ))
  }
}

#' Migrate a fit to the current format; any other object is an error
#'
#' @param fit Any object.
#' @noRd
as_fit <- function(fit) {
  if (!inherits(fit, "zipgm")) {
    stop_zipgm("argument", "{.arg fit} must come from {.fn zipgm} or {.fn cv_zipgm}.")
  }
  migrate_format(fit)
}

#' Signal an error if a design has no outcome
#'
#' @param design A list from `read_design()`.
#' @noRd
check_has_outcome <- function(design) {
  if (is.null(design$y)) {
    stop_zipgm("outcome", "This needs an outcome, and {.arg y} is {.code NULL}.")
  }
}

#' Check a number of threads
#'
#' @param threads The value, which is returned.
#' @noRd
check_threads <- function(threads) {
  check_number(threads, min = 1, max = 1024, integer = TRUE, null = TRUE)
}

#' Check that a false discovery rate is in (0, 1)
#'
#' @param fdr The value.
#' @noRd
check_fdr <- function(fdr) {
  check_number(fdr, min = 0, max = 1)
  if (fdr %in% 0:1) {
    stop_zipgm("argument", "{.arg fdr} must lie strictly between 0 and 1.")
  }
}

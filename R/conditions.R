# Messages are cli templates. Users' text goes in only as an interpolated value, such as
# `{.val {taxa}}`, so it is never evaluated.

#' Raise an error of class `zipgm_error_<type>` and `zipgm_error`
#'
#' @param type A string.
#' @param message A character vector of cli bullets.
#' @param ... Fields of the condition.
#' @param .envir The environment in which `message` is interpolated.
#' @noRd
stop_zipgm <- function(type, message, ..., .envir = parent.frame()) {
  cli::cli_abort(
    message, ...,
    class = c(paste0("zipgm_error_", type), "zipgm_error"),
    call = find_user_call_frame(), .envir = .envir
  )
}

#' Raise a warning of class `zipgm_warning_<type>` and `zipgm_warning`
#'
#' @inheritParams stop_zipgm
#' @noRd
warn_zipgm <- function(type, message, ..., .envir = parent.frame()) {
  cli::cli_warn(
    message, ...,
    class = c(paste0("zipgm_warning_", type), "zipgm_warning"), .envir = .envir
  )
}

#' Find the frame of the outermost call into this package
#'
#' @noRd
find_user_call_frame <- function() {
  is_package_frame <- vapply(seq_len(sys.nframe()), function(frame) {
    identical(environment(sys.function(frame)), topenv())
  }, logical(1))
  sys.frame(which(is_package_frame)[1])
}

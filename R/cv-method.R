# The settings that each `method` of `cv_zipgm()` fixes. The ensemble has no graphical objective, so
# it also refuses any `outcome_weight`. Koplin's settings are those of sections 5 and 6.
method_settings <- list(
  ensemble = list(
    family = "normal", zero_inflated = TRUE, lambda_taxa = NULL, lambda_edges = NULL, tie = NULL,
    penalty = "separate", scaling = "robust", refit = FALSE, solver = "newton"
  ),
  graphical = list(),
  koplin = list(
    outcome_weight = 0, tie = 1, penalty = "hierarchical", scaling = "fisher", refit = TRUE,
    calibrate = FALSE
  )
)

method_descriptions <- c(
  ensemble = "an average of group elastic nets",
  graphical = "the graphical model",
  koplin = "the graphical model with the settings of Koplin (2023)"
)

#' The names of the arguments whose values differ from those that a method fixes
#'
#' @param method A string: a name in `method_settings`.
#' @param arguments A named list of arguments of `cv_zipgm()`.
#' @noRd
find_conflicting_arguments <- function(method, arguments) {
  fixed <- method_settings[[method]]
  # `zero_inflated = NULL` stands for the family's default, which every method accepts.
  arguments$zero_inflated <- arguments$zero_inflated
  shared <- intersect(names(arguments), names(fixed))
  is_equal <- vapply(shared, function(name) {
    isTRUE(all.equal(arguments[[name]], fixed[[name]], tolerance = 0))
  }, logical(1))
  c(shared[!is_equal], if (method == "ensemble") intersect("outcome_weight", names(arguments)))
}

#' `"koplin"` if a graphical model has all of Koplin's settings, and otherwise `"graphical"`
#'
#' @param arguments A named list of arguments of `cv_zipgm()`.
#' @noRd
classify_graphical_settings <- function(arguments) {
  is_complete <- all(names(method_settings$koplin) %in% names(arguments))
  is_koplin <- is_complete && length(find_conflicting_arguments("koplin", arguments)) == 0
  if (is_koplin) "koplin" else "graphical"
}

#' Check a `method` against the other arguments, or infer it from them
#'
#' @param method `NULL` or a string.
#' @param arguments A named list: the arguments of `cv_zipgm()` that the user supplied.
#' @return A string: a name in `method_settings`.
#' @noRd
resolve_method <- function(method, arguments) {
  if (is.null(method)) {
    graphical_arguments <- find_conflicting_arguments("ensemble", arguments)
    if (length(graphical_arguments) == 0) {
      return("ensemble")
    }
    method <- classify_graphical_settings(arguments)
    cli::cli_inform(
      "Using {.code method = \"{method}\"}, because {.arg {graphical_arguments}} {?does/do} not
       apply to the default {.val ensemble}. Set {.arg method} to silence this message.",
      class = "zipgm_message_method"
    )
    return(method)
  }
  if (!rlang::is_string(method) || !method %in% names(method_settings)) {
    stop_zipgm(
      "argument", "{.arg method} must be {.code NULL}, {.or {.val {names(method_settings)}}}."
    )
  }
  conflicts <- find_conflicting_arguments(method, arguments)
  if (length(conflicts) > 0) {
    stop_zipgm("argument", c(
      "{.arg {conflicts}} contradict{?s/} {.code method = \"{method}\"}.",
      i = "{cli::qty(conflicts)}Omit {?it/them}, or use {.code method = \"graphical\"}."
    ))
  }
  method
}

#' The method of a fit or assessment that was saved before `method` was stored
#'
#' @param result A `cv_zipgm` or `zipgm_assessment` object.
#' @noRd
infer_saved_method <- function(result) {
  if (inherits(result, "zipgm_assessment")) {
    # An assessment stored no settings, but only the ensemble leaves its edges uncounted.
    return(if (anyNA(result$folds$n_edges)) "ensemble" else "graphical")
  }
  if (result$settings$average) {
    return("ensemble")
  }
  classify_graphical_settings(c(result$settings, result$tuning["calibrate"]))
}

#' The sentence of a printout that names the method
#'
#' @inheritParams find_conflicting_arguments
#' @noRd
describe_method <- function(method) {
  paste0("The method is \"", method, "\": ", method_descriptions[[method]], ".")
}

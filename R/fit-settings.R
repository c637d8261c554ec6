#' Read a call to `zipgm()`, or the dots of a function that passes them on
#'
#' @param x,y As for `zipgm()`.
#' @param supplied A named list of arguments of `zipgm()`.
#' @param defaults A named list of defaults that differ from those of `zipgm()`.
#' @param folds As for `cv_zipgm()`.
#' @return A list: `design` and `settings`.
#' @noRd
read_call <- function(x, y, supplied, defaults = list(), folds = NULL) {
  arguments <- as.list(formals(zipgm))
  arguments <- arguments[!names(arguments) %in% c("x", "y", "...")]
  unknown <- !rlang::names2(supplied) %in% names(arguments)
  do.call(check_no_dots, lapply(supplied[unknown], function(value) NULL))
  arguments[names(defaults)] <- defaults
  arguments[names(supplied)] <- supplied
  settings <- read_fit_settings(arguments)
  design <- read_model_design(x, y, settings$family, arguments, folds)
  check_varies_in_cohorts(design)
  check_used(
    basis = settings$basis != 1 && is.null(estimate_outcome_basis(design$y, 1)$origin),
    bandwidth = settings$bandwidth != "model" && (is.null(design$y) || is.object(design$y)),
    .because = "The outcome is not a number"
  )
  list(design = set_prediction_template(design), settings = settings)
}

#' Check the arguments that decide the objective and the solver
#'
#' @param arguments A list with every argument of `zipgm()` that is not data.
#' @noRd
read_fit_settings <- function(arguments = as.list(formals(zipgm))) {
  features <- do.call(read_feature_settings, arguments[names(formals(read_feature_settings))])
  choices <- list(
    penalty = c("separate", "hierarchical"),
    scaling = c("robust", "fisher", "none"),
    reduction = c("joint", "separate"),
    bandwidth = c("model", "median"),
    solver = c("newton", "gradient", "sdmm")
  )
  settings <- c(
    features,
    Map(check_choice, arguments[names(choices)], choices, names(choices)),
    list(
      lambda_taxa = check_penalties(arguments$lambda_taxa, "lambda_taxa"),
      lambda_edges = check_penalties(arguments$lambda_edges, "lambda_edges"),
      tie = check_number(arguments$tie, min = 1e-3, max = 1e3, null = TRUE, arg = "tie"),
      outcome_weight = check_number(
        arguments$outcome_weight,
        min = 0,
        max = 100,
        arg = "outcome_weight"
      ),
      refit = check_flag(arguments$refit, "refit"),
      basis = check_number(arguments$basis, min = 1, max = 10, integer = TRUE, arg = "basis"),
      tolerance = check_number(arguments$tolerance, min = 1e-10, max = 0.1, arg = "tolerance"),
      threads = check_threads(arguments$threads),
      average = FALSE
    )
  )
  # Newton's steps and SDMM's are built on each taxon's conditional, which the likelihood lacks.
  if (settings$score == "likelihood") {
    if (settings$solver == "sdmm") {
      stop_zipgm("argument", "The normal likelihood has only the {.val gradient} {.arg solver}.")
    }
    settings$solver <- "gradient"
  }
  if (settings$scaling == "none" && settings$zero_inflated) {
    stop_zipgm("argument", "{.code scaling = \"none\"} needs {.code zero_inflated = FALSE}.")
  }
  if (settings$scaling != "robust" && isTRUE(settings$tie != 1)) {
    stop_zipgm("argument", "{.arg tie} needs {.code scaling = \"robust\"}.")
  }
  settings
}

#' Distinct penalties in decreasing order
#'
#' @param lambda `NULL` or a numeric vector.
#' @param arg A string: the argument's name.
#' @noRd
check_penalties <- function(lambda, arg) {
  if (is.null(lambda)) {
    return(NULL)
  }
  if (!is.numeric(lambda) || length(lambda) == 0 || anyNA(lambda) || any(lambda < 0)) {
    stop_zipgm("argument", "{.arg {arg}} must be {.code NULL}, or numbers that are not negative.")
  }
  sort(unique(as.double(lambda)), decreasing = TRUE)
}

#' Describe how a design's variables were read, in sentences that every printout shows
#'
#' @param design A list from `read_design()`.
#' @noRd
describe_design <- function(design) {
  adjusted <- c(
    if (!is.null(design$template$covariates)) describe_terms(design$template$covariates),
    if (!is.null(design$cohort)) paste0("cohort (", nlevels(design$cohort), " classes)"),
    if (design$adjust_depth) "sequencing depth"
  )
  name <- design$outcome_name
  subject <- if (identical(name, "outcome")) "The outcome" else paste0("The outcome, ", name, ",")
  c(
    character(),
    if (!is.null(design$y)) get_outcome_type(design$y)$describe(design$y, subject),
    describe_tested(design$terms),
    if (length(adjusted) > 0) paste0("Adjusted for ", join_words(adjusted, 12), "."),
    if (!is.null(design$groups)) {
      paste0("Allows for repeated samples from ", describe_units(design), ".")
    }
  )
}

#' Describe how the variables of a formula were read
#'
#' @param terms A list from `read_tested()`, or `NULL`.
#' @noRd
describe_tested <- function(terms) {
  unlist(Map(function(y, variable) {
    subject <- paste("The variable", variable$label)
    form <- variable$form
    if (is.factor(y) || !is.matrix(y) && form$type == "number") {
      get_outcome_type(y)$describe(y, subject)
    } else {
      paste0(subject, " is ", describe_form(form), ".")
    }
  }, terms$variables, terms$template$variables))
}

#' Describe the difference in depth between the tested classes, if it is over 10%
#'
#' @inheritParams describe_design
#' @noRd
describe_depths <- function(design) {
  if (!has_abundances(design)) {
    return(NULL)
  }
  has_reads <- !is.null(design$log_depth) || design$measurement$type == "counts"
  log_depth <- design$log_depth %||% log(sum_rows(as_reads(design$counts, design$measurement)))
  ending <- if (design$adjust_depth) ". The tests compare samples at matched depths."
  unlist(lapply(Filter(is.factor, get_tested_variables(design)), function(y) {
    mean_depth <- exp(tapply(log_depth, y, mean))
    extremes <- mean_depth[c(which.min(mean_depth), which.max(mean_depth))]
    if (extremes[2] > 1.1 * extremes[1]) {
      classes <- truncate_names(names(extremes), 40)
      difference <- if (has_reads) {
        reads <- format_thousands(signif(extremes, 2))
        paste0("about ", reads[1], " reads a sample in ", classes[1], ", and ", reads[2], " in ")
      } else {
        ratio <- format(extremes[[2]] / extremes[[1]], digits = 2)
        paste("the detection limit is", ratio, "times as high in", classes[1], "as in ")
      }
      paste0("Sequencing depth differs: ", difference, classes[2], ending %||% ", and was ignored.")
    }
  }))
}

# The report's summary.

# It names this many taxa in each direction, for this many terms.
summary_taxon_count <- 6
max_summary_term_count <- 6

#' The main result of each analysis, with the most significant taxa by name
#'
#' @inheritParams build_report_page
#' @noRd
build_summary_section <- function(report) {
  describe_each_term <- function(table, tests) {
    vapply(split_by_term(table), describe_term, "", tests, report$fdr, USE.NAMES = FALSE)
  }
  omnibus_sentences <- sub(
    "[.]$", ", in a test of any difference between its classes.",
    describe_each_term(report$omnibus, report$tests)
  )
  terms <- split_by_term(report$table)
  has_discoveries <- vapply(terms, function(term) any(term$is_significant), TRUE)
  is_listed <- has_discoveries & cumsum(has_discoveries) <= max_summary_term_count
  htmltools::tagList(
    build_paragraph(omnibus_sentences),
    unname(Map(function(term, sentence, is_listed) {
      list(build_paragraph(sentence), if (is_listed) build_taxon_lists(term, report$catalogue))
    }, terms, describe_each_term(report$table, report$displayed), is_listed)),
    build_paragraph(
      if (!is.null(report$global)) describe_global_test(report$global),
      if (!is.null(report$diversity)) describe_diversity(report$diversity, report$design)
    ),
    if (!is.null(report$assessment)) build_paragraph(summarise_assessment(report$assessment)),
    build_paragraph(
      if (!is.null(report$network)) {
        sub("^Found", "The network has", describe_network(report$network)[1])
      },
      if (!is.null(report$comparison)) describe_comparison(report$comparison)[1:2]
    )
  )
}

#' Lists of one term's most significant taxa, under the direction of each
#'
#' @inheritParams print_term
#' @inheritParams new_taxon_column
#' @noRd
build_taxon_lists <- function(term, catalogue) {
  significant <- term[term$is_significant, ]
  heading <- significant$result
  groups <- split(
    significant$taxon, factor(heading, unique(heading[order(-significant$direction)]))
  )
  htmltools::div(class = "taxon-lists", unname(Map(function(taxa, heading) {
    buttons <- format_taxon_buttons(utils::head(taxa, summary_taxon_count), catalogue)
    remaining_count <- length(taxa) - length(buttons)
    htmltools::div(
      htmltools::h3(capitalise_first(heading)),
      htmltools::tags$ul(
        htmltools::HTML(paste0("<li>", buttons, collapse = "")),
        if (remaining_count > 0) {
          htmltools::tags$li(
            htmltools::a(href = "#taxa-table", paste("and", remaining_count, "more"))
          )
        }
      )
    )
  }, groups, names(groups))))
}

#' Make the first letter of each string upper case
#'
#' @param x A character vector.
#' @noRd
capitalise_first <- function(x) {
  paste0(toupper(substr(x, 1, 1)), substring(x, 2))
}

#' Describe one index and one distance for each term
#'
#' @inheritParams build_diversity_results
#' @noRd
describe_diversity <- function(diversity, design) {
  table <- tidy(diversity)
  measures <- c(
    utils::head(intersect(c("shannon", "richness"), table$measure), 1),
    table$measure[table$type == "beta"][1]
  )
  table <- table[table$measure %in% measures & !is.na(table$p_value), ]
  has_direction <- table$type == "alpha" & table$p_value <= 0.05 & !is.na(table$estimate) &
    !table$term %in% list_multiclass_terms(design)
  labels <- label_comparisons(table, design, 40)
  direction <- ifelse(table$estimate > 0, labels$positive, labels$negative)
  results <- paste0(
    get_measure_names(table$measure), ifelse(has_direction, paste0(" ", direction), ""), ", p = ",
    format_significant(table$p_value), recycle0 = TRUE
  )
  vapply(unique(table$term), function(term) {
    paste0(
      "Diversity by ", format_outcome_label(term), ": ",
      paste(results[table$term == term], collapse = "; "), "."
    )
  }, "", USE.NAMES = FALSE)
}

#' The main score of an assessment, which for three or more classes is each class's AUC
#'
#' @inheritParams describe_assessment
#' @noRd
summarise_assessment <- function(assessment) {
  scores <- assessment$scores[assessment$scores$measure == assessment$measure, ]
  c(
    paste0(describe_assessment_task(assessment), "."),
    (if (NROW(assessment$classes) > 1) describe_class_aucs(assessment$classes)) %||%
      describe_scores(scores, assessment$has_covariates)
  )
}

# The report's sections on the community, the prediction and the data.

#' The global test, and alpha and beta diversity
#'
#' @inheritParams build_report_page
#' @noRd
build_community_section <- function(report) {
  htmltools::tagList(
    build_skipped_note(report, "global"),
    if (!is.null(report$global)) {
      build_paragraph(
        "The global test takes all taxa together.", describe_global_test(report$global)
      )
    },
    htmltools::h3("Diversity"),
    build_skipped_note(report, "diversity"),
    if (!is.null(report$diversity)) build_diversity_results(report$diversity, report$design)
  )
}

#' The table and the figures of the tests of diversity
#'
#' @param diversity A result of `test_diversity()`.
#' @inheritParams classify_samples
#' @noRd
build_diversity_results <- function(diversity, design) {
  table <- tidy(diversity)
  has_alpha <- any(table$type == "alpha")
  distance <- table$measure[table$type == "beta"][1]
  columns <- list(
    Measure = new_text_column(get_measure_names(table$measure)),
    Comparison = new_text_column(label_diversity_rows(table, design), "phrase"),
    Estimate = new_number_column(table$estimate),
    `95% interval` = new_number_column(table$conf_low, format_estimates(table)$interval),
    `R-squared` = new_number_column(table$r_squared, sprintf("%.3f", table$r_squared)),
    `p-value` = new_number_column(table$p_value),
    `p-value of dispersion` = new_number_column(table$p_dispersion)
  )
  htmltools::tagList(
    build_paragraph(
      if (has_alpha) {
        paste(
          "An index measures the diversity within a sample, and its estimate is",
          if (is_survival(design$y)) "a log hazard ratio." else "a change in its mean."
        )
      },
      "A distance compares the composition of two samples, and its estimate is how far the",
      "centroid moves. The test of dispersion asks whether the samples' variability changes.",
      "These p-values are not adjusted for the number of measures."
    ),
    build_static_table(columns),
    build_figure_grid(
      if (has_alpha) {
        build_figure(plot(diversity, "alpha"), "The diversity within each sample.", 3.8)
      },
      build_figure(
        plot(diversity, "ordination", measures = distance),
        "Principal coordinates: samples that are close have a similar composition.", 3.8
      ),
      if (has_abundances(design)) {
        build_figure(
          plot(diversity, "composition", by = "class"),
          "The mean relative abundance of the most abundant taxa.", 3.8
        )
      }
    )
  )
}

#' The names of measures of diversity, for a sentence
#'
#' @param measures A character vector.
#' @noRd
get_measure_names <- function(measures) {
  distances <- stats::setNames(paste(beta_measures[, "label"], "distance"), rownames(beta_measures))
  unname(c(alpha_measures[, "label"], distances)[measures])
}

#' What each test of diversity compares
#'
#' @param table A data frame: the tests.
#' @inheritParams classify_samples
#' @noRd
label_diversity_rows <- function(table, design) {
  comparison <- label_comparisons(table, design, 40)$comparison
  is_omnibus <- table$term %in% list_multiclass_terms(design)
  has_estimate <- !is.na(table$estimate)
  label <- ifelse(has_estimate, comparison, vapply(table$term, format_outcome_label, ""))
  is_largest <- is_omnibus & has_estimate & !is.na(table$baseline)
  replace(label, is_largest, paste0(table$term, " (estimate: ", comparison, ")")[is_largest])
}

score_definitions <- c(
  auc = "An AUC of 0.5 is that of random predictions, and 1 is perfect.",
  concordance = "A concordance of 0.5 is that of random predictions, and 1 is perfect.",
  deviance = paste(
    "The deviance measures how little probability the predictions gave to the true classes;",
    "0 is perfect."
  ),
  accuracy = "The accuracy is the proportion of samples whose most probable class is the true one."
)

#' The held-out scores, and the taxa that the models use
#'
#' @inheritParams build_report_page
#' @noRd
build_prediction_section <- function(report) {
  assessment <- report$assessment
  if (is.null(assessment)) {
    return(build_skipped_note(report, "assessment"))
  }
  classes <- assessment$classes
  measures <- c(if (!is.null(classes)) "auc", assessment$scores$measure)
  draw_figure <- function(type, caption) {
    build_figure(plot(assessment, type), caption, 4.2)
  }
  htmltools::tagList(
    build_paragraph(
      "Each sample was predicted by a model that was fitted without it.",
      score_definitions[intersect(measures, names(score_definitions))]
    ),
    build_paragraph(
      paste0(describe_assessment_task(assessment), "."),
      setdiff(
        describe_assessment(assessment)[-1], c(assessment$notes, describe_method(assessment$method))
      )
    ),
    if (NROW(classes) > 1) {
      build_static_table(list(
        Class = new_text_column(classes$class),
        `AUC against the rest` = new_number_column(classes$auc, format_decimals(classes$auc)),
        `95% interval` = new_number_column(
          classes$conf_low,
          paste(format_decimals(classes$conf_low), "to", format_decimals(classes$conf_high))
        )
      ))
    },
    build_figure_grid(
      draw_figure(NULL, "The predictions for held-out samples."),
      draw_figure("selection", "The taxa with the largest weights in the models."),
      if (!is.null(assessment$transfer)) {
        draw_figure("transfer", "Each cohort's model in each cohort.")
      }
    )
  )
}

#' The size of a study, in a sentence
#'
#' @inheritParams classify_samples
#' @noRd
describe_study <- function(design) {
  paste0(
    format_thousands(ncol(design$counts)), " taxa in ", format_thousands(nrow(design$counts)),
    " samples",
    if (!is.null(design$groups)) paste(" from", describe_units(design)),
    if (!is.null(design$cohort)) paste(", across", nlevels(design$cohort), "cohorts"), "."
  )
}

#' How the table was read, and its samples by class
#'
#' @inheritParams build_report_page
#' @noRd
build_data_section <- function(report) {
  design <- report$design
  classes <- classify_samples(design)
  build_column <- function(x, statistic) new_number_column(as.vector(tapply(x, classes, statistic)))
  count_distinct <- function(x) length(unique(x))
  reads <- if (design$measurement$type == "counts") {
    sum_rows(as_reads(design$counts, design$measurement))
  }
  units <- c(if (!is.null(design$groups)) list(design$groups), design$inner_groups)
  unit_columns <- lapply(units, build_column, count_distinct)
  names(unit_columns) <- sprintf("Units of %s", design$group_names %||% "groups")[seq_along(units)]
  htmltools::tagList(
    build_paragraph(attr(report$tests, "notes")),
    build_static_table(c(
      list(
        Class = new_text_column(levels(classes)), Samples = build_column(seq_along(classes), length)
      ),
      unit_columns,
      if (!is.null(reads)) {
        list(
          `Median reads` = build_column(reads, stats::median),
          `Minimum reads` = build_column(reads, min)
        )
      },
      list(`Median taxa present` = build_column(count_present_taxa(design$counts), stats::median))
    )),
    if (length(unique(reads)) > 1) {
      axis <- build_value_axis(reads, is_log = TRUE, "Reads")
      points <- data.frame(x = classes, height = axis$positions, colour = classes, panel = gl(1, 1))
      plot <- plot_samples(points, NULL) + axis$layers + ggplot2::labs(x = NULL)
      build_figure(plot, "The sequencing depth of each sample.", 2.8)
    }
  )
}

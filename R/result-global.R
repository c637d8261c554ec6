#' Assemble the result of `global_test()`
#'
#' @param terms A list of lists from `test_community()`.
#' @inheritParams global_test
#' @param design A list from `read_test_design()`.
#' @noRd
new_global_test <- function(terms, permutations, design) {
  names(terms) <- vapply(terms, `[[`, "", "term")
  get_field <- function(name) vapply(terms, `[[`, 1, name, USE.NAMES = length(terms) > 1)
  structure(
    c(
      if (length(terms) == 1) terms[[1]][c("statistic", "p_values", "null", "method")],
      list(
        p.value = get_field("p.value"), estimate = get_field("estimate"),
        by_chance = get_field("by_chance"), parameter = c(permutations = permutations),
        terms = terms,
        data.name = paste(terms[[1]]$n_taxa, "taxa and", join_words(names(terms))),
        notes = c(unlist(lapply(unname(terms), `[[`, "note")), describe_test_design(design)),
        format_version = format_version
      )
    ),
    class = c("zipgm_global_test", "htest")
  )
}

#' @export
print.zipgm_global_test <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  write_lines(
    describe_global_test(x), x$notes,
    paste0("The test used ", format_thousands(x$parameter), " permutations.")
  )
  invisible(x)
}

#' Describe each term's result in a sentence
#'
#' @param test A result of `global_test()`.
#' @noRd
describe_global_test <- function(test) {
  vapply(test$terms, function(term) {
    is_minimum <- term$p.value * (test$parameter + 1) < 1.5
    paste0(
      if (term$p.value > 0.05) "There is no clear evidence that the" else "The",
      " community is associated with ", format_outcome_label(term$term), " (p = ",
      format(term$p.value, digits = 2, scientific = FALSE),
      if (is_minimum) ", the smallest that the test can give", ").",
      if (!is.null(term$estimate)) {
        paste0(
          " It explains ", format_percent(signif(term$estimate, 2)), " of the taxa's variation, ",
          "against ", format_percent(signif(term$by_chance, 2)), " under the null hypothesis."
        )
      }
    )
  }, "", USE.NAMES = FALSE)
}

#' @param object A result of `global_test()`.
#' @rdname global_test
#' @export
summary.zipgm_global_test <- function(object, ...) {
  check_no_dots(...)
  do.call(rbind, unname(lapply(migrate_format(object)$terms, function(term) {
    data.frame(
      statistic = names(term$statistic), observed = term$statistic, null_mean = colMeans(term$null),
      p_value = term$p_values, term = term$term, row.names = NULL
    )
  })))
}

#' @export
tidy.zipgm_global_test <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  do.call(rbind, unname(lapply(x$terms, function(term) {
    # A result of format 1 has no proportion of variation, and retains the columns that it had.
    explained <- list(
      term = term$term, variation_explained = term$estimate, by_chance = term$by_chance
    )
    list2DF(c(
      if (!is.null(term$estimate)) explained, as.list(c(term$statistic, x$parameter)),
      list(p_value = term$p.value, method = term$method)
    ))
  })))
}

#' @export
plot.zipgm_global_test <- function(x, ...) {
  check_no_dots(...)
  terms <- migrate_format(x)$terms
  panels <- unlist(lapply(terms, function(term) {
    paste0(
      if (length(terms) > 1) paste0(truncate_names(term$term, 24), "\n"),
      c("Mean over taxa", "Maximum over taxa"), "\np = ",
      vapply(term$p_values, format, "", digits = 2)
    )
  }))
  panel <- factor(seq_along(panels), labels = make.unique(panels))
  get_values <- function(name) unlist(lapply(terms, `[[`, name), use.names = FALSE)
  null <- data.frame(value = get_values("null"), panel = rep(panel, each = nrow(terms[[1]]$null)))
  observed <- data.frame(value = get_values("statistic"), panel = panel)
  ggplot2::ggplot(null, ggplot2::aes(.data$value)) +
    ggplot2::geom_histogram(bins = 40, fill = "grey60") +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$value), observed, colour = get_colours("red")
    ) +
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), ncol = 2, scales = "free") +
    ggplot2::scale_y_continuous(n.breaks = 3) +
    ggplot2::labs(x = "Statistic (the red line is the observed value)", y = "Permutations") +
    build_plot_theme()
}

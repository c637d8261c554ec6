#' Describe a fit
#'
#' @param x,object A result of [zipgm()] or [cv_zipgm()].
#' @param ... Must be empty.
#' @return `print()` shows how well the fit predicts, its strongest taxa and how the data were read.
#'
#'   `summary()` adds the penalties and the solver's record. It is a list with the `description`,
#'   the `grid`, the excluded taxa (`set_aside`), and the fit's `taxa` and `edges`.
#'
#'   `tidy()` gives the grid: each point's penalties, numbers of taxa and edges, objective (before
#'   any refit), optimality residual and convergence. A tuned fit adds each point's held-out `score`
#'   and its standard error, and whether it was `eligible` and `chosen`. The default tuned fit also
#'   has each point's `ridge` and its `weight` in the average. Its `n_edges` is NA, since edges are
#'   fitted only when you ask for them.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.2, lambda_edges = 0.5
#' )
#' summary(fit)
#' @export
print.zipgm <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  write_lines(describe_fit(x))
  invisible(x)
}

#' @rdname print.zipgm
#' @export
summary.zipgm <- function(object, ...) {
  check_no_dots(...)
  object <- migrate_format(object)
  chosen <- !is.null(object$chosen)
  structure(
    list(
      description = c(describe_fit(object), describe_model(object)),
      grid = tidy(object),
      set_aside = object$features$set_aside,
      taxa = if (chosen) selected_taxa(object),
      edges = if (chosen) edge_table(object)
    ),
    class = "summary.zipgm"
  )
}

#' @export
print.summary.zipgm <- function(x, ...) {
  write_lines(x$description)
  print_table <- function(title, table, labels, columns = seq_along(table)) {
    if (NROW(table) > 0) {
      table <- as.data.frame(utils::head(table[columns], 10))
      table[labels] <- lapply(table[labels], build_taxon_labels)
      cat("\n", title, "\n", sep = "")
      print(table, digits = 3, row.names = FALSE)
    }
  }
  print_table(
    "Strongest taxa",
    x$taxa,
    "taxon",
    grep("^(taxon|strength|abundance|presence)", names(x$taxa))
  )
  print_table("Strongest edges", x$edges, c("from", "to"), 1:5)
  print_table("First grid points", if (is.null(x$taxa)) x$grid, character(), 1:5)
  invisible(x)
}

#' @rdname print.zipgm
#' @export
tidy.zipgm <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  grid <- x$grid
  if (!is.null(x$tuning)) {
    grid$chosen <- if (x$settings$average) grid$weight > 0 else seq_len(nrow(grid)) == x$chosen
  }
  grid[!is.na(grid$lambda_taxa), ]
}

#' The sentences of a fit's printout
#'
#' @param fit A `zipgm` object.
#' @noRd
describe_fit <- function(fit) {
  design <- fit$design
  n_failed <- sum(!fit$grid$converged)
  c(
    paste0(
      "A model", if (fit$settings$family != "normal") paste0(" (", fit$settings$family, ")"),
      if (!is.null(design$y)) paste(" of", format_outcome_label(design$outcome_name)), " from ",
      nrow(design$counts), " samples and ", length(fit$features$columns), " of ",
      ncol(design$counts),
      " taxa"
    ),
    if (!is.null(fit$tuning)) describe_tuning(fit),
    describe_selection(fit),
    if (!is.null(fit$tuning)) describe_method(fit$tuning$method),
    describe_design(design),
    describe_excluded_taxa(fit$features$set_aside),
    if (n_failed > 0) {
      paste(n_failed, "of", nrow(tidy(fit)), "grid points did not converge; tidy() lists them.")
    },
    describe_capped_counts(fit$features, design$counts),
    design$notes
  )
}

#' An outcome's name in a sentence
#'
#' @param name A string: its column's name, or `"outcome"`.
#' @noRd
format_outcome_label <- function(name) {
  if (name == "outcome") "the outcome" else name
}

#' The range of some numbers, in words
#'
#' @param x A numeric vector.
#' @noRd
format_range <- function(x) {
  paste(unique(signif(range(x), if (is.integer(x)) 15 else 3)), collapse = " to ")
}

#' The taxa and edges of the chosen point, or else of the grid
#'
#' @inheritParams describe_fit
#' @noRd
describe_selection <- function(fit) {
  grid <- if (is.null(fit$chosen)) fit$grid else fit$grid[fit$chosen, ]
  format_count <- function(x, singular, plural) {
    noun <- if (all(x == 0) || all(x == 1)) singular else plural
    paste(if (all(x == 0)) "no" else format_range(x), noun)
  }
  counts <- join_words(c(
    if (!is.null(fit$design$y)) format_count(grid$n_taxa, "taxon", "taxa"),
    if (!anyNA(grid$n_edges)) format_count(grid$n_edges, "edge", "edges")
  ))
  if (is.null(fit$chosen)) {
    return(paste0("Over ", nrow(grid), " grid points, it uses ", counts, "."))
  }
  strength <- compute_effect_norms(fit, get_whitened_effects(fit, fit$chosen))
  strongest <- fit$features$taxa[utils::head(order(-strength), min(5, sum(strength > 0)))]
  paste0(
    "It uses ", counts, ".",
    if (length(strongest) > 0) {
      labels <- build_taxon_labels(strongest, fit$design$taxonomy)
      paste0(" The largest weights are those of ", join_words(labels), "; see selected_taxa().")
    }
  )
}

#' A fit's family and penalties, in sentences
#'
#' @inheritParams describe_fit
#' @noRd
describe_model <- function(fit) {
  settings <- fit$settings
  grid <- tidy(fit)
  used <- grid[grid$chosen %||% TRUE, ]
  at_boundary <- Filter(function(arg) {
    !settings$average && !is.null(fit$tuning) && used[[arg]] > 0 &&
      used[[arg]] == min(grid[[arg]]) && any(grid[[arg]] > used[[arg]])
  }, c("lambda_taxa", "lambda_edges"))
  diverged <- sum(grid$status == "diverged")
  c(
    paste0(
      "It is a ", if (settings$zero_inflated) "zero-inflated" else "non-inflated", " ",
      settings$family,
      " graphical model",
      if (settings$score != "pseudolikelihood") {
        paste0(" (", sub("_", " ", settings$score), " score)")
      },
      if (settings$average && nrow(used) > 1) paste(", averaged over", nrow(used), "grid points"),
      ", with lambda_taxa = ", format_range(used$lambda_taxa), " and lambda_edges = ",
      format_range(used$lambda_edges), "."
    ),
    if (diverged > 0) paste0("The score diverged at ", diverged, " of the grid points."),
    if (length(at_boundary) > 0) {
      paste0(
        "The best ", join_words(at_boundary),
        " is the smallest on the grid; a smaller value may predict better."
      )
    }
  )
}

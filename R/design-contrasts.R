#' Test whether contrasts apply to a variable
#'
#' @param classes A factor, or `NULL` for a variable that has no classes.
#' @inheritParams taxon_tests
#' @noRd
has_contrasts <- function(classes, contrasts) {
  if (is.character(contrasts) && !is.matrix(contrasts)) {
    check_choice(contrasts, c("baseline", "pairwise"))
    return(!is.null(classes))
  }
  names <- lapply(dimnames(contrasts), normalise_text)
  has_names <- length(names) == 2 && all(lengths(names) > 0, !vapply(names, anyDuplicated, 1))
  if (!is.numeric(contrasts) || !all(is.finite(contrasts)) || !has_names) {
    stop_zipgm("argument", c(
      "Custom {.arg contrasts} must be a numeric matrix, with a name for each row and a class
       for each column.",
      i = "For example: {.code rbind(drug = c(placebo = -1, low = 0.5, high = 0.5))}."
    ))
  }
  size <- rowSums(abs(contrasts))
  unbalanced <- rownames(contrasts)[size == 0 | abs(rowSums(contrasts)) > 1e-8 * size]
  if (length(unbalanced) > 0) {
    stop_zipgm(
      "argument",
      "A contrast's weights must sum to 0, but not all be 0: {format_items(unbalanced)}."
    )
  }
  has_levels(classes, colnames(contrasts))
}

#' Test whether a variable has all of some classes, in any Unicode form
#'
#' @param y A variable, or `NULL`.
#' @param labels A character vector.
#' @noRd
has_levels <- function(y, labels) {
  !anyNA(match_labels(labels, levels(y)))
}

#' Build contrasts as a matrix, with a column for every class
#'
#' @param levels A character vector: the classes.
#' @inheritParams taxon_tests
#' @noRd
build_contrast_matrix <- function(levels, contrasts) {
  identity <- diag(length(levels))
  if (is.matrix(contrasts)) {
    return(contrasts %*% identity[match_labels(colnames(contrasts), levels), , drop = FALSE])
  }
  pairs <- utils::combn(length(levels), 2)
  pairs <- pairs[, contrasts == "pairwise" | pairs[1, ] == 1, drop = FALSE]
  weights <- identity[pairs[2, ], , drop = FALSE] - identity[pairs[1, ], ]
  `rownames<-`(weights, paste(levels[pairs[2, ]], "against", levels[pairs[1, ]]))
}

#' Build a comparison for each contrast of a factor, on the classes with non-zero weights
#'
#' @inheritParams build_comparison_basis
#' @inheritParams taxon_tests
#' @param needs_prefix A flag: whether labels need the factor's name.
#' @noRd
build_contrast_comparisons <- function(comparison, contrasts, needs_prefix) {
  classes <- comparison$classes
  matrix <- build_contrast_matrix(levels(classes), contrasts)
  lapply(seq_len(nrow(matrix)), function(k) {
    # The baseline's side comes first.
    included <- intersect(order(matrix[k, ]), which(matrix[k, ] != 0))
    weights <- matrix[k, included]
    rows <- which(as.integer(classes) %in% included)
    y <- factor(classes[rows], levels(classes)[included], ordered = FALSE)
    subset <- subset_comparison(comparison, rows)
    check_replicated(y, subset)
    subset[c("term", "classes", "weights", "tested")] <- list(
      paste0(if (needs_prefix) paste0(comparison$term, ": "), rownames(matrix)[k]), y, weights,
      cbind(weights[y] / sum(weights^2))
    )
    subset[c("y", "is_interaction")] <- list(if (length(included) == 2) y, length(included) > 2)
    # The other differences between these classes are nuisance parameters.
    nuisance <- qr.Q(qr(cbind(1, weights)), complete = TRUE)[, -(1:2), drop = FALSE]
    subset$others <- cbind(subset$others, nuisance[y, , drop = FALSE])
    subset
  })
}

#' Subset the samples of a comparison
#'
#' @inheritParams build_comparison_basis
#' @param rows An index.
#' @noRd
subset_comparison <- function(comparison, rows) {
  comparison <- subset_design(comparison, rows)
  fields <- c("tested", "others", "classes", "along")
  comparison[fields] <- lapply(comparison[fields], select_rows, rows)
  comparison
}

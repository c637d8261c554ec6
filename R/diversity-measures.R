# The indices and distances of `test_diversity()`.

# Each measure's label, and its function in ecodive.
alpha_measures <- rbind(
  richness = c(label = "Richness", method = "observed"),
  shannon = c("Shannon index", "shannon"),
  simpson = c("Simpson index", "simpson"),
  inverse_simpson = c("Inverse Simpson index", "inv_simpson"),
  pielou = c("Pielou's evenness", "shannon"),
  chao1 = c("Chao1", "chao1"),
  faith = c("Faith's PD", "faith")
)
beta_measures <- rbind(
  bray = c(label = "Bray-Curtis", method = "bray"),
  jaccard = c("Jaccard", "jaccard"),
  aitchison = c("Aitchison", "aitchison"),
  hellinger = c("Hellinger", "hellinger"),
  euclidean = c("Euclidean", "euclidean"),
  unifrac = c("Unweighted UniFrac", "unweighted_unifrac"),
  weighted_unifrac = c("Weighted UniFrac", "weighted_unifrac"),
  normalized_unifrac = c("Normalized UniFrac", "normalized_unifrac")
)
tree_measures <- c("faith", "unifrac", "weighted_unifrac", "normalized_unifrac")

#' Validate the requested measures against a design
#'
#' @inheritParams run_diversity_tests
#' @inheritParams test_diversity
#' @return A list of two named lists: `alpha` has strings, and `beta` has strings and lists from
#'   `read_distance()`.
#' @noRd
read_diversity_measures <- function(design, alpha, beta) {
  beta <- if (inherits(beta, "dist") || is.matrix(beta)) list(distance = beta) else as.list(beta)
  is_custom <- !vapply(beta, is.character, TRUE)
  measures <- list(
    alpha = lapply(unique(as.list(alpha)), check_choice, rownames(alpha_measures), "alpha"),
    beta = c(
      lapply(unique(unlist(beta[!is_custom])), check_choice, rownames(beta_measures), "beta"),
      lapply(beta[is_custom], read_distance, design)
    )
  )
  builtin <- unlist(Filter(is.character, c(measures$alpha, measures$beta)))
  labels <- c(builtin, rlang::names2(beta)[is_custom])
  if (length(labels) == 0) {
    stop_zipgm("argument", "{.arg alpha} and {.arg beta} name no measure.")
  }
  if (!all(nzchar(labels)) || anyDuplicated(labels)) {
    stop_zipgm("argument", "Each {.cls dist} in a list {.arg beta} must have a name of its own.")
  }
  check_measures_apply(design, builtin)
  names(measures$alpha) <- labels[seq_along(measures$alpha)]
  names(measures$beta) <- labels[length(measures$alpha) + seq_along(measures$beta)]
  measures
}

#' Refuse measures that a design's table cannot give
#'
#' @inheritParams run_diversity_tests
#' @param names A character vector of built-in measures.
#' @noRd
check_measures_apply <- function(design, names) {
  if (is.null(design$tree) && any(names %in% tree_measures)) {
    stop_zipgm("tree", c(
      "{.val {intersect(names, tree_measures)}} need{?s/} a phylogenetic tree.",
      i = "Give one in {.arg tree}, or a table that has one as {.arg x}. A fit has none."
    ))
  }
  if (any(design$counts@x < 0) && any(names != "euclidean")) {
    stop_zipgm("argument", c(
      "{.val {setdiff(names, 'euclidean')}} cannot be computed from negative values.",
      i = "Give the counts, or set {.code alpha = NULL, beta = \"euclidean\"}."
    ))
  }
  has_singletons <- isTRUE(design$measurement$min_count == 1) &&
    (design$adjust_depth || !is_rescaled(design$measurement))
  if ("chao1" %in% names && !has_singletons) {
    stop_zipgm("argument", c(
      "{.val chao1} needs read counts with their singletons, which this table lacks.",
      i = "Use {.val richness}."
    ))
  }
}

#' Validate a user's distances, and match them to a design's samples
#'
#' @param distance A `dist` object.
#' @inheritParams run_diversity_tests
#' @return A list: the `distance`, and the `index` in it of each sample of the input.
#' @noRd
read_distance <- function(distance, design) {
  size <- attr(distance, "Size")
  if (!inherits(distance, "dist") || !isTRUE(length(distance) == size * (size - 1) / 2)) {
    stop_zipgm("argument", c(
      "{.arg beta} must hold names of distances, or {.cls dist} objects.",
      i = "Convert a matrix with {.fn as.dist}."
    ))
  }
  if (!is.numeric(distance) || !all(is.finite(range(distance, 0))) || min(distance, 0) < 0) {
    stop_zipgm("argument", "The distances in {.arg beta} must be finite and not negative.")
  }
  sample_names <- rownames(design$counts)
  labels <- attr(distance, "Labels")
  index <- match(sample_names, labels)
  # Distances of a table without sample names have no labels, or are numbered.
  if (anyNA(index) && size == design$n_input && all(labels == seq_len(size))) {
    index <- design$rows
  }
  if (anyNA(index)) {
    stop_zipgm("samples", c(
      "The {.cls dist} in {.arg beta} lacks {sum(is.na(index))} of the {length(index)} samples:
       {format_items(sample_names[is.na(index)])}.",
      i = "Its labels must be the table's sample names."
    ))
  }
  list(distance = distance, index = replace(integer(design$n_input), design$rows, index))
}

#' One index of each sample
#'
#' @param name A string: a row of `alpha_measures`.
#' @param table A list from `build_diversity_table()`.
#' @param threads An integer.
#' @noRd
compute_alpha_index <- function(name, table, threads) {
  index <- as.double(call_ecodive(alpha_measures[name, "method"], table, threads))
  richness <- count_present_taxa(table$values)
  if (name == "pielou") {
    index <- index / log(pmax(richness, 2))
  }
  # Chao's formula divides by the number of doubletons; without any it has a bias-corrected form.
  if (name == "chao1") {
    singletons <- Matrix::rowSums(table$values == 1)
    index <- ifelse(is.finite(index), index, richness + singletons * (singletons - 1) / 2)
  }
  # Rounding keeps ties that the order of summation would break.
  unname(replace(round(signif(index, 11), 11), richness == 0, 0))
}

#' Call a function of ecodive on a table
#'
#' @param method A string: the function's name.
#' @inheritParams compute_alpha_index
#' @importFrom ecodive shannon
#' @noRd
call_ecodive <- function(method, table, threads) {
  compute <- getExportedValue("ecodive", method)
  tree <- if ("tree" %in% names(formals(compute))) table["tree"]
  # With samples in rows, ecodive spends nearly all its time sorting the entries.
  do.call(compute, c(list(Matrix::t(table$values), margin = 2L, cpus = threads), tree))
}

#' Select taxa that are associated with the outcome, given the other taxa
#'
#' Selects the taxa that carry information about the outcome which the other taxa do not. Each taxon
#' gets a few synthetic copies, called knockoffs, that have its dependence on the other taxa but are
#' conditionally independent of the outcome. Taxa and copies enter one lasso regression, and a taxon
#' is selected if its importance exceeds that of its copies by enough.
#'
#' These need not be the differentially abundant taxa: when one taxon increases, the relative
#' abundances of others carry information too. For differential abundance, use [taxon_tests()]. The
#' copies are random, so call [set.seed()] first, and run the analysis once. With the same seed, the
#' order of the taxa does not matter.
#'
#' # Methods
#'
#' Each method gives every taxon a statistic, W, which is positive if the taxon is more important
#' than its copies and negative otherwise. The number of negative statistics estimates the number of
#' false discoveries among the positive ones. `vignette("methods")` has the equations.
#'
#' * `"group"`, the default, controls the false discovery rate. Its copies keep the correlations
#'   between taxa, and a taxon's presence and abundance enter the regression together. W is the
#'   largest coefficient among a taxon and its copies, in standard errors. The guarantee is
#'   approximate, since the correlations are estimated. A selection has at least
#'   `1 / (copies * fdr)` taxa, three by default, or none.
#' * `"revisited"` is the method of Karmann et al. (2019). The copy is the table with its rows
#'   permuted, W is the penalty at which a taxon or its copy first enters the lasso, and the default
#'   threshold is a change point. It has no error guarantee.
#' * `"fixed"` has the same W with the fixed-design knockoffs of Barber and Candès (2015). It needs
#'   over twice as many samples as taxa. Its guarantee is exact for a Gaussian linear model with
#'   independent samples, and there is none otherwise.
#'
#' The last two give each taxon one column: its values under `transform = "none"`, and otherwise the
#' combined score of presence and abundance.
#'
#' @inheritParams zipgm
#' @inheritParams zipgm_network
#' @param x A table as for [microbiome_data()].
#' @param y The outcome: a value for each sample, the name of a column of the sample data, or a
#'   right-censored [survival::Surv()] object.
#' @param outcome_family The type of regression: `"gaussian"`, `"binomial"`, `"multinomial"`,
#'   `"poisson"`, `"adjacent"` (adjacent-category logits), `"cumulative"` (cumulative logits) or
#'   `"cox"`. By default numbers are Gaussian, two classes binomial, an ordered factor cumulative
#'   and other classes multinomial. A survival outcome is always `"cox"`, which regresses the
#'   martingale residuals of a Cox model of the covariates.
#' @param method `"group"`, `"revisited"` or `"fixed"`.
#' @param fdr The false discovery rate. Only the rules `"knockoff+"` and `"knockoff"` use it.
#' @param rule A rule of [knockoff_threshold()] or a numeric threshold. The default is
#'   `"stats"` for the revisited method and `"knockoff+"` for the others.
#' @param copies The number of copies of each taxon in the `"group"` method, from 1 to 100; 4 by
#'   default. The other methods have one.
#' @param covariates A one-sided formula, names of columns of the sample data, or values. They are
#'   adjusted for in every regression.
#' @param groups Each sample's subject, as values or a column's name. Subjects are then the units
#'   that the copies permute. Of several nested columns, the outermost is used.
#' @param transform How non-zero values become abundances: `"log"` of the relative abundance,
#'   `"rclr"` (logs centred within the sample), `"alr"`, or `"none"` for any numeric design.
#' @param depth `"adjust"`, `"ignore"`, or the library sizes as values or a column's name.
#'   `"adjust"` first reduces the depth of the deeper samples until depth is not associated with the
#'   outcome. It applies to relative abundances too, and is the default except under `transform =
#'   "none"`. Of three classes or more, one that is far shallower than the rest, such as blanks, is
#'   excluded with a warning.
#' @param min_prevalence Taxa present in a smaller proportion of the samples are excluded.
#' @return A list of class `knockoff_selection`, with `w` (named by taxon), `threshold`, and
#'   `guarantee`, a sentence on the error rate that applies. A W of 0 means that neither the taxon
#'   nor a copy entered the regression before the selection was determined.
#'
#'   [selected_taxa()] gives the selected taxa, and `tidy()` every taxon. Their `direction` is 1
#'   where the taxon is positively associated with a higher outcome, a later class or a higher
#'   hazard. The default method also gives the `abundance` and `presence` coefficients, per standard
#'   deviation, which the lasso has shrunk towards zero. `plot()` shows the sorted W.
#' @references Gimenez, J. R. and Zou, J. (2019). Improving the stability of the knockoff procedure:
#'   multiple simultaneous knockoffs and entropy maximization. *AISTATS*.
#'
#'   Barber, R. F. and Candès, E. J. (2015). Controlling the false discovery rate via knockoffs.
#'   *Annals of Statistics* 43, 2055-2085.
#'
#'   Karmann, C., Gégout-Petit, A. and Muller-Gueudin, A. (2019). Méthode des knockoffs revisités
#'   pour la sélection de variables. Journées NETBIO, Saclay. hal-02354748.
#' @seealso [knockoff_network()], `vignette("knockoffs")`
#' @examples
#' set.seed(1)
#' selection <- knockoff_select(gut_example$counts, gut_example$samples$diagnosis, threads = 1)
#' selection
#' selected_taxa(selection)
#'
#' # The revisited method on a plain design
#' x <- matrix(rnorm(200 * 20), 200)
#' y <- rowSums(x[, 1:5]) + rnorm(200)
#' plot(knockoff_select(x, y, method = "revisited", transform = "none"))
#' @export
knockoff_select <- function(x, y, outcome_family = NULL, method = c("group", "revisited", "fixed"),
                            fdr = 0.1, rule = NULL, copies = NULL, covariates = NULL, groups = NULL,
                            transform = "log", depth = NULL, min_prevalence = 0.05, samples = NULL,
                            taxonomy = NULL, rank = NULL, taxa_are_rows = NULL, baseline = NULL,
                            cohort = NULL, threads = NULL, na.action = "na.fail") {
  method <- check_choice(method, c("group", "revisited", "fixed"))
  options <- read_knockoff_options(
    method, fdr, rule, copies, transform, min_prevalence,
    default_copies = 4, default_rule = "stats", has_fdr = !missing(fdr)
  )
  local_threads(threads)
  if (missing(y) || is.null(y)) {
    stop_zipgm("argument", c(
      "{.arg y} is required.",
      i = "For a network with no outcome, use {.fn knockoff_network}."
    ))
  }
  design <- read_design(
    x, y, covariates, groups, depth, get_transform_scale(options$settings$transform),
    samples = samples, taxonomy = taxonomy, rank = rank, taxa_are_rows = taxa_are_rows,
    baseline = baseline, cohort = cohort, na.action = na.action
  )
  check_subjects(design)
  design <- match_depths(exclude_shallow_classes(design))
  outcome <- encode_knockoff_outcome(design$y, outcome_family, get_design_covariates(design))
  if (design$template$drop_empty) {
    # Depths are matched already. In a rarefied table, thinning also gives each class a different
    # constant depth, so a depth covariate would absorb the outcome.
    design["log_depth"] <- list(NULL)
  }
  features <- build_knockoff_features(design, options)
  statistics <- regress_in_canonical_order(features, design, function(features) {
    if (method == "group") {
      knockoffs <- draw_model_x_copies(features, design, options$copies, threads)
      return(compute_group_statistics(features, outcome, knockoffs))
    }
    knockoffs <- if (method == "revisited") {
      list(permutations = draw_permutation_indices(1, nrow(features$x), design$groups))
    } else {
      list(copies = draw_fixed_design_copies(features, design, threads))
    }
    compute_entry_statistics(features, outcome, knockoffs, options$rule, fdr)
  }, is_blocked = method == "group")
  w <- stats::setNames(numeric(length(features$taxa)), features$taxa)
  w[statistics$taxon] <- statistics$w
  threshold <- knockoff_threshold(w, options$rule, fdr, options$copies)
  new_knockoff_result(
    "knockoff_selection", design, features, options, outcome$name, statistics,
    w = w, threshold = threshold, outcome_name = design$outcome_name, levels = levels(design$y),
    effects = compute_knockoff_effects(features, outcome, statistics)
  )
}

#' Check and complete the arguments that the knockoff functions have in common
#'
#' @inheritParams knockoff_select
#' @param default_copies,default_rule The defaults of the group and the revisited method.
#' @param has_fdr A flag: the user supplied `fdr`.
#' @noRd
read_knockoff_options <- function(method, fdr, rule, copies, transform, min_prevalence,
                                  default_copies = 1, default_rule = "stats", has_fdr = FALSE) {
  check_fdr(fdr)
  check_number(copies, min = 1, max = 100, integer = TRUE, null = TRUE)
  if (method != "group" && (copies %||% 1) != 1) {
    stop_zipgm("argument", "The {.val {method}} method has one copy; omit {.arg copies}.")
  }
  rule <- check_rule(rule %||% if (method == "revisited") default_rule else "knockoff+")
  check_used(fdr = has_fdr && !is_fdr_rule(rule), .because = "This `rule` has no error rate")
  list(
    method = method, fdr = fdr, rule = rule,
    copies = copies %||% if (method == "group") default_copies else 1,
    settings = read_feature_settings(transform = transform, min_prevalence = min_prevalence)
  )
}

#' Compute each taxon's direction and, from a group lasso, its two coefficients
#'
#' @inheritParams run_regressions
#' @param statistics A list from `run_regressions()`.
#' @noRd
compute_knockoff_effects <- function(features, outcome, statistics) {
  by_taxon <- matrix(0, 2, length(features$taxa))
  by_taxon[, statistics$taxon] <- statistics$effect
  # Unordered classes have no single direction.
  scale <- switch(outcome$kernel, gaussian = outcome$scale, multinomial = NA_real_, 1)
  effects <- list(direction = sign(by_taxon[1, ] * scale))
  if (!is.null(features$loadings)) {
    coefficients <- scale * by_taxon[cbind(1 + duplicated(features$taxon), features$taxon)]
    components <- unname(rowsum(t(features$loadings) * coefficients, features$taxon))
    effects[c("abundance", "presence")] <- list(components[, 1], components[, 2])
  }
  list2DF(effects)
}

#' Construct a knockoff result
#'
#' @param class A string.
#' @inheritParams draw_model_x_copies
#' @inheritParams compute_knockoff_effects
#' @param options A list from `read_knockoff_options()`.
#' @param family A string: the regressions' family.
#' @param ... Further fields.
#' @noRd
new_knockoff_result <- function(class, design, features, options, family, statistics, ...) {
  structure(
    c(list(...), options[c("method", "rule", "fdr", "copies")], list(
      outcome_family = family, guarantee = describe_error_guarantee(options, family),
      converged = all(statistics$converged == 1), taxa = features$taxa,
      n_samples = nrow(design$counts), n_subjects = if (!is.null(design$groups)) max(design$groups),
      transform = options$settings$transform,
      set_aside = features$set_aside, taxonomy = design$taxonomy,
      notes = c(describe_design(design), design$notes),
      format_version = format_version
    )),
    class = class
  )
}

#' Describe the error guarantee of a method and a rule, in a sentence
#'
#' @inheritParams new_knockoff_result
#' @noRd
describe_error_guarantee <- function(options, family) {
  cause <- if (is.numeric(options$rule)) {
    "the threshold is user-supplied"
  } else if (!is_fdr_rule(options$rule)) {
    "a change-point rule selects taxa even under the global null"
  } else if (options$method == "revisited") {
    "permuted copies do not preserve the dependence between taxa"
  } else if (options$method == "fixed" && family != "gaussian") {
    "fixed-design knockoffs need a Gaussian outcome"
  } else if (options$rule == "knockoff") {
    "only the knockoff+ rule bounds the false discovery rate of a small selection"
  }
  if (!is.null(cause)) {
    return(paste0("No error guarantee: ", cause, "."))
  }
  assumption <- if (options$method == "fixed") "linear" else "knockoff"
  paste0(
    "The false discovery rate is at most ", options$fdr, " if the ", assumption,
    " model is correct."
  )
}

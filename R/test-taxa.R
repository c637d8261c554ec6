#' Which taxa change with an outcome, and by how much
#'
#' Tests each taxon for a change in how often it is present, and in how abundant it is there. It
#' gives a q-value and two effect sizes for each. Among the taxa with `q_value <= 0.1`, at most a
#' tenth are expected to be false discoveries. `vignette("methods")` has the equations.
#'
#' @section The two tests:
#' The **marginal** test, which is the default, asks whether a taxon changes. Reads are relative, so
#' it compares each taxon with reference taxa, those that show no change; another taxon's bloom then
#' does not count. That assumes that most taxa do not change. If they may, give `load` or
#' `reference`. Samples are compared at matched sequencing depths. With under 24 samples or
#' subjects, the test borrows variance across taxa, so three in each class can suffice.
#'
#' The **conditional** test asks whether a taxon is associated with the outcome given all the other
#' taxa. It has far fewer discoveries, since taxa that change together substitute for each other. It
#' takes the taxa that are in at least 10 samples, and in `min_prevalence` of them. An interaction
#' or a spline has none.
#'
#' Neither test depends on the seed, or on the order of the samples or the taxa.
#'
#' @section The two effect sizes:
#' `effect_size` is the partial correlation between the term and the taxon's rank score, given the
#' covariates. It is what the marginal test tests, so its sign is the taxon's direction, and its 95%
#' interval excludes 0 when `p_marginal` is under 0.05.
#'
#' `log2_fold_change` is the log2 ratio of the taxon's mean abundances, zeros included, against the
#' reference taxa or the load. A quarter of the abundance in every sample gives -2, and so does a
#' quarter of the prevalence. A mean is harder to estimate than a rank, so the interval of a
#' significant taxon may include 0. Where one class lacks the taxon, the interval is open on one
#' side, and its finite endpoint is the bound to report.
#'
#' @section Several ranks:
#' With `rank = "all"`, one call tests the table's own taxa and every clade of the taxonomy. The
#' false discovery rate is controlled over the whole table, and within each `rank`. All are measured
#' against one reference, that of the table's own taxa. Clades that have the same members are tested
#' once, under the most specific name. A clade of all the taxa is not tested, and clades have no
#' conditional test. `plot(tests, "tree")` draws the result.
#'
#' @section Study designs:
#' * **A number**, or an ordered factor, is tested for a trend.
#' * **Several classes** get one test of any difference between them, unless you give `contrasts`.
#' * **Several terms**, as in `~ treatment * week`, are each tested given the others, but not given
#'   the interactions that contain them. A spline is one term. An interaction asks whether one
#'   term's fold change differs with the other.
#' * **Repeated samples** need `groups`. The tests then have the power of a random intercept, and
#'   stay valid if a subject's series is autocorrelated or has its own slope. With nested units,
#'   such as `groups = c("cage", "mouse")`, each term is tested at the levels where it varies.
#' * **Several cohorts** need `cohort`, which a joined table has already. Each cohort has its own
#'   depths and ranks, and the cohorts' estimates are pooled by their inverse variances.
#' * **A time to an event** is a [survival::Surv()] object, and gives hazard ratios.
#'
#' @inheritParams zipgm
#' @param x A table as for [microbiome_data()], or a result of [cv_zipgm()] or [zipgm()]. A fit
#'   brings its own data, outcome, covariates and subjects.
#' @param y What to test: the name of a column of the sample data, a value for each sample, a
#'   `Surv` object, or a one-sided formula of terms.
#' @param baseline `NULL`, or the class that effects are measured from. The default is the first
#'   level, as [factor()] orders them. For a formula, give one for each variable, by name if need
#'   be.
#' @param contrasts `NULL` for one test of each term; `"baseline"` for each class against the
#'   baseline; `"pairwise"` for all pairs of classes; or a matrix of weights that sum to 0, with a
#'   named row for each contrast and a named column for each class.
#' @param hypothesis A string: which test `p_value` and `q_value` report. It is `"marginal"`,
#'   `"conditional"`, or `"both"` for taxa that pass the two.
#' @param cohort `NULL`, a column's name, or a value for each sample: the studies of a pooled table.
#' @param load `NULL`, a column's name, or a value for each sample: its measured total load, as from
#'   qPCR or flow cytometry. Effects are then absolute.
#' @param reference `NULL`, or the names of taxa whose true abundance is the same in every sample,
#'   such as spike-ins. Effects are then absolute.
#' @param depth `"adjust"`, `"ignore"`, or the library sizes behind a table of proportions, as
#'   numbers or a column's name. `NULL` adjusts, except under `transform = "none"`.
#' @param transform `NULL` or `"log"` for counts or proportions; `"none"` for values that are
#'   neither, such as log-ratios. Each taxon is then tested as it stands.
#' @param rank `NULL` for the table's own taxa, or a string: the rank of the taxonomy to sum them
#'   to. [taxon_tests()] also takes several ranks, or `"all"`.
#' @param min_prevalence `NULL`, or the proportion of samples in which a taxon must be present. By
#'   default the marginal test takes every taxon in 5 samples, or in half of fewer than 10, and the
#'   conditional test those in 5%.
#' @return A data frame with a row for each taxon and term, the most significant first.
#'
#' | column | meaning and unit |
#' |---|---|
#' | `taxon`, `term` | The taxon, and the term or contrast that was tested. |
#' | `rank`, `top_rank` | With several ranks: its own, and the highest with the same members. |
#' | `p_value`, `q_value` | Of the test that `hypothesis` names. |
#' | `statistic` | The marginal test's z; positive where the taxon rises. |
#' | `log2_fold_change` | For `level` against `baseline`, or per unit of a number. |
#' | `estimate` | The same where it exists; otherwise a difference, or a log hazard ratio. |
#' | `std_error`, `conf_low`, `conf_high` | Of `estimate`. The interval is at 95%, for one taxon. |
#' | `effect_size` | The partial rank correlation, from -1 to 1. |
#' | `effect_size_low`, `effect_size_high` | Its 95% interval. |
#' | `level` | The class that the effects describe: of several, the one that differs most. |
#' | `baseline` | The class that `level` is compared with. |
#' | `prevalence`, `prevalence_baseline` | The proportion of each class's samples with the taxon. |
#' | `absent_in_class` | One of the two classes lacks it, so the fold change is a bound. |
#' | `presence` | The change in prevalence. |
#' | `abundance` | The change in the natural log of abundance, where the taxon is present. |
#' | `presence_std_error`, `abundance_std_error` | Their standard errors. |
#' | `z_presence`, `z_abundance` | Each over its standard error. |
#' | `p_marginal`, `q_marginal` | The marginal test. |
#' | `p_conditional`, `q_conditional` | The conditional test. |
#' | `z_presence_conditional`, `z_abundance_conditional` | Its z for each component. |
#' | `others_separate` | The other taxa separate the classes, so that test gives `NA`. |
#' | `n_present` | The number of samples that have the taxon. |
#' | `reference` | Whether its weight among the reference taxa exceeds one half. |
#' | `reason` | Why it was not tested. |
#'
#' The taxonomy follows, where the data had one. An effect with no data behind it is `NA`.
#' q-values are adjusted within a term, and over all the contrasts of a factor together.
#'
#' With `cohort` there are also `p_heterogeneity`, from Cochran's Q test that the cohorts share one
#' effect, `i_squared`, the proportion of their variance beyond sampling, and `n_cohorts_agreeing`.
#' For survival there is `hazard_ratio`, per standard deviation of the
#' taxon's rank among the samples. Under `transform = "none"`, `estimate` and `abundance` are in the
#' table's own unit.
#' @seealso [print.zipgm_tests()] and [plot.zipgm_tests()] to read the result; [global_test()] for
#'   the community as a whole.
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
#' tests <- taxon_tests(gut, "diagnosis", covariates = ~ age + site, groups = "subject")
#' tests
#' plot(tests)
#'
#' taxon_tests(gut, "diet", groups = "subject", contrasts = "pairwise")
#' @export
taxon_tests <- function(x, y = NULL, ..., covariates = NULL, groups = NULL, cohort = NULL,
                        baseline = NULL, contrasts = NULL,
                        hypothesis = c("marginal", "conditional", "both"), load = NULL,
                        reference = NULL, depth = NULL, transform = NULL, min_prevalence = NULL,
                        threads = NULL, samples = NULL, taxonomy = NULL, rank = NULL,
                        taxa_are_rows = NULL, na.action = "na.fail") {
  check_no_dots(...)
  hypothesis <- check_choice(hypothesis, c("marginal", "conditional", "both"))
  local_threads(threads)
  threads <- get_thread_count(threads)
  arguments <- mget(c(test_data_arguments, "load"))
  arguments["rank"] <- list(select_lowest_rank(rank))
  design <- set_reference_taxa(read_test_design(x, y, arguments, min_prevalence), reference)
  design <- set_tested_clades(design, rank, hypothesis)
  design <- set_tested_baseline(design, baseline, as_classes = !is.null(contrasts))
  tests <- lapply(build_comparisons(design, contrasts), test_comparison, threads)
  new_taxon_tests(tests, design, hypothesis)
}

test_data_arguments <- c(
  "covariates", "groups", "cohort", "depth", "transform", "samples", "taxonomy", "rank",
  "taxa_are_rows", "na.action"
)

#' The design of a test, from a table or a fit
#'
#' @inheritParams taxon_tests
#' @param arguments A named list of the arguments that describe a table.
#' @return A list from `read_design()`, with the `min_prevalence` that the user chose, if any.
#' @noRd
read_test_design <- function(x, y, arguments, min_prevalence) {
  check_number(min_prevalence, min = 0, max = 1, null = TRUE)
  if (inherits(x, "zipgm")) {
    design <- add_source_cohorts(get_fitted_design(x, c(list(y = y), arguments)))
    min_prevalence <- min_prevalence %||% setdiff(x$settings$min_prevalence, default_min_prevalence)
  } else {
    transform <- check_choice(arguments$transform %||% "log", c("log", "none"), arg = "transform")
    design <- read_design(
      x, y, arguments$covariates, arguments$groups, arguments$depth, get_transform_scale(transform),
      arguments$samples, arguments$taxonomy, arguments$rank, arguments$taxa_are_rows,
      cohort = arguments$cohort, load = arguments$load, takes_terms = TRUE,
      tree = if ("tree" %in% names(arguments)) arguments$tree else FALSE,
      na.action = arguments$na.action
    )
  }
  if (is.null(design$terms)) {
    check_has_outcome(design)
  }
  design$min_prevalence <- min_prevalence
  design
}

#' A design with the columns of the taxa that the user knows to be constant
#'
#' @param design A list from `read_design()`.
#' @inheritParams taxon_tests
#' @noRd
set_reference_taxa <- function(design, reference) {
  check_used(
    load = !has_abundances(design) && !is.null(design$load),
    reference = !has_abundances(design) && !is.null(reference),
    .because = "The table holds neither counts nor proportions"
  )
  if (is.null(reference)) {
    return(design)
  }
  if (!is.null(design$load)) {
    stop_zipgm("argument", "Give {.arg load} or {.arg reference}, not both.")
  }
  columns <- if (is_text(reference)) match(unique(reference), colnames(design$counts))
  if (length(columns) == 0 || anyNA(columns)) {
    stop_zipgm("argument", c(
      "{.arg reference} must name taxa of the table.",
      x = if (anyNA(columns)) "It has no {format_items(unique(reference)[is.na(columns)])}."
    ))
  }
  empty <- rownames(design$counts)[is_empty_sample(design$counts[, columns, drop = FALSE])]
  if (length(empty) > 0) {
    stop_zipgm("reference", c(
      "The {.arg reference} has no reads in {length(empty)} sample{?s}: {format_items(empty)}.",
      i = "Nothing can be measured against it there. Remove those samples, or add reference taxa."
    ), samples = empty)
  }
  design$reference <- columns
  design
}

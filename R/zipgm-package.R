#' @section Which function answers which question:
#' | question | function |
#' |---|---|
#' | Was my table read as I meant? | [microbiome_data()] |
#' | Can I have the whole analysis as one page? | [zipgm_report()] |
#' | Does the community as a whole change with the outcome? | [global_test()] |
#' | Do alpha and beta diversity change? | [test_diversity()] |
#' | Which taxa change, and by how much? | [taxon_tests()] |
#' | How do they change over time? | [estimate_trajectories()] |
#' | Which taxa are associated with which metabolites? | [test_associations()] |
#' | Can the taxa predict the outcome of a new sample? | [cv_zipgm()], then [predict()] |
#' | How well would that prediction work? | [assess_zipgm()] |
#' | Which few taxa carry that information? | [knockoff_select()], [selection_stability()] |
#' | Which taxa are associated with each other? | [zipgm_network()] |
#' | Do two groups have different networks? | [compare_networks()] |
#'
#' `vignette("zipgm")` walks through the main ones. `vignette("designs")` covers time courses,
#' several cohorts and survival, and `vignette("choosing")` says what each result claims.
#' `vignette("methods")` has the equations. The measured error rates, accuracy and speed are in the
#' directory `system.file("manual", package = "zipgm")`.
#' @inherit zipgm references
#' @aliases zipgm-package NULL
#' @keywords internal
#' @useDynLib zipgm, .registration = TRUE, .fixes = "C_"
#' @importFrom rlang .data %||%
#' @importFrom stats coef predict simulate
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

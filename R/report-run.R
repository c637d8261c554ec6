#' The whole analysis, as one page to share
#'
#' Runs the tests, the prediction and the network on one table, and writes them to an HTML file that
#' needs no other file and no internet connection. It needs the package DT.
#'
#' @section The page:
#' A summary names the main taxa under the class in which each is higher. These sections follow.
#'
#' | section | analysis |
#' |---|---|
#' | Taxa | [taxon_tests()]; for three or more classes, also each contrast |
#' | Taxonomy | `taxon_tests(rank = "all")` on a tree, if the taxa have a taxonomy |
#' | Community | [global_test()] and [test_diversity()], with an ordination and the composition |
#' | Prediction | [assess_zipgm()] |
#' | Network | [zipgm_network()] and [compare_networks()], adjusted for the tested variables |
#' | Data, Methods | The samples, the design, and a description of the methods with references |
#'
#' An analysis that does not apply to the design, such as a comparison of networks without classes,
#' is replaced by the reason. Any other error stops the report.
#'
#' Tables can be searched and sorted. Selecting a taxon shows its distribution in each class, its
#' effects and its neighbours in the network. A printed page has every significant row.
#'
#' A downloaded table has the rows that match the search, with every column of the result.
#' Identifiers are unchanged, except that one which a spreadsheet would run as a formula, such as
#' `=A1`, gets a leading apostrophe.
#'
#' The permutations and the folds are random, so call [set.seed()] first. The page contains the
#' names of taxa and classes, and of any sample that was excluded.
#'
#' @inheritParams taxon_tests
#' @param ... Further arguments of [taxon_tests()], such as `covariates`, `groups`, `cohort`, `rank`
#'   and `baseline`. Each analysis gets those that it takes. Without `contrasts`, three classes are
#'   compared pairwise, and more are compared with the baseline.
#' @param file A string: the file to write.
#' @param overwrite A flag: whether to replace a file of that name.
#' @param fdr A number between 0 and 1: the false discovery rate of the taxa and the edges.
#' @return A list, invisibly: `tests`, `contrasts`, `clades`, `global`, `diversity`, `assessment`,
#'   `network` and `comparison`, each `NULL` if it was not run; `skipped`, with the reason for each
#'   analysis that does not apply; and the `file`.
#' @seealso `vignette("methods")` for the equations.
#' @examplesIf rlang::is_installed("DT")
#' \donttest{
#' set.seed(1)
#' results <- zipgm_report(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject", threads = 2,
#'   file = tempfile(fileext = ".html")
#' )
#' results$tests
#' }
#' @export
zipgm_report <- function(x, y = NULL, ..., file, overwrite = FALSE, fdr = 0.1) {
  check_flag(overwrite)
  check_fdr(fdr)
  file <- check_report_file(if (!missing(file)) file, overwrite)
  require_package("DT", "write a report")
  arguments <- list(...)
  design <- read_report_design(x, y, arguments)
  results <- run_report_analyses(design, arguments, fdr)
  page <- build_report_page(c(results, list(design = design, arguments = arguments, fdr = fdr)))
  # The file may have appeared during the analysis.
  check_report_file(file, overwrite)
  writeLines(enc2utf8(page), file, useBytes = TRUE)
  invisible(c(results, list(file = file)))
}

#' Refuse a file that cannot or must not be written
#'
#' @inheritParams zipgm_report
#' @return The file's full path.
#' @noRd
check_report_file <- function(file, overwrite) {
  if (!rlang::is_string(file) || !nzchar(file) || dir.exists(file)) {
    stop_zipgm("argument", "{.arg file} must name the file to write, such as {.val report.html}.")
  }
  if (!dir.exists(dirname(file)) || file.access(dirname(file), 2) != 0) {
    stop_zipgm(
      "file", "The directory {format_items(dirname(file))} does not exist, or is not writable."
    )
  }
  if (file.exists(file) && !overwrite) {
    stop_zipgm("file", c(
      "The file {format_items(file)} exists already.",
      i = "Choose another name, or set {.code overwrite = TRUE}."
    ))
  }
  if (file.exists(file) && file.access(file, 2) != 0) {
    stop_zipgm("file", "The file {format_items(file)} is not writable.")
  }
  file.path(normalizePath(dirname(file)), basename(file))
}

#' Build the page, as a string
#'
#' @param report A list: the results of `run_report_analyses()`, with the `design`, the user's
#'   `arguments` and the `fdr`.
#' @noRd
build_report_page <- function(report) {
  report <- c(report, prepare_report_tables(report))
  sections <- Filter(length, list(
    Summary = build_summary_section(report), Taxa = build_taxa_section(report),
    Taxonomy = build_taxonomy_section(report), Community = build_community_section(report),
    Prediction = build_prediction_section(report), Network = build_network_section(report),
    Data = build_data_section(report), Methods = build_methods_section(report)
  ))
  render_page(
    "Microbiome analysis", describe_study(report$design), sections, format_taxon_details(report)
  )
}

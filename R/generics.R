#' The taxa that a result selected
#'
#' @param fit A result of [zipgm()], [cv_zipgm()] or another selecting function.
#' @param ... Passed to methods.
#' @return A data frame with a row for each selected taxon, strongest first: `taxon`, its effect
#'   sizes, and its taxonomy where the data had one.
#' @seealso The methods for [fits][selected_taxa.zipgm], [tests][print.zipgm_tests],
#'   [stability][print.zipgm_stability] and [knockoffs][knockoff-methods].
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diagnosis,
#'   lambda_taxa = 0.6, lambda_edges = 0.5
#' )
#' selected_taxa(fit)
#' selected_taxa(taxon_tests(fit), fdr = 0.05)$taxon
#' @export
selected_taxa <- function(fit, ...) {
  UseMethod("selected_taxa")
}

#' @export
selected_taxa.default <- function(fit, ...) {
  stop_zipgm("argument", "{.arg fit} must be a result that selects taxa, not {.cls {class(fit)}}.")
}

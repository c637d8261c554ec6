# The report's section on the network, and on its comparison between the classes.

#' The network, and its comparison between the classes
#'
#' @inheritParams build_report_page
#' @noRd
build_network_section <- function(report) {
  network <- report$network
  comparison <- report$comparison
  htmltools::tagList(
    build_skipped_note(report, "network"),
    if (!is.null(network)) {
      htmltools::tagList(
        build_paragraph(
          "An edge joins two taxa that are positively or negatively associated, given their",
          "neighbours and the covariates. It does not show that one acts on the other. Co-presence",
          "is an association of their presences, and co-abundance one of their non-zero",
          "abundances. A mixed edge joins one's presence to the other's abundance."
        ),
        build_paragraph(describe_network(network)),
        if (nrow(tidy(network)) > 0) build_figure(
          plot(network), "The network of taxa.", 5.5, "responsive"
        ),
        build_pairs_table(network, network, report$catalogue)
      )
    },
    htmltools::h3("Differences between the classes"),
    build_skipped_note(report, "comparison"),
    if (!is.null(comparison)) build_paragraph(describe_comparison(comparison)),
    if (!is.null(comparison) && nrow(tidy(comparison)) > 0) {
      height <- 1.8 + 0.27 * min(nrow(tidy(comparison)), 15)
      htmltools::tagList(
        build_figure(
          plot(comparison, what = "differences", n = 15), "The pairs that differ.", height
        ),
        build_pairs_table(comparison, network, report$catalogue)
      )
    }
  )
}

#' The table of significant pairs, followed by a row for each taxon that is in none
#'
#' @param result A network, or a comparison of networks.
#' @inheritParams describe_network_status
#' @inheritParams new_taxon_column
#' @noRd
build_pairs_table <- function(result, network, catalogue) {
  pairs <- tidy(result)
  is_comparison <- inherits(result, "zipgm_comparison")
  unpaired <- setdiff(colnames(network$design$counts), c(pairs$from, pairs$to))
  pad_rows <- function(x) c(x, rep(NA, length(unpaired)))
  new_correlation_column <- function(x) new_number_column(pad_rows(x), pad_rows(format_decimals(x)))
  if (is_comparison) {
    change <- ifelse(pairs$sign > 0, "higher in %s than in %s", "lower in %s than in %s")
    description <- sprintf(change, pairs$level, pairs$baseline)
    correlations <- lapply(pairs[get_strength_columns(names(result$sizes))], new_correlation_column)
    names(correlations) <- paste("Partial correlation in", names(result$sizes))
  } else {
    description <- paste(
      ifelse(pairs$sign > 0, "positive", "negative"), pairs$kind, recycle0 = TRUE
    )
    correlations <- list(`Partial correlation` = new_correlation_column(pairs$estimate))
  }
  status <- describe_network_status(
    unpaired, network, if (is_comparison) "No significant difference" else "No significant edge"
  )
  columns <- c(
    list(
      Taxon = new_taxon_column(c(pairs$from, unpaired), catalogue),
      `Other taxon` = new_taxon_column(pad_rows(pairs$to), catalogue),
      Result = new_text_column(c(description, status), "phrase")
    ),
    correlations, list(`q-value` = new_number_column(pad_rows(pairs$q_value)))
  )
  get_labels <- function(taxa) catalogue$label[match(taxa, catalogue$taxon)]
  records <- cbind(pairs, from_label = get_labels(pairs$from), to_label = get_labels(pairs$to))
  htmltools::tagList(
    build_paragraph(
      "The last rows are the taxa that are in no significant pair, with the reason.",
      class = "screen-only"
    ),
    build_interactive_table(
      columns, if (is_comparison) "differences" else "edges", records, !is.na(pad_rows(pairs$from))
    )
  )
}

#' Describe why each of some taxa is in no significant pair
#'
#' @param taxa A character vector.
#' @param network A result of `zipgm_network()`.
#' @param included A string: the description of a taxon that the network includes.
#' @noRd
describe_network_status <- function(taxa, network, included) {
  reason <- network$set_aside$reason[match(taxa, network$set_aside$taxon)]
  reason <- describe_exclusions(reason, network$settings$min_prevalence)
  reason[!taxa %in% colnames(network$design$counts)] <- "it is a clade"
  excluded <- paste0("Not included in the network", ifelse(is.na(reason), "", paste0(": ", reason)))
  ifelse(taxa %in% network$taxa, included, excluded)
}

#' As `print_term()` for several ranks: the discoveries that have no significant member
#'
#' @inheritParams print_term
#' @noRd
print_clade_term <- function(term, tests, fdr, n) {
  tested <- term[!is.na(term$q_value), ]
  if (!any(tested$is_significant)) {
    return(print_term(term, tests, fdr, n))
  }
  clades <- attr(tests, "design")$clades
  rank <- droplevels(factor(tested$rank, clades$ranks))
  counts <- paste(
    levels(rank), format_thousands(tabulate(rank[tested$is_significant], nlevels(rank))), "of",
    format_thousands(tabulate(rank))
  )
  write_lines(
    describe_term(term, tests, fdr),
    paste0("That rate is also controlled within each rank: ", join_words(counts), "."),
    describe_effect_columns(tested, tests)
  )
  significant <- tested[tested$is_significant, ]
  node <- match(significant$taxon, clades$nodes$taxon)
  is_specific <- !node %in% list_ancestors(clades$nodes$parent, node)
  is_clade <- node > nrow(clades$membership)
  is_one_comparison <- length(unique(tested$comparison)) == 1
  print_rows <- function(rows, title, has_rank) {
    if (nrow(rows) > 0 && n > 0) {
      shown <- utils::head(rows[names(rows) != "prevalence"], n)
      columns <- format_effect_columns(shown, attr(tests, "scale"), is_one_comparison)
      cat("\n")
      write_lines(title)
      print(list2DF(append(columns, if (has_rank) shown["rank"], 1)), row.names = FALSE)
      write_lines(if (nrow(rows) > n) paste("and", format_thousands(nrow(rows) - n), "more."))
    }
  }
  print_rows(significant[!is_clade, ], "The most specific discoveries, at the lowest rank:", FALSE)
  print_rows(
    significant[is_specific & is_clade, ],
    "Clades that are significant although none of their members is:", TRUE
  )
  other_count <- sum(!is_specific)
  if (other_count > 0) {
    cat("\n")
    write_lines(cli::pluralize(
      "{other_count} more significant clade{?s} contain{?s/} one of these discoveries."
    ))
  }
}

#' The nodes that are above any of some nodes
#'
#' @param parent An integer vector: each node's parent, or `NA` under the root.
#' @param nodes An integer vector.
#' @noRd
list_ancestors <- function(parent, nodes) {
  ancestors <- integer()
  while (length(nodes) > 0) {
    nodes <- setdiff(parent[nodes], c(NA, ancestors))
    ancestors <- c(ancestors, nodes)
  }
  ancestors
}

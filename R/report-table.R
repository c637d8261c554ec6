# The report's tables. They are plain HTML, which inst/report/report.js passes to DataTables.
# Strings are built a column at a time, since a tag for each cell would take seconds.

#' A column of text
#'
#' @param x A vector.
#' @param class `NULL`, or a string: a class in report.css.
#' @return A list: the `type`, and the HTML of its `cells`.
#' @noRd
new_text_column <- function(x, class = NULL) {
  opening <- if (is.null(class)) "<td>" else sprintf("<td class=\"%s\">", class)
  list(type = "text", cells = paste0(opening, escape_html(x), recycle0 = TRUE))
}

#' A column of numbers; `NULL` if all are missing
#'
#' @param values A numeric vector, by which the rows are sorted.
#' @param text A character vector, which is shown.
#' @noRd
new_number_column <- function(values, text = format_table_numbers(values)) {
  if (any(!is.na(values))) {
    order <- sprintf("%.5g", pmin(pmax(values, -1e300), 1e300))
    cells <- paste0("<td data-order=\"", order, "\">", escape_html(text))
    list(type = "number", cells = replace(cells, is.na(values), "<td data-order=\"\">"))
  }
}

#' Format counts in full, and other numbers to two significant digits
#'
#' @param x A numeric vector.
#' @noRd
format_table_numbers <- function(x) {
  is_count <- (is.integer(x) | abs(x) >= 100) %in% TRUE
  replace(sprintf("%.2g", as.double(x)), is_count, format_thousands(round(x[is_count])))
}

#' A column of taxa, which open their details, and which a search finds by any of their names
#'
#' @param taxa A character vector, with `NA` for an empty cell.
#' @param catalogue A data frame from `build_taxon_catalogue()`.
#' @noRd
new_taxon_column <- function(taxa, catalogue) {
  index <- match(taxa, catalogue$taxon)
  aliases <- sprintf("<span hidden> %s</span>", escape_html(catalogue$aliases))[index]
  cells <- paste0("<td>", format_taxon_buttons(taxa, catalogue), aliases, recycle0 = TRUE)
  list(type = "text", cells = replace(cells, is.na(index), "<td>"))
}

#' The HTML of buttons that open the details of some taxa
#'
#' @inheritParams new_taxon_column
#' @noRd
format_taxon_buttons <- function(taxa, catalogue) {
  index <- match(taxa, catalogue$taxon)
  sprintf("<button data-taxon=\"%d\">%s</button>", index, escape_html(catalogue$label[index]))
}

#' The HTML of a table
#'
#' @param columns A list of columns, named by their headings. `NULL` elements are omitted.
#' @param rows An index of the rows to include.
#' @noRd
format_html_table <- function(columns, rows = TRUE) {
  columns <- Filter(length, columns)
  is_number <- vapply(columns, `[[`, "", "type") == "number"
  options <- " class=\"number\" data-type=\"optional-number\" data-searchable=\"false\""
  headings <- paste0(
    "<th scope=\"col\"", ifelse(is_number, options, ""), ">", escape_html(names(columns))
  )
  cells <- do.call(paste0, unname(lapply(columns, `[[`, "cells")))
  htmltools::HTML(paste0(
    "<table><thead><tr>", paste(headings, collapse = ""), "</thead><tbody>\n",
    paste0("<tr>", cells[rows], collapse = "\n", recycle0 = TRUE), "</tbody></table>"
  ))
}

#' A small table that is shown as it is
#'
#' @inheritParams format_html_table
#' @noRd
build_static_table <- function(columns) {
  htmltools::div(class = "scroll", format_html_table(columns))
}

#' A table to search, sort and download, and a copy of its significant rows for printing
#'
#' @inheritParams format_html_table
#' @param name A string: the name of the downloaded file, without its extension.
#' @param records A data frame for that file, with a row for each of the table's first rows.
#' @param is_significant A logical vector with an element for each row.
#' @noRd
build_interactive_table <- function(columns, name, records, is_significant) {
  fields <- Map(c, format_csv_fields(names(records)), lapply(records, format_csv_fields))
  lines <- do.call(paste, c(unname(fields), sep = ","))
  htmltools::tagList(
    htmltools::div(
      class = "screen-only", id = paste0(name, "-table"), `data-file` = paste0(name, ".csv"),
      `data-strings` = encode_strings(lines), format_html_table(columns)
    ),
    if (any(is_significant)) {
      htmltools::div(class = "print-only", format_html_table(columns, is_significant))
    }
  )
}

#' A vector as fields of CSV, with `NA` as an empty field
#'
#' @param x A vector.
#' @noRd
format_csv_fields <- function(x) {
  if (is.numeric(x)) {
    return(replace(sprintf("%.10g", as.double(x)), is.na(x), ""))
  }
  text <- enc2utf8(replace(as.character(x), is.na(x), ""))
  # A spreadsheet would run these as formulas. A name such as "-80C" calls no function, and stays.
  is_formula <- grepl("(?s)^\\s*([=@]|[-+].*[(|!])", text, perl = TRUE)
  text[is_formula] <- paste0("'", text[is_formula])
  needs_quotes <- grepl("[\",;\t\r\n]", text)
  replace(text, needs_quotes, paste0("\"", gsub("\"", "\"\"", text[needs_quotes]), "\""))
}

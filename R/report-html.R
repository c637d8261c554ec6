# The elements of the report's page. Users' text reaches it only as the text of an htmltools tag,
# or through `escape_html()`.

# A narrow figure, in inches, fills a phone's screen with its text at natural size. A desktop shows
# two side by side, or else a wide version of one.
figure_widths <- c(narrow = 3.8, wide = 7)
figure_resolutions <- c(narrow = 220, wide = 168)
css_pixels_per_inch <- 118

# The page can load nothing but the data URIs that it contains.
content_security_policy <- "default-src data:"

#' Escape text for an element or an attribute; `NA` becomes empty
#'
#' @param x A vector.
#' @noRd
escape_html <- function(x) {
  htmltools::htmlEscape(enc2utf8(replace(as.character(x), is.na(x), "")), attribute = TRUE)
}

#' Some strings as a data URI of a compressed JSON array, for `readStrings()` in report.js
#'
#' @param x A character vector.
#' @noRd
encode_strings <- function(x) {
  json <- enc2utf8(jsonlite::toJSON(enc2utf8(unname(x))))
  base64enc::dataURI(memCompress(charToRaw(json), "gzip"), mime = "application/zlib")
}

#' A paragraph of some sentences; `NULL` for none
#'
#' @param ... Character vectors.
#' @param class `NULL`, or a string: a class in report.css.
#' @noRd
build_paragraph <- function(..., class = NULL) {
  sentences <- c(character(), ...)
  if (length(sentences) > 0) {
    # Sentences for the console have backticks around the names of arguments.
    htmltools::p(gsub("`([a-z_]+)`", "\\1", paste(sentences, collapse = " ")), class = class)
  }
}

#' The reason why an analysis was not run; `NULL` if it was
#'
#' @inheritParams build_report_page
#' @param name A string: the analysis.
#' @noRd
build_skipped_note <- function(report, name) {
  reason <- report$skipped[names(report$skipped) == name]
  build_paragraph(sprintf("This analysis does not apply. %s", reason), class = "skipped")
}

#' A figure with its caption
#'
#' @param plot A ggplot object.
#' @param caption A string.
#' @param height A number: the height in inches.
#' @param layout `"narrow"`; `"responsive"` for a wide version too, for desktops and for printing;
#'   or `"scrolled"` for a wide version only, which a phone scrolls sideways.
#' @noRd
build_figure <- function(plot, caption, height, layout = "narrow") {
  previous_device <- grDevices::dev.cur()
  on.exit(if (previous_device > 1) grDevices::dev.set(previous_device))
  # Building a plot takes most of the time, and does not depend on the device's size. It is
  # evaluated on the first device, which measures its text.
  delayedAssign("grob", ggplot2::ggplotGrob(plot))
  draw_image <- function(size) {
    file <- tempfile(fileext = ".png")
    on.exit(unlink(file))
    grDevices::png(file, figure_widths[[size]], height, "in", res = figure_resolutions[[size]])
    tryCatch(grid::grid.draw(grob), finally = grDevices::dev.off())
    base64enc::dataURI(file = file, mime = "image/png")
  }
  get_dimensions <- function(size) {
    as.list(round(css_pixels_per_inch * c(width = figure_widths[[size]], height = height)))
  }
  size <- if (layout == "narrow") "narrow" else "wide"
  image <- htmltools::img(src = draw_image(size), alt = caption, !!!get_dimensions(size))
  narrow_source <- if (layout == "responsive") {
    htmltools::tags$source(
      media = "screen and (max-width: 600px)", srcset = draw_image("narrow"),
      !!!get_dimensions("narrow")
    )
  }
  htmltools::tags$figure(
    htmltools::tags$picture(class = layout, narrow_source, image),
    htmltools::tags$figcaption(caption)
  )
}

#' Narrow figures side by side
#'
#' @param ... Results of `build_figure()`, or `NULL`.
#' @noRd
build_figure_grid <- function(...) {
  htmltools::div(class = "figure-grid", ...)
}

#' The scripts and style sheets of the page, as tags with data URIs
#'
#' @noRd
render_page_assets <- function() {
  libraries <- htmltools::resolveDependencies(DT::datatable(data.frame(x = 1))$dependencies)
  libraries <- Filter(function(library) library$name %in% c("jquery", "dt-core"), libraries)
  assets <- c(
    # Some builds of their style sheets refer to image files, so report.css replaces them.
    lapply(libraries, replace, "stylesheet", list(NULL)),
    list(htmltools::htmlDependency(
      "zipgm-report", "1", system.file("report", package = "zipgm"),
      script = list(src = "report.js", defer = NA), stylesheet = "report.css"
    ))
  )
  encode_files <- function(files) {
    types <- paste0(
      ifelse(endsWith(files, ".css"), "text/css", "text/javascript"), ";charset=utf-8"
    )
    mapply(base64enc::dataURI, file = files, mime = types, USE.NAMES = FALSE)
  }
  htmltools::renderDependencies(assets, "file", encodeFunc = identity, hrefFilter = encode_files)
}

#' A page with a table of contents, as a string
#'
#' @param title,subtitle Strings.
#' @param sections A list of tags, named by the sections' headings.
#' @param details A character vector: the HTML that the dialog shows for each taxon.
#' @noRd
render_page <- function(title, subtitle, sections, details) {
  tags <- htmltools::tags
  ids <- tolower(names(sections))
  head <- htmltools::tagList(
    tags$meta(charset = "utf-8"),
    tags$meta(`http-equiv` = "Content-Security-Policy", content = content_security_policy),
    tags$meta(name = "viewport", content = "width=device-width, initial-scale=1"),
    tags$title(title), render_page_assets()
  )
  body <- tags$body(
    tags$header(tags$h1(title), tags$p(subtitle)),
    tags$nav(
      `aria-label` = "Contents", unname(Map(tags$a, names(sections), href = paste0("#", ids)))
    ),
    tags$main(unname(Map(function(content, heading, id) {
      tags$section(id = id, tags$h2(heading), content)
    }, sections, names(sections), ids))),
    tags$dialog(
      `aria-label` = "Details of a taxon", closedby = "any",
      tags$form(method = "dialog", tags$button("Close")),
      tags$div(id = "details", `data-strings` = encode_strings(details))
    )
  )
  paste0(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n", htmltools::doRenderTags(head, indent = FALSE),
    "</head>\n", htmltools::doRenderTags(body, indent = FALSE), "\n</html>"
  )
}

# The details that the report shows for a selected taxon. Distributions are histograms, so the size
# of the page does not depend on the number of samples.

histogram_bin_count <- 24
max_detail_class_count <- 8
max_neighbour_count <- 20

#' The HTML for each taxon of the catalogue: its data by class, its effects and its neighbours
#'
#' @inheritParams build_report_page
#' @noRd
format_taxon_details <- function(report) {
  catalogue <- report$catalogue
  names <- paste0(
    ifelse(catalogue$taxon == catalogue$label, "", paste0(escape_html(catalogue$taxon), "<br>")),
    escape_html(catalogue$lineage)
  )
  paste0(
    "<h2>", escape_html(catalogue$label), "</h2><p class=\"note\">", names, "</p>",
    format_distributions(report), "<h3>Effects</h3><ul>", format_effect_items(report), "</ul>",
    "<h3>Neighbours in the network</h3>", format_neighbours(report)
  )
}

#' Concatenate some strings for each taxon of the catalogue
#'
#' @param html,taxa Character vectors of one length.
#' @inheritParams new_taxon_column
#' @noRd
collapse_by_taxon <- function(html, taxa, catalogue) {
  vapply(split(html, factor(taxa, catalogue$taxon)), paste, "", collapse = "", USE.NAMES = FALSE)
}

#' The HTML list items of each taxon's effects
#'
#' @inheritParams build_report_page
#' @noRd
format_effect_items <- function(report) {
  table <- rbind(report$omnibus, report$table, report$clade_table[names(report$table)])
  estimates <- format_estimates(table, attr(report$displayed, "scale"))
  omit_missing <- function(values, ...) ifelse(is.na(values), "", paste0(...))
  text <- paste0(
    ": ", table$result,
    omit_missing(table$q_value, " (q = ", format_table_numbers(table$q_value), ")"),
    ".",
    omit_missing(
      table$effect_size, " Effect size ", format_decimals(table$effect_size), " (",
      format_decimals(table$effect_size_low), " to ", format_decimals(table$effect_size_high), ")."
    ),
    omit_missing(
      table$estimate, " ", get_estimate_name(report$displayed, "Hazard ratio"), " ",
      estimates$estimate, omit_missing(table$conf_low, " (", estimates$interval, ")"), "."
    ),
    ifelse(is_bound(table), " It is a bound, because one class lacks the taxon.", "")
  )
  items <- paste0("<li><b>", escape_html(table$comparison), "</b>", escape_html(text))
  collapse_by_taxon(items, table$taxon, report$catalogue)
}

#' The HTML of each taxon's strongest edges, or of the reason why it has none
#'
#' @inheritParams build_report_page
#' @noRd
format_neighbours <- function(report) {
  catalogue <- report$catalogue
  if (is.null(report$network)) {
    return("<p>No network was estimated.</p>")
  }
  edges <- tidy(report$network)
  taxon <- c(rbind(edges$from, edges$to))
  items <- sprintf(
    "<li>%s: %s, partial correlation %s",
    format_taxon_buttons(c(rbind(edges$to, edges$from)), catalogue),
    rep(ifelse(edges$sign > 0, "positive", "negative"), each = 2),
    rep(format_decimals(edges$sign * edges$strength), each = 2)
  )
  is_listed <- stats::ave(seq_along(taxon), taxon, FUN = seq_along) <= max_neighbour_count
  remaining_count <- tabulate(match(taxon[!is_listed], catalogue$taxon), nrow(catalogue))
  lists <- paste0(
    "<ul>", collapse_by_taxon(items[is_listed], taxon[is_listed], catalogue),
    ifelse(remaining_count > 0, paste("<li>and", remaining_count, "more"), ""), "</ul>"
  )
  status <- describe_network_status(catalogue$taxon, report$network, "No significant edge")
  ifelse(catalogue$taxon %in% taxon, lists, paste0("<p>", escape_html(status), ".</p>"))
}

#' Classify the samples by the first two tested variables
#'
#' @param design A list from `read_design()`.
#' @noRd
classify_samples <- function(design) {
  variables <- utils::head(get_tested_variables(design), 2)
  names <- lapply(get_tested_names(design)[seq_along(variables)], format_outcome_label)
  factors <- Map(discretise_variable, variables, if (length(variables) == 1) 4 else 2, names)
  classes <- interaction(factors, drop = TRUE, sep = ", ", lex.order = TRUE)
  if (nlevels(classes) > max_detail_class_count) {
    classes <- factors[[1]]
  }
  is_small <- rank(-tabulate(classes), ties.method = "first") >= max_detail_class_count
  if (sum(is_small) > 1) {
    levels(classes)[is_small] <- paste(sum(is_small), "smaller classes")
  }
  classes
}

#' A tested variable as classes: a number is cut at its quantiles, and a time at its median event
#'
#' @param y A factor, a numeric vector, the matrix of a curve, or a `Surv` object.
#' @param bin_count An integer.
#' @param name `NULL`, or a string that precedes each range of a number.
#' @noRd
discretise_variable <- function(y, bin_count, name = NULL) {
  if (is.factor(y)) {
    return(y)
  }
  if (is_survival(y)) {
    is_event <- y[, "status"] == 1
    median_time <- stats::median(y[is_event, "time"])
    labels <- c(paste(c("event by time", "event after time"), signif(median_time, 3)), "censored")
    return(droplevels(factor(ifelse(is_event, 1 + (y[, "time"] > median_time), 3), 1:3, labels)))
  }
  y <- if (is.matrix(y)) attr(y, "along") %||% y[, 1] else as.double(y)
  is_discrete <- length(unique(y)) <= bin_count
  bin <- factor(if (is_discrete) y else ceiling(bin_count * (rank(y) - 0.5) / length(y)))
  ranges <- tapply(
    y, bin, function(x) paste(unique(format_significant(range(x), 5)), collapse = " to ")
  )
  factor(bin, labels = make.unique(trimws(paste(name, ranges))))
}

#' The HTML of each taxon's prevalence and non-zero values in each class
#'
#' @inheritParams build_report_page
#' @noRd
format_distributions <- function(report) {
  design <- report$design
  classes <- classify_samples(design)
  class_count <- nlevels(classes)
  stored_design <- attr(report$ranks %||% report$displayed, "design")
  values <- scale_taxon_values(stored_design, report$catalogue$taxon)
  is_log <- has_abundances(design)
  summaries <- summarise_distributions(values, classes, is_log)
  is_measured <- is_taxon_measured(stored_design, colnames(values))
  sample_counts <- if (isTRUE(is_measured)) tabulate(classes) else rowsum(is_measured + 0, classes)
  sample_counts <- rep_len(sample_counts, ncol(summaries$counts))
  proportions <- summaries$counts / repeat_by_column(pmax(sample_counts, 1), histogram_bin_count)
  is_percentage <- is_log && is.null(design$load)
  medians <- paste0(", with median ", format_table_numbers(summaries$medians), "%"[is_percentage])
  rows <- paste0(
    "<p><b>", escape_html(truncate_names(levels(classes), 60)), "</b>: ",
    if (is_log) "present" else "non-zero", " in ", colSums(summaries$counts), " of ",
    sample_counts, sprintf(" samples (%.0f%%)", 100 * colSums(proportions)),
    replace(medians, is.na(summaries$medians), ""), "</p>",
    format_histograms(proportions, class_count)
  )
  quantity <- c("Value", "Absolute abundance", "Relative abundance (%)")[1 + is_log + is_percentage]
  paste0(
    "<h3>Data</h3>", do.call(paste0, asplit(matrix(rows, class_count), 1)), summaries$axes,
    "<p class=\"note\">", quantity, ", without zeros. A bar is a proportion of its class.</p>"
  )
}

#' Summarise the non-zero values of each taxon in each class
#'
#' @param values A dgCMatrix, samples by taxa.
#' @param classes A factor.
#' @inheritParams choose_histogram_axis
#' @return A list: the HTML of each taxon's `axes`; and for each class within each taxon, its
#'   `medians` and a column of the histograms' `counts`.
#' @noRd
summarise_distributions <- function(values, classes, is_log) {
  taxon <- expand_to_entries(values, seq_len(ncol(values)))
  group <- (taxon - 1L) * nlevels(classes) + as.integer(classes)[values@i + 1L]
  group_count <- ncol(values) * nlevels(classes)
  split_values <- function(index, count) split(values@x, factor(index, seq_len(count)))
  axes <- lapply(split_values(taxon, ncol(values)), choose_histogram_axis, is_log)
  limits <- vapply(axes, `[[`, numeric(2), "limits")
  position <- if (is_log) log10(values@x) else values@x
  position <- (position - limits[1, taxon]) / (limits[2, ] - limits[1, ])[taxon]
  bin <- pmin(pmax(ceiling(position * histogram_bin_count), 1), histogram_bin_count)
  counts <- tabulate((group - 1) * histogram_bin_count + bin, group_count * histogram_bin_count)
  list(
    axes = vapply(axes, `[[`, "", "html"), counts = matrix(counts, histogram_bin_count),
    medians = vapply(split_values(group, group_count), stats::median, 1)
  )
}

#' The `limits` of one taxon's histograms, and the `html` of their axis
#'
#' @param values A numeric vector: its non-zero values.
#' @param is_log A flag: whether the axis is logarithmic, with `limits` in powers of ten.
#' @noRd
choose_histogram_axis <- function(values, is_log) {
  if (length(values) == 0) {
    return(list(limits = c(0, 1), html = ""))
  }
  if (is_log) {
    first <- floor(log10(min(values)))
    decade_count <- max(ceiling(log10(max(values))) - first, 1)
    step <- ceiling(decade_count / 7)
    breaks <- first + step * (0:ceiling(decade_count / step))
  } else {
    breaks <- pretty(c(values, 0), 4)
  }
  labels <- sprintf("%g", if (is_log) 10^breaks else breaks)
  list(
    limits = as.double(range(breaks)),
    html = paste0("<div class=\"axis\">", paste0("<i>", labels, "</i>", collapse = ""), "</div>")
  )
}

#' The SVG of each histogram; the classes of one taxon have a common vertical scale
#'
#' @param proportions A numeric matrix with a column for each class within each taxon.
#' @param class_count An integer.
#' @noRd
format_histograms <- function(proportions, class_count) {
  entry_count <- nrow(proportions) * class_count
  maxima <- pmax(apply(matrix(proportions, entry_count), 2, max), 1e-12)
  # Any non-empty bin is at least one unit high.
  tops <- 40L - as.integer(ceiling(40 * proportions / rep(maxima, each = entry_count) - 1e-9))
  steps <- matrix(paste0("V", tops, "h1"), nrow(proportions))
  paths <- do.call(paste0, asplit(steps, 1))
  sprintf(
    "<svg viewBox=\"0 0 %d 40\" preserveAspectRatio=\"none\"><path d=\"M0 40%sV40z\"/></svg>",
    nrow(proportions), paths
  )
}

#' @rdname plot.zipgm_trajectories
#' @export
print.zipgm_trajectories <- function(x, ..., n = 12) {
  if (print_if_subset(x, ...)) {
    return(invisible(x))
  }
  check_number(n, min = 0, integer = TRUE)
  trajectories <- migrate_format(x)
  table <- tidy(trajectories)
  variable <- attr(trajectories, "variable")
  has_classes <- length(attr(trajectories, "class_variable")) > 0
  if (has_classes) {
    write_lines(
      paste0("The values of ", variable, " at which the pointwise 95% interval excludes 0:"),
      describe_differing_ranges(attr(trajectories, "curves"), attr(trajectories, "labels"))
    )
    cat("\n")
    table <- table[!is.na(table$baseline), ]
  }
  write_lines(paste0(
    if (has_classes) {
      paste(get_estimate_name(trajectories), "against", truncate_names(table$baseline[1], 40))
    } else {
      "Fitted abundance"
    },
    ", by ", variable, sprintf(", measured against %s", attr(trajectories, "measured_against")), ":"
  ))
  rows <- utils::head(table, n)
  values <- rows[if (has_classes) c("estimate", "conf_low", "conf_high") else abundance_columns]
  values <- lapply(values, format_significant)
  columns <- list(
    taxon = unname(attr(trajectories, "labels")[rows$taxon]),
    class = if (has_classes) truncate_names(rows$level, 20), at = format(rows$at, digits = 3),
    estimate = values[[1]], `95% interval` = sprintf("%s to %s", values[[2]], values[[3]])
  )
  if (n > 0) {
    print(list2DF(Filter(length, columns)), row.names = FALSE)
  }
  write_lines(if (nrow(table) > n) paste("and", nrow(table) - n, "more."))
  invisible(x)
}

#' Describe, for each taxon and class, the ranges in which it is higher or lower than the baseline
#'
#' @param curves A data frame with `trajectory_columns`, in order of time.
#' @param labels A character vector, named by the taxa.
#' @noRd
describe_differing_ranges <- function(curves, labels) {
  curves <- curves[!is.na(curves$baseline), ]
  series <- split(curves, cumsum(!duplicated(curves[c("taxon", "level")])))
  vapply(series, USE.NAMES = FALSE, FUN.VALUE = "", function(curve) {
    runs <- rle((curve$conf_low > 0) %in% TRUE - (curve$conf_high < 0) %in% TRUE)
    ends <- cumsum(runs$lengths)
    times <- vapply(seq_along(curve$at), function(i) format(curve$at[i], digits = 3), "")
    starts <- times[ends - runs$lengths + 1]
    ranges <- paste(
      ifelse(runs$values > 0, "higher", "lower"),
      ifelse(starts == times[ends], paste("at", starts), paste("from", starts, "to", times[ends]))
    )[runs$values != 0]
    paste0(
      "* ", labels[[curve$taxon[1]]], ", ", truncate_names(curve$level[1], 30), " against ",
      truncate_names(curve$baseline[1], 30), ": ",
      if (length(ranges) > 0) join_words(ranges) else "none", "."
    )
  })
}

#' @rdname plot.zipgm_trajectories
#' @export
tidy.zipgm_trajectories <- function(x, ...) {
  check_no_dots(...)
  strip_attributes(migrate_format(x))
}

# How one column of sample data is read. `read_column()` determines what its values mean, whichever
# class a reader gave them, and `as_variable()` then converts it to a factor or to numbers.

missing_labels <- c("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan")
# The INSDC's vocabulary for missing values.
insdc_missing_pattern <- paste0(
  "^(not[ _](provided|collected|applicable)|restricted[ _]access|missing(:.*)?)$"
)
# Up to this many distinct integers stored as text are class codes. Batches, plates and visits are
# rarely more, and ages or scores rarely fewer.
max_code_count <- 10

date_pattern <- paste0(
  "^([0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.]([0-9]{2}){1,2}|",
  "[0-9]{1,2}[- ](?<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ][0-9]{2,4}|",
  "(?&month)[a-z]* [0-9]{1,2},? [0-9]{4}|(19|20)[0-9]{2}-(0[1-9]|1[0-2]))([ t][0-9]{1,2}:.*)?$"
)

#' Test which labels denote a missing value
#'
#' @param labels A character vector.
#' @param is_factor A flag: they are the levels of a factor, where "NA" may be North America.
#' @noRd
is_missing_label <- function(labels, is_factor = FALSE) {
  labels <- trimws(labels, whitespace = "[\\h\\v]")
  is.na(labels) | labels %in% (if (is_factor) "" else missing_labels) |
    grepl(insdc_missing_pattern, tolower(labels))
}

#' Signal an error for missing or infinite values, and name their samples
#'
#' @param values An atomic vector.
#' @param samples A character vector: the samples' names.
#' @param subject A string: the variable, as the subject of a sentence.
#' @noRd
check_complete <- function(values, samples, subject) {
  is_invalid <- is_missing_value(values)
  if (!is_text(values)) {
    is_invalid <- is_invalid | abs(as.double(values)) > size_limits$value
  }
  if (any(is_invalid)) {
    samples <- unique(rep_len(samples, length(is_invalid))[is_invalid])
    spellings <- if (is_text(values)) setdiff(as_text(values)[is_invalid], c(NA, ""))
    stop_zipgm("missing", c(
      "{subject} is missing or infinite for {length(samples)} sample{?s}: {format_items(samples)}.",
      x = if (length(spellings) > 0) "It is coded as {format_items(spellings)}.",
      i = "Fill in the values, or exclude those samples. To fit or test without them, set
           {.code na.action = na.omit}."
    ), samples = samples)
  }
}

#' Read a complete column, with labelled codes as classes and numeric text as numbers
#'
#' @inheritParams check_complete
#' @noRd
read_column <- function(values, samples, subject) {
  if (inherits(values, "haven_labelled")) {
    values <- read_labelled(values, subject)
  }
  check_complete(values, samples, subject)
  if (is.character(values)) {
    values <- parse_text_column(values, subject)
    check_complete(values, samples, subject)
  }
  if (inherits(values, "POSIXct")) convert_date(values, to_date = FALSE) else values
}

#' Read a column with value labels, as haven returns from SPSS, Stata and SAS files
#'
#' @inheritParams check_complete
#' @noRd
read_labelled <- function(values, subject) {
  codes <- attr(values, "labels", exact = TRUE)
  values <- decode_missing_codes(values)
  is_labelled <- stats::na.omit(values) %in% codes
  if (!any(is_labelled)) {
    return(values)
  }
  if (!all(is_labelled)) {
    stop_zipgm("labels", c(
      "{subject} has labels for only some values: {format_items(names(codes)[codes %in% values])}.",
      i = "If those denote missing values, set them to {.code NA}.",
      i = "Otherwise convert it with {.fn haven::zap_labels} or {.fn haven::as_factor}."
    ))
  }
  codes <- sort(codes)
  structure(factor(values, codes, names(codes)), codes = codes)
}

#' Get the plain values of a labelled column, with `NA` for the codes that denote missing values
#'
#' @inheritParams check_complete
#' @noRd
decode_missing_codes <- function(values) {
  codes <- attr(values, "labels", exact = TRUE)
  missing_codes <- c(attr(values, "na_values"), codes[is_missing_label(names(codes), TRUE)])
  range <- attr(values, "na_range")
  values <- as.vector(unclass(values))
  values[values %in% missing_codes] <- NA
  values[which(values >= range[1] & values <= range[2])] <- NA
  values
}

#' Parse text as numbers if it is measurements; ambiguous text is an error
#'
#' @inheritParams check_complete
#' @noRd
parse_text_column <- function(values, subject) {
  labels <- unique(values)
  numbers <- as_numbers(labels)
  if (!anyNA(numbers)) {
    has_few_values <- length(labels) <= min(max_code_count, length(values) / 2)
    is_coded <- length(labels) <= 2 ||
      is_integer_valued(numbers) && (has_few_values || any(grepl("^0[0-9]", labels)))
    return(if (is_coded) values else as_numbers(values))
  }
  if (mean(grepl(date_pattern, tolower(trimws(labels)), perl = TRUE)) > 0.5) {
    stop_zipgm("text", c(
      "{subject} has dates as text, such as {format_items(labels[1])}.",
      i = "Convert it with {.fn as.Date} for a trend, or {.fn factor} for one class per date."
    ))
  }
  is_number_like <- grepl("^\\s*[-+<>]?[0-9][0-9., ]*%?\\s*$", labels)
  if (sum(is_number_like) > max(max_code_count, length(labels) / 2)) {
    stop_zipgm("text", c(
      "{subject} looks numeric, but has {format_items(labels[is.na(numbers)])}.",
      i = "Convert it to numbers (check for decimal commas), or to a factor if these are classes."
    ))
  }
  values
}

#' Get a column's type as plain data, by which new samples are read in the same way
#'
#' @param values A vector from `read_column()`.
#' @noRd
get_column_form <- function(values) {
  types <- c(
    date = inherits(values, "Date"), time = inherits(values, "POSIXct"),
    duration = inherits(values, "difftime"), flag = is.logical(values), text = is_text(values),
    number = TRUE
  )
  list(
    type = names(which(types))[1], units = if (types[["duration"]]) units(values),
    levels = levels(values), ordered = is.ordered(values), codes = attr(values, "codes")
  )
}

#' Give a new column the class and the unit that it had in training
#'
#' @inheritParams check_complete
#' @param form A list from `get_column_form()`, or `NULL` for a fit that did not record one.
#' @noRd
as_trained_column <- function(values, form, samples, subject) {
  if (inherits(values, "haven_labelled")) {
    as_codes <- identical(form$type, "number") || is.null(form)
    values <- if (as_codes) as.vector(unclass(values)) else read_labelled(values, subject)
  }
  check_complete(values, samples, subject)
  if (is.null(form)) {
    return(values)
  }
  categories <- c(date = 1, time = 1, duration = 2, flag = 3, text = 3, number = 3)
  if (categories[[get_column_form(values)$type]] != categories[[form$type]]) {
    stop_zipgm("labels", c(
      "{subject} was {describe_form(form)} in training, but is now {.cls {class(values)}}.",
      i = "Convert it to that type, with {.fn as.Date}, {.fn as.difftime} or {.fn as.numeric}."
    ))
  }
  switch(form$type,
    date = convert_date(values, to_date = TRUE),
    time = convert_date(values, to_date = FALSE),
    duration = `units<-`(as.difftime(as.double(values), units = units(values)), form$units),
    number = as_trained_variable(values, NULL, samples, subject),
    flag = as.logical(as_trained_variable(values, c("FALSE", "TRUE"), samples, subject)),
    text = as_trained_text(values, form)
  )
}

#' Convert dates or date-times to one of the two classes, in UTC
#'
#' @param values A `Date` or `POSIXct` vector.
#' @param to_date A flag: return a `Date`, with any fraction of a day, and not a `POSIXct`.
#' @noRd
convert_date <- function(values, to_date) {
  times <- if (inherits(values, "Date")) {
    .POSIXct(86400 * as_days(values), "UTC")
  } else {
    # Readers assume different time zones, so the clock time is retained.
    as.POSIXct(format(values, "%Y-%m-%d %H:%M:%OS3"), tz = "UTC")
  }
  if (to_date) .Date(as_days(times)) else times
}

#' Convert new labels to their training type: text, or a factor that starts with the training levels
#'
#' @inheritParams as_trained_column
#' @noRd
as_trained_text <- function(values, form) {
  values <- as_labels(values, if (is.numeric(values)) form$codes)
  if (is.null(form$levels)) {
    return(values)
  }
  index <- match_labels(values, form$levels)
  values <- ifelse(is.na(index), values, form$levels[index])
  factor(values, union(form$levels, values), ordered = form$ordered)
}

#' Convert values to double, with dates and date-times in days
#'
#' @param values An atomic vector or a matrix.
#' @noRd
as_days <- function(values) {
  as.double(values) / if (inherits(values, "POSIXct")) 86400 else 1
}

#' Describe the type of a column or a variable in a few words
#'
#' @inheritParams as_trained_column
#' @noRd
describe_form <- function(form) {
  if (!is.null(form$levels)) {
    return(paste(length(form$levels), "classes"))
  }
  switch(form$type,
    date = ,
    time = "a date, in days",
    duration = paste("a duration, in", form$units),
    text = "text",
    flag = "TRUE or FALSE",
    if (length(form$columns) > 1) paste("a curve of", length(form$columns), "terms") else "a number"
  )
}

#' Convert a column to a factor or to numbers
#'
#' @inheritParams check_complete
#' @noRd
as_variable <- function(values, samples, subject) {
  check_complete(values, samples, subject)
  if (is_text(values) || is.logical(values)) as_classes(values, subject) else as_days(values)
}

#' Convert labels to a factor; text labels that seem to be variant spellings are an error
#'
#' @inheritParams check_complete
#' @noRd
as_classes <- function(values, subject) {
  classes <- factor(values)
  levels(classes) <- unify_labels(check_encoding(levels(classes)))
  keys <- fold_lookalikes(gsub("[\t\r\n]", " ", levels(classes), perl = TRUE))
  cause <- "look identical, but differ in spaces, dashes or alphabets"
  if (!is.factor(values) && !anyDuplicated(keys)) {
    keys <- tolower(gsub("[\\h\\v]|[.,;][\\h\\v]*$", "", keys, perl = TRUE))
    cause <- "differ only in case, spaces or trailing punctuation"
  }
  variants <- levels(classes)[keys %in% keys[duplicated(keys)]]
  if (length(variants) > 0) {
    stop_zipgm("labels", c(
      "{subject} has labels that {cause}: {format_items(variants, 8)}.",
      i = "Use one spelling for each class.",
      i = if (startsWith(cause, "differ")) "If they are different classes, convert it to a factor."
    ), labels = variants)
  }
  classes
}

#' Read new values of a variable as it was read in training
#'
#' @inheritParams check_complete
#' @param levels A character vector of the training classes, or `NULL` for numbers.
#' @noRd
as_trained_variable <- function(values, levels, samples, subject) {
  check_complete(values, samples, subject)
  result <- if (!is.null(levels)) {
    factor(levels[match_labels(as.character(values), levels)], levels)
  } else if (is_text(values)) {
    as_numbers(values)
  } else {
    as_days(values)
  }
  is_unknown <- is.na(result) | is.infinite(result)
  if (any(is_unknown)) {
    stop_zipgm("labels", c(
      "{subject} has values that training did not: {format_items(unique(values[is_unknown]))}.",
      i = "It was {if (is.null(levels)) 'numeric' else paste('one of', format_items(levels, 10))}."
    ), samples = samples[is_unknown])
  }
  result
}

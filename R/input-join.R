# A joined table has `source`, the index of each sample's table, and `is_measured`, a logical matrix
# of tables by taxa. A taxon that a table does not list was not measured there.

#' Read a named list of tables, and join them
#'
#' @param tables A list.
#' @inheritParams read_single_table
#' @noRd
read_cohort_tables <- function(tables, samples, taxonomy, settings) {
  cohorts <- check_encoding(rlang::names2(tables))
  if (length(tables) == 0 || !all(nzchar(cohorts)) || anyDuplicated(cohorts)) {
    stop_zipgm("table", c(
      "A list of tables needs a different name for each, which becomes its cohort.",
      i = "Write it as {.code list(paris = first_table, tokyo = second_table)}."
    ))
  }
  pooled_samples <- if (!rlang::is_bare_list(samples)) as_sample_frame(samples)
  settings[c("is_cohort", "pooled_samples")] <- list(TRUE, pooled_samples)
  is_training <- is.null(settings$training_taxa)
  samples <- expand_per_cohort(if (rlang::is_bare_list(samples)) samples, cohorts, "samples")
  tables <- Map(function(table, samples, taxonomy, cohort) {
    with_cohort_context(cohort, read_single_table(table, samples, taxonomy, settings))
  }, tables, samples, expand_per_cohort(taxonomy, cohorts, "taxonomy"), cohorts)
  ids <- unlist(lapply(tables, rownames), use.names = FALSE)
  # If sample names repeat, a column of cohort names assigns the rows of the sample data.
  row_cohorts <- Find(function(column) is_text(column) && all(cohorts %in% column), pooled_samples)
  if (anyDuplicated(ids) && !is.null(row_cohorts)) {
    tables <- Map(function(data, cohort) {
      frame <- subset_frame(pooled_samples, row_cohorts %in% cohort)
      with_cohort_context(cohort, attach_samples(data, frame, warn = is_training))
    }, tables, cohorts)
    pooled_samples <- NULL
  }
  data <- join_tables(harmonise_units(tables, settings$scale))
  check_repeated_sample_ids(c(list(samples = pooled_samples), settings$values), ids)
  if (!is.null(pooled_samples)) {
    has_names <- data$named
    data$named[["samples"]] <- has_names[["samples"]] && !anyDuplicated(ids)
    data <- attach_samples(data, pooled_samples, warn = is_training)
    data$named <- has_names
  }
  add_cohort_column(data)
}

#' Evaluate code, adding the cohort's name to any error or warning
#'
#' @param cohort A string.
#' @param code An expression that reads that cohort's table.
#' @noRd
with_cohort_context <- function(cohort, code) {
  add_context <- function(condition) {
    condition$body <- c(condition$body, i = sprintf("In the table %s.", format_items(cohort)))
    rlang::cnd_signal(condition)
    invokeRestart("muffleWarning")
  }
  withCallingHandlers(code, zipgm_error = add_context, zipgm_warning = add_context)
}

#' Expand an argument to a list with its value for each cohort
#'
#' @param value A list with an element for each cohort, or one value for all.
#' @param cohorts A character vector.
#' @param arg A string: the argument's name.
#' @noRd
expand_per_cohort <- function(value, cohorts, arg) {
  if (!rlang::is_bare_list(value)) {
    return(rep(list(value), length(cohorts)))
  }
  keys <- names(value) %||% if (length(value) == length(cohorts)) cohorts
  if (is.null(keys) || !all(keys %in% cohorts) || anyDuplicated(keys)) {
    stop_zipgm("argument", c(
      "{.arg {arg}} is a list, so its elements must be named as the tables are.",
      i = "The tables are {format_items(cohorts, 10)}."
    ))
  }
  value[match(cohorts, keys)]
}

#' Signal an error for arguments that would be matched by sample names that repeat between tables
#'
#' @param values A named list of arguments.
#' @param ids A character vector: the concatenated sample names of the tables.
#' @noRd
check_repeated_sample_ids <- function(values, ids) {
  duplicates <- unique(ids[duplicated(ids)])
  for (arg in if (length(duplicates) > 0) names(Filter(Negate(is.null), values))) {
    candidates <- list_sample_ids(values[[arg]], arg)
    if (any(unlist(candidates) %in% duplicates) && !any(vapply(candidates, identical, NA, ids))) {
      stop_zipgm("names", c(
        "{.arg {arg}} cannot be matched: several tables have {format_items(duplicates[1])}.",
        i = "Give {.arg samples} as a list with a data frame for each table, and name its columns."
      ), names = duplicates)
    }
  }
}

#' Convert tables with different units to proportions; incompatible units are an error
#'
#' @param tables A named list of `microbiome_data` objects, which is returned.
#' @inheritParams read_table
#' @noRd
harmonise_units <- function(tables, scale) {
  units <- vapply(tables, function(data) {
    totals <- Matrix::rowSums(data$counts)
    if (!is.null(data$transformation)) {
      "transformed values"
    } else if (is_integer_valued(data$counts@x)) {
      if (max(data$counts@x, 0) == 1) "presences" else "counts"
    } else if (lacks_depth(data$counts, totals)) {
      if (max(totals) <= 1.01) "proportions" else "percentages"
    } else {
      "other abundances"
    }
  }, "")
  # Transformed values may have any totals, so the remaining units cannot be distinguished.
  is_ambiguous <- scale == "values" & !units %in% c("presences", "counts", "proportions")
  if (length(unique(units)) == 1 || all(is_ambiguous)) {
    return(tables)
  }
  description <- join_words(paste(units, "in", quote_names(names(tables))), 6)
  if (scale == "values" || any(units %in% c("presences", "transformed values"))) {
    stop_zipgm("units", c(
      "The tables are in different units: {description}.",
      i = "Give all as counts, all as relative abundances, or all with the same transformation."
    ))
  }
  lapply(tables, function(data) {
    data$counts@x <- data$counts@x / unname(Matrix::rowSums(data$counts))[data$counts@i + 1L]
    data$notes <- c(data$notes, paste0("There were ", description, ", so all are now proportions."))
    data
  })
}

#' Stack the samples of several tables into one `microbiome_data` object, matching taxa by name
#'
#' @inheritParams harmonise_units
#' @noRd
join_tables <- function(tables) {
  labels <- harmonise_taxon_labels(tables)
  taxa <- unique(unlist(labels, use.names = FALSE))
  sample_counts <- vapply(tables, nrow, 1L)
  check_table_size(sum(sample_counts), length(taxa))
  aligned <- Map(function(data, labels) {
    merge_taxa(add_measurement_mask(data), match(labels, taxa), taxa)
  }, tables, labels)
  get_field <- function(name) lapply(aligned, `[[`, name)
  sizes <- vapply(get_field("is_measured"), nrow, 1L)
  data <- tables[[1]]
  data$counts <- do.call(rbind, unname(get_field("counts")))
  data$source <- unlist(Map(`+`, get_field("source"), cumsum(sizes) - sizes), use.names = FALSE)
  data$is_measured <- `rownames<-`(
    do.call(rbind, get_field("is_measured")), rep(names(tables), sizes)
  )
  data$named <- Reduce(`&`, get_field("named"))
  check_shared_taxa(data, labels)
  data <- qualify_sample_names(data)
  samples <- stack_frames(get_field("samples"), sample_counts, rownames(data))
  # Members are retained only if every table has them, and no name belongs to two taxa.
  members <- unlist(unname(get_field("members")))
  is_consistent <- all(lengths(get_field("members")) > 0) && all(members == members[names(members)])
  data[c("samples", "taxonomy", "rank", "members")] <- list(
    samples$frame, join_taxonomies(tables, labels, taxa),
    if (length(unique(lapply(get_field("rank"), tolower))) == 1) data[["rank"]],
    if (is_consistent) members[!duplicated(names(members))]
  )
  data$notes <- c(describe_join(data, get_field("notes")), samples$notes, data$notes)
  data$transformation <- unname(unlist(get_field("transformation"))[1])
  # Trees cannot be merged, so the one that covers the most taxa is used.
  trees <- get_field("tree")
  tips <- Reduce(function(x, y) ifelse(is.na(x), y, x), Filter(length, get_field("tips")))
  coverage <- vapply(trees, function(tree) sum(tips %in% tree$tip.label), 1L)
  data$tree <- trees[[order(-coverage, lengths(trees) == 0)[1]]]
  data$tips <- if (!is.null(data$tree)) replace(tips, !tips %in% data$tree$tip.label, NA)
  data
}

#' Prefix sample names with their cohort if some repeat; a repeat with equal values is an error
#'
#' @param data A joined `microbiome_data` object, which is returned with any note on this.
#' @noRd
qualify_sample_names <- function(data) {
  ids <- rownames(data)
  data$notes <- character()
  if (anyDuplicated(ids)) {
    shared <- data$counts[, colSums(!data$is_measured) == 0, drop = FALSE]
    differences <- Matrix::rowSums(abs(shared - shared[match(ids, ids), , drop = FALSE]))
    # Samples with one or two taxa can be equal by coincidence.
    copies <- ids[duplicated(ids) & differences == 0 & Matrix::rowSums(shared != 0) > 2]
    if (length(copies) > 0) {
      stop_zipgm("names", c(
        "These samples are in two tables, with the same values: {format_items(copies)}.",
        i = "Keep each sample in one table only."
      ), names = copies)
    }
    rownames(data$counts) <- make.unique(paste0(rownames(data$is_measured)[data$source], ":", ids))
    note <- "Sample names repeat between the tables, so each now starts with its cohort."
    data$notes <- note[data$named[["samples"]]]
  }
  data
}

#' Give a single table the `source` and `is_measured` of a joined one
#'
#' @param data A `microbiome_data` object, which is returned.
#' @noRd
add_measurement_mask <- function(data) {
  data$source <- data$source %||% rep(1L, nrow(data))
  data$is_measured <- data$is_measured %||% matrix(TRUE, 1, ncol(data))
  data
}

#' Count the samples in which each taxon was measured
#'
#' @param data A `microbiome_data` object, or a list from `read_design()`.
#' @noRd
count_measured_samples <- function(data) {
  if (is.null(data$is_measured)) {
    return(rep(nrow(data$counts), ncol(data$counts)))
  }
  unname(drop(tabulate(data$source, nrow(data$is_measured)) %*% data$is_measured))
}

#' Add each sample's cohort to the sample data of a joined table
#'
#' @inheritParams add_measurement_mask
#' @noRd
add_cohort_column <- function(data) {
  if (is.null(rownames(data$is_measured))) {
    return(data)
  }
  cohort <- factor(rownames(data$is_measured)[data$source], unique(rownames(data$is_measured)))
  samples <- data$samples %||% data.frame(row.names = rownames(data))
  if (!identical(as.character(samples[["cohort"]] %||% cohort), as.character(cohort))) {
    name <- utils::tail(make.unique(c(names(samples), "cohort_original")), 1)
    names(samples)[match("cohort", names(samples))] <- name
    note <- "The column \"cohort\" names each sample's table; the original column is now \"%s\"."
    data$notes <- c(data$notes, sprintf(note, name))
  }
  samples$cohort <- cohort
  data$samples <- samples
  data
}

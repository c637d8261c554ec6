#' Read a microbiome table
#'
#' Every function reads its table in this way, so you need not call this one first. Use it to see
#' how a table is understood, to join several cohorts, or to prepare a table once for several
#' analyses. Its printout says what was excluded, and why.
#'
#' # Orientation
#'
#' Taxa may be the rows or the columns. The orientation is inferred from the container, from the
#' table's labels, or from the names and lengths of the sample data, taxonomy and outcome.
#' Conflicting evidence is an error. With none, the rows are the samples, unless `taxa_are_rows`.
#'
#' # Rows and columns that are not abundances
#'
#' A column of identifiers names the rows. Text beside taxa in rows, such as their lineages, becomes
#' the taxonomy. Blank lines, summaries and rows such as `unmapped` are excluded.
#' Where each sample has several columns, as Bracken's counts and fractions are, one is used.
#'
#' MetaPhlAn and Kraken list every rank in one table. Only one rank is used: `rank`, or else the
#' species. Reads that were placed only at a higher rank are retained as unclassified. Of a HUMAnN
#' table, the community's totals are used.
#'
#' # Transformed values
#'
#' Logarithms, ranks and Hellinger or arcsine square roots are recognised by their values, and the
#' transformations of `mia::transformAssay()` by the assay's name. They need `transform = "none"`.
#'
#' # Several cohorts
#'
#' A named list of tables is joined by taxon name, after each is aggregated to `rank`. The sample
#' data gains a `cohort` column with the tables' names. A taxon that a table does not list counts as
#' not measured there, which is not the same as absent. Tables in different units, such as counts
#' and percentages, all become proportions. `samples` and `taxonomy` may each be one table for all
#' cohorts, or a list with the same names as `x`.
#'
#' # Phylogenetic tree
#'
#' Each taxon needs a tip; quotation marks and underscores in place of spaces are allowed for. Other
#' tips are pruned. An unrooted tree is rooted at its midpoint, and negative branch lengths become
#' zero. Under `rank`, each sum takes the tip of its most abundant member. A container's tree that
#' does not fit the table is dropped with a note; a `tree` that does not fit is an error.
#'
#' # Limits
#'
#' A table may have 1,000,000 samples, 5,000,000 taxa and 500,000,000 non-zero entries, and a dense
#' one 2,000,000,000 entries. A call that would need more memory than is free is refused; set
#' `options(zipgm.max_memory = )`, in bytes, to state the amount yourself.
#'
#' @param x A matrix (dense or sparse), data frame, `phyloseq`, `SummarizedExperiment` or `biom`
#'   object, of counts or relative abundances. A named list of such tables joins several cohorts.
#' @param samples A data frame of sample data, in place of the container's. Its row names, or a
#'   column of identifiers, are matched to the table's sample names; without identifiers the rows
#'   are taken in order.
#' @param taxonomy A matrix or data frame with a row for each taxon and a column for each rank, in
#'   place of the container's; or lineages such as `"k__Bacteria; p__Firmicutes"`, as a vector or a
#'   column named `Taxon` or `taxonomy`.
#' @param rank A string: the taxonomic rank to aggregate to. Taxa are summed when their entire
#'   lineages down to that rank agree, so no reads are lost and homonyms stay distinct.
#' @param taxa_are_rows `TRUE`, `FALSE`, or `NULL` to infer it.
#' @param allow_negative A flag: accept negative values, for use with `transform = "none"`.
#' @param tree An `ape::phylo` object with branch lengths, in place of the container's.
#' @param assay A string: the assay of a `SummarizedExperiment`. The default is `"counts"`, or else
#'   the first assay that is not named after a transformation.
#' @return A `microbiome_data` object: a list with `counts` (a sparse matrix, samples by taxa),
#'   `samples` and `taxonomy` (data frames in the same order, or `NULL`), any `tree`, and `notes` on
#'   how the table was read. `as.matrix()` gives the dense table, `summary()` a row for each taxon
#'   and `tidy()` a row for each non-zero entry; an entry that was not measured is `NA`. `plot()`
#'   shows prevalence against abundance. `x[i, ]` selects samples, with their sample data.
#' @seealso `vignette("importing", package = "zipgm")`
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
#' gut
#' head(summary(microbiome_data(gut, rank = "Family")))
#'
#' # Two cohorts, of which one did not measure the first three taxa.
#' tables <- list(north = gut_example$counts[1:100, -(1:3)], south = gut_example$counts[101:200, ])
#' microbiome_data(tables, gut_example$samples)
#' @export
microbiome_data <- function(x, samples = NULL, taxonomy = NULL, rank = NULL, taxa_are_rows = NULL,
                            allow_negative = FALSE, tree = NULL, assay = NULL) {
  check_flag(allow_negative)
  read_table(
    x, samples, taxonomy, taxa_are_rows, if (allow_negative) "values" else "reads",
    prepare = function(data) aggregate_to_rank(data, rank), tree = tree, assay = assay
  )
}

#' Read one table, or a list of them, as a `microbiome_data` object
#'
#' @inheritParams microbiome_data
#' @inheritParams read_design
#' @param hints A list of other evidence of the orientation: `values`, a named list of arguments
#'   that may have a value for each sample; and `training_taxa`, when reading new data.
#' @param prepare A function of a `microbiome_data` object, applied to each table before any join.
#' @param tree A `phylo` object, `NULL` for the container's, or `FALSE` if no tree is needed.
#' @noRd
read_table <- function(x, samples, taxonomy, taxa_are_rows, scale, hints = list(), prepare,
                       tree = FALSE, assay = NULL) {
  check_flag(taxa_are_rows %||% FALSE, "taxa_are_rows")
  if (!is.null(tree) && !isFALSE(tree) && !inherits(tree, "phylo")) {
    stop_zipgm("argument", "{.arg tree} must be a {.cls phylo} object from {.pkg ape}.")
  }
  if (!is.null(assay) && !rlang::is_bare_list(x) && !methods::is(x, "SummarizedExperiment")) {
    stop_zipgm("argument", "{.arg assay} needs a {.cls SummarizedExperiment} as {.arg x}.")
  }
  settings <- c(hints, mget(c("taxa_are_rows", "scale", "prepare", "tree", "assay")))
  finalise_tree(read_single_table(x, samples, taxonomy, settings), is_required = !is.null(tree))
}

#' @param settings A list of the other arguments of `read_table()`. For a table in a list it also
#'   has `is_cohort` and any `pooled_samples`, the sample data of all the tables.
#' @rdname read_table
#' @noRd
read_single_table <- function(x, samples, taxonomy, settings) {
  if (rlang::is_bare_list(x)) {
    return(read_cohort_tables(x, samples, taxonomy, settings))
  }
  samples <- as_sample_frame(samples)
  taxonomy <- as_taxonomy_frame(taxonomy)
  is_training <- is.null(settings$training_taxa)
  table <- NULL
  if (inherits(x, "microbiome_data")) {
    data <- migrate_format(x)
    resolve_orientation(c("the container" = FALSE, "`taxa_are_rows`" = settings$taxa_are_rows), x)
  } else {
    table <- drop_non_data(unpack_table(x, settings$assay))
    samples <- samples %||% as_sample_frame(table$samples)
    taxonomy <- taxonomy %||% as_taxonomy_frame(table$taxonomy)
    evidence <- collect_orientation_evidence(table, samples, taxonomy, settings)
    data <- new_microbiome_data(table, resolve_orientation(evidence, table$values))
    taxonomy <- taxonomy %||% table$annotation
  }
  linked_tips <- if (is.null(settings$tree)) data$tips
  data$tree <- if (!isFALSE(settings$tree)) settings$tree %||% data$tree
  data$tips <- if (!is.null(data$tree)) linked_tips %||% match_tips(colnames(data), data$tree)
  if (!is.null(samples)) {
    data <- add_cohort_column(attach_samples(data, samples, warn = is_training))
  }
  data <- if (is.null(taxonomy)) data else attach_taxonomy(data, taxonomy)
  counts <- data$counts
  if (!is.null(table)) {
    unassigned <- setdiff(colnames(data)[is_unassigned(colnames(data))], settings$training_taxa)
    data <- exclude_taxa(data, colnames(data) %in% unassigned, note = paste0(
      "Excluded the unassigned reads in ", format_items(unassigned, 3), "."
    ))
    # A fit ignores the features that it was not trained on.
    if (is_training) check_no_sample_variables(data, is_strict = isTRUE(table$is_frame))
  }
  summary <- summarise_margin(data$counts, 1)
  check_values(data$counts, summary, settings$scale)
  if (!is.null(table)) {
    # A transformation included the unassigned reads, unless those are missing.
    has_unassigned <- ncol(counts) > ncol(data) && all(is.finite(counts@x), counts@x > 0)
    data$transformation <- table$transformation %||%
      (if (has_unassigned) detect_transformation(counts)) %||%
      detect_transformation(data$counts, summary)
    if (is_training && is.null(data$transformation)) check_not_derived(data$counts, 1, summary)
  }
  if (isTRUE(table$is_frame) && is.null(data$transformation)) {
    check_thousands_marks(data$counts@x)
  }
  settings$prepare(data)
}

#' Construct a `microbiome_data` object, with named samples in rows and named taxa in columns
#'
#' @param table A list from `unpack_table()`.
#' @param taxa_are_rows `TRUE`, `FALSE`, or `NA` without evidence.
#' @noRd
new_microbiome_data <- function(table, taxa_are_rows) {
  annotation <- table$annotation_names
  if (length(annotation) > 0 && !isTRUE(taxa_are_rows)) {
    stop_zipgm("text", c(
      "The table has text in place of abundances, in {format_items(annotation, 20)}.",
      i = "If the rows are samples, keep only their names and the taxa in the table. Move all sample
           variables to {.arg samples}, including numeric ones such as age.",
      i = if (is.na(taxa_are_rows)) "If the rows are taxa, set {.code taxa_are_rows = TRUE}."
    ), columns = annotation)
  }
  counts <- if (isTRUE(taxa_are_rows)) Matrix::t(table$values) else table$values
  check_table_size(nrow(counts), ncol(counts))
  has_names <- c(samples = !is.null(rownames(counts)), taxa = !is.null(colnames(counts)))
  counts@Dimnames <- list(
    check_identifiers(rownames(counts), "sample") %||% sprintf("sample_%d", seq_len(nrow(counts))),
    check_identifiers(colnames(counts), "taxon") %||% paste0("taxon_", seq_len(ncol(counts)))
  )
  notes <- c(
    if (length(annotation) > 0) paste("Read", format_items(annotation), "as taxon annotation."),
    table$notes,
    if (is.na(taxa_are_rows)) {
      "Rows were taken as samples. If they are taxa, set `taxa_are_rows = TRUE`."
    }
  )
  data <- list(
    counts = counts, samples = NULL, taxonomy = NULL, rank = NULL, members = NULL,
    named = has_names, notes = as.character(notes), format_version = format_version, may_nest = TRUE
  )
  data$tree <- table$tree
  data$tips <- table$tips
  structure(data, class = "microbiome_data")
}

#' Signal an error for missing or duplicate names
#'
#' @param ids A character vector or `NULL`, which is returned.
#' @param noun A string: `"sample"` or `"taxon"`.
#' @noRd
check_identifiers <- function(ids, noun) {
  blank <- which(is.na(ids) | !nzchar(ids))
  if (length(blank) > 0) {
    stop_zipgm("names", c(
      "Every {noun} needs a name, but there is none at position {format_items(blank)}.",
      i = "Name or remove those rows or columns."
    ), positions = blank)
  }
  duplicates <- unique(ids[duplicated(fold_lookalikes(ids))])
  if (length(duplicates) > 0) {
    stop_zipgm("names", c(
      "These {noun} names occur more than once: {format_items(duplicates)}.",
      x = if (!anyDuplicated(ids)) "They look identical, but differ in spaces or Unicode form.",
      i = "Make the names unique. If they are classes, pass them as the outcome {.arg y}.",
      i = if (noun == "taxon") "If they are subgroups of one taxon, sum them with {.fn rowsum}."
    ), names = duplicates)
  }
  as.vector(ids)
}

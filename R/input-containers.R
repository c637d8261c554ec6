#' Unpack any supported container
#'
#' @inheritParams microbiome_data
#' @return A list with `values`, a `dgCMatrix` in the user's orientation. Where known it also has
#'   `container_flag` and `header_flag` (whether each implies that taxa are rows), `samples`,
#'   `taxonomy`, `tree`, `tips`, `transformation`, `notes`, and the `id_name` of the row names. A
#'   data frame adds `is_frame`, and its rows' `annotation`, from the columns `annotation_names`.
#' @noRd
unpack_table <- function(x, assay = NULL) {
  load_class_package(x)
  if (inherits(x, c("phyloseq", "otu_table"))) {
    table <- phyloseq::otu_table(x)
    list(
      values = as_sparse_matrix(methods::as(table, "matrix")),
      container_flag = phyloseq::taxa_are_rows(table), samples = phyloseq::access(x, "sam_data"),
      taxonomy = phyloseq::access(x, "tax_table"), tree = phyloseq::access(x, "phy_tree")
    )
  } else if (isS4(x) && methods::is(x, "SummarizedExperiment")) {
    unpack_experiment(x, assay)
  } else if (inherits(x, "biom")) {
    ids <- lapply(list(x$rows, x$columns), vapply, function(entry) as.character(entry$id), "")
    values <- biomformat::biom_data(x)
    values <- if (is.null(dim(values))) matrix(values, length(ids[[1]]), dimnames = ids) else values
    list(
      values = as_sparse_matrix(values), container_flag = TRUE,
      samples = extract_biom_metadata(x$columns, ids[[2]], "V"),
      taxonomy = extract_biom_metadata(x$rows, ids[[1]], "taxonomy")
    )
  } else if (is.data.frame(x) || inherits(x, "DataFrame") || is.matrix(x) && is.character(x)) {
    unpack_frame(as_plain_frame(x))
  } else {
    # xtabs() names its margins.
    list(values = as_sparse_matrix(x), id_name = names(dimnames(x))[1])
  }
}

#' Load the package that has the methods of an object's class, as is needed after `readRDS()`
#'
#' @param x Any object.
#' @noRd
load_class_package <- function(x) {
  packages <- attr(class(x), "package") %||% c(integer64 = "bit64", vctrs_vctr = "vctrs")[class(x)]
  for (package in packages[!packages %in% c(NA, ".GlobalEnv")]) {
    require_package(package, paste("read a", class(x)[1], "object"))
  }
}

#' Signal an error unless a suggested package is installed
#'
#' @param package,purpose Strings: the package, and what it is needed to do.
#' @noRd
require_package <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    stop_zipgm("package", "Install the package {.pkg {package}} to {purpose}.")
  }
}

#' @rdname unpack_table
#' @noRd
unpack_experiment <- function(x, assay) {
  assay_names <- rlang::names2(as.list(SummarizedExperiment::assays(x, withDimnames = FALSE)))
  if (length(assay_names) == 0) {
    stop_zipgm("table", "{.arg x} has no assay.")
  }
  transformations <- infer_assay_transformations(assay_names)
  index <- order(tolower(assay_names) != "counts", !is.na(transformations))[1]
  index <- if (is.null(assay)) index else match(check_choice(assay, assay_names), assay_names)
  values <- SummarizedExperiment::assay(x, index)
  table <- list(
    values = as_sparse_matrix(if (is.data.frame(values)) as.matrix(values) else values),
    container_flag = TRUE, samples = SummarizedExperiment::colData(x),
    taxonomy = SummarizedExperiment::rowData(x),
    transformation = if (!is.na(transformations[index])) transformations[index],
    notes = sprintf("Used the assay %s.", quote_names(assay_names[index]))[length(assay_names) > 1]
  )
  if (methods::.hasSlot(x, "rowTree") && length(x@rowTree) > 0) {
    # A TreeSummarizedExperiment links each row to a node of one of its trees.
    tree_names <- x@rowLinks$whichTree %||% 1
    table$tree <- x@rowTree[[tree_names[1]]]
    table$tips <- replace(table$tree$tip.label[x@rowLinks$nodeNum], tree_names != tree_names[1], NA)
  }
  table
}

#' Extract the metadata of a BIOM file's rows or columns as a data frame, or `NULL`
#'
#' A null is missing. A list of names, or the fields `taxonomy1`, `taxonomy2`..., make a lineage.
#'
#' @param entries A list with an element for each row or column.
#' @param ids A character vector: their names.
#' @param stem A string: the prefix for the names of unnamed fields.
#' @noRd
extract_biom_metadata <- function(entries, ids, stem) {
  records <- lapply(entries, function(entry) {
    fields <- as.list(entry$metadata)
    field_names <- names(fields) %||% sprintf("%s%d", stem, seq_along(fields))
    field_names <- sub("(?i)^(taxonomy)_?[0-9]+$", "\\1", field_names, perl = TRUE)
    split(fields, factor(field_names, unique(field_names)))
  })
  flatten <- function(x) {
    if (length(x) == 0) NA else if (is.list(x)) unlist(lapply(unname(x), flatten)) else as.vector(x)
  }
  join <- function(x) if (length(x) > 1) paste(replace(x, is.na(x), ""), collapse = ";") else x
  columns <- lapply(stats::setNames(nm = unique(unlist(lapply(records, names)))), function(field) {
    unlist(lapply(records, function(record) join(flatten(record[[field]]))))
  })
  columns <- Filter(function(column) !all(is.na(column)), columns)
  if (length(columns) > 0) new_frame(columns, ids)
}

#' Convert a dense or sparse numeric matrix to a `dgCMatrix` without stored zeros
#'
#' @param x Any object; other types are an error.
#' @importClassesFrom Matrix dgCMatrix
#' @noRd
as_sparse_matrix <- function(x) {
  if (isS4(x) && inherits(x, c("DelayedMatrix", "SparseMatrix"))) {
    # Bioconductor converts these block by block, without a dense copy.
    x <- `dimnames<-`(methods::as(x, "dgCMatrix"), dimnames(x) %||% list(NULL, NULL))
  }
  if (inherits(x, "Matrix")) {
    x <- methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
    x <- if (isTRUE(min(x@x, 1) > 0)) x else Matrix::drop0(x)
    x@factors <- list()
  } else if (is.matrix(x) && (is.numeric(x) || is.logical(x))) {
    check_limit(length(x), "dense_entries", "entries in this dense table")
    check_memory(20 * length(x), "Reading the table")
    values <- if (is.object(x) || is.logical(x)) as.double(x) else x
    params <- list(values = values, row_count = nrow(x), column_count = ncol(x))
    slots <- c(run_pass(C_compress_matrix, params), list(Dim = dim(x)))
    slots$Dimnames <- dimnames(x) %||% list(NULL, NULL)
    # The slots are valid by construction, and new() would take longer than computing them.
    definition <- methods::getClassDef("dgCMatrix")
    x <- `attr<-`(definition@prototype, "class", definition@className)
    for (name in names(slots)) methods::slot(x, name, check = FALSE) <- slots[[name]]
  } else {
    stop_zipgm("table", c(
      "The table must be a numeric matrix, a data frame, or a phyloseq, SummarizedExperiment or biom
       object, not an object of class {.cls {class(x)}} and type {.cls {typeof(x)}}.",
      i = if (is.character(x)) "To read a file, see {.code vignette(\"importing\", \"zipgm\")}.",
      i = if (is.numeric(x)) "Subset a matrix with {.code drop = FALSE} to keep its dimensions."
    ))
  }
  check_limit(length(x@x), "nonzero_entries", "non-zero entries")
  x@Dimnames <- lapply(unname(x@Dimnames), check_encoding)
  x
}

# Operations on the slots of a dgCMatrix. Cross-validation makes hundreds of them on small tables,
# where the dispatch and validity checks of Matrix take longer than the arithmetic.

#' Some rows and columns of a sparse matrix
#'
#' @param x A dgCMatrix.
#' @param rows A logical vector with a value for each row.
#' @param columns An integer vector.
#' @noRd
subset_sparse <- function(x, rows = rep(TRUE, x@Dim[1]), columns = seq_len(x@Dim[2])) {
  if (all(rows) && identical(columns, seq_len(x@Dim[2]))) {
    return(x)
  }
  params <- list(row_index = rows * cumsum(rows) - 1L, columns = as.integer(columns) - 1L)
  replace_entries(x, run_pass(C_subset_sparse, c(pack_sparse(x), params)), rows, columns)
}

#' A sparse matrix with the names of some rows and columns of `x`, and other entries
#'
#' @inheritParams subset_sparse
#' @param slots A list: `p`, `i` and `x`.
#' @noRd
replace_entries <- function(x, slots, rows, columns) {
  slots$Dim <- c(sum(rows), length(columns))
  slots$Dimnames <- x@Dimnames
  slots$Dimnames[1:2] <- list(x@Dimnames[[1]][rows], x@Dimnames[[2]][columns])
  for (name in names(slots)) {
    attr(x, name) <- slots[[name]]
  }
  x
}

#' The row sums of a sparse matrix, without names
#'
#' @inheritParams subset_sparse
#' @noRd
sum_rows <- function(x) {
  run_pass(C_sum_rows, pack_sparse(x))
}

#' Each row's `smallest` stored value, or 1 if it has none, and whether it `has_fraction`, as 0 or 1
#'
#' @inheritParams subset_sparse
#' @noRd
summarise_rows <- function(x) {
  run_pass(C_summarise_rows, pack_sparse(x))
}

#' Describe the stored entries of some columns, or their logs, less offsets for rows and columns
#'
#' `compute_entry_moments()` reads them without the copy that `transform_entries()` makes.
#'
#' @inheritParams subset_sparse
#' @param row_offset,column_offset Numeric vectors, for the rows and for `columns`.
#' @param takes_log A flag.
#' @noRd
new_entry_transform <- function(x, columns = seq_len(x@Dim[2]), row_offset = numeric(x@Dim[1]),
                                column_offset = numeric(length(columns)), takes_log = FALSE) {
  c(pack_sparse(x), list(
    table = x, columns = columns - 1L, row_offset = row_offset, column_offset = column_offset,
    takes_log = takes_log
  ))
}

#' The transformed entries, as a dgCMatrix
#'
#' @param entries A list from `new_entry_transform()`.
#' @noRd
transform_entries <- function(entries) {
  slots <- run_pass(C_transform_entries, entries)
  replace_entries(entries$table, slots, rep(TRUE, entries$n_rows), entries$columns + 1L)
}

#' Each column's `mean` entry, and their `squares` about it
#'
#' It also tells whether they differ by more than rounding (`varies`), and whether they did so
#' before the transform (`input_varies`).
#'
#' @inheritParams transform_entries
#' @noRd
compute_entry_moments <- function(entries) {
  run_pass(C_compute_entry_moments, entries)
}

#' Store every entry of a sparse matrix, with `value` for its zeros
#'
#' @param x A dgCMatrix.
#' @param value A number.
#' @noRd
fill_zeros <- function(x, value) {
  entries <- rep(value, prod(dim(x)))
  entries[x@i + 1 + nrow(x) * expand_to_entries(x, seq_len(ncol(x)) - 1)] <- x@x
  x@i <- rep(seq_len(nrow(x)) - 1L, ncol(x))
  x@p <- nrow(x) * (0:ncol(x))
  x@x <- entries
  x
}

#' Repeat each column's value for each of its stored entries
#'
#' @param x A dgCMatrix.
#' @param values A vector with a value for each column.
#' @noRd
expand_to_entries <- function(x, values) {
  rep.int(unname(values), x@p[-1] - x@p[-length(x@p)])
}

#' Column sums of other values in the stored entries of `x`
#'
#' @param x A dgCMatrix.
#' @param entries A numeric vector with a value for each stored entry.
#' @noRd
sum_column_entries <- function(x, entries) {
  x@x <- as.double(entries)
  unname(Matrix::colSums(x))
}

#' The number of taxa in each sample
#'
#' @inheritParams estimate_transform
#' @noRd
count_present_taxa <- function(counts) {
  tabulate(counts@i + 1L, nrow(counts))
}

#' Repeat each value down a column
#'
#' @param values A vector with a value for each column.
#' @param n The number of rows.
#' @noRd
repeat_by_column <- function(values, n) {
  rep.int(values, rep.int(n, length(values)))
}

#' The number of stored entries of each column in each group of rows, groups by columns
#'
#' @param x A dgCMatrix.
#' @param group A factor with a value for each row.
#' @noRd
count_present_entries <- function(x, group) {
  index <- as.integer(group)[x@i + 1L] +
    expand_to_entries(x, nlevels(group) * (seq_len(ncol(x)) - 1L))
  matrix(tabulate(index, nlevels(group) * ncol(x)), nlevels(group))
}

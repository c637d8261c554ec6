#ifndef ZIPGM_FFI_SPARSE_H
#define ZIPGM_FFI_SPARSE_H

#include "features/sparse.h"
#include "ffi/ffi.h"

#include <limits.h>

// The fields of pack_sparse() in R.
static inline SparseMatrix ffi_get_sparse(SEXP list) {
  SparseMatrix matrix = {.n_rows = ffi_get_size(list, "n_rows"),
                         .n_columns = ffi_get_length(list, "start") - 1,
                         .start = ffi_get_ints(list, "start", FFI_ANY_LENGTH)};
  matrix.row = ffi_get_ints(list, "row", count_entries(&matrix));
  matrix.value = ffi_get_doubles(list, "value", count_entries(&matrix));
  return matrix;
}

// The slots p, i and x of a new dgCMatrix.
typedef struct {
  int *start, *row;
  double *value;
} SparseSlots;

// Allocates the fields `i` and `x` of a list, and returns their length. On entry start[k + 1] is
// the number of entries in column k.
static inline size_t ffi_allocate_entries(SEXP list, size_t n_columns, SparseSlots *slots) {
  size_t length = 0;
  slots->start[0] = 0;
  for (size_t k = 1; k <= n_columns; k++) {
    length += (size_t)slots->start[k];
    if (length > INT_MAX)
      Rf_error("The matrix has more than INT_MAX non-zero entries.");
    slots->start[k] = (int)length;
  }
  slots->row = ffi_new_ints(list, "i", length);
  slots->value = ffi_new_doubles(list, "x", length);
  return length;
}

// Tasks take consecutive blocks of this many columns.
enum { COLUMNS_PER_TASK = 64 };

static inline size_t count_column_tasks(size_t n_columns) {
  return (n_columns + COLUMNS_PER_TASK - 1) / COLUMNS_PER_TASK;
}

static inline size_t get_task_end(size_t n_columns, size_t index) {
  const size_t end = (index + 1) * COLUMNS_PER_TASK;
  return end < n_columns ? end : n_columns;
}

#endif

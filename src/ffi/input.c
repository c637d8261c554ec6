// The conversion of a dense table, which most calls make when they read their input.
#include "ffi/routines.h"
#include "ffi/sparse.h"

typedef struct {
  size_t n_rows;
  const double *doubles; // or else NULL
  const int *integers;
  SparseSlots slots;
} DenseParams;

static inline double read_entry(const DenseParams *params, size_t index) {
  if (params->doubles != NULL)
    return params->doubles[index];
  return params->integers[index] == NA_INTEGER ? NA_REAL : params->integers[index];
}

static void count_nonzero_entries(Task *task, Range range, void *data) {
  (void)task;
  const DenseParams params = *(const DenseParams *)data;
  for (size_t column = range.first; column < range.end; column++) {
    int count = 0;
    for (size_t index = column * params.n_rows; index < (column + 1) * params.n_rows; index++)
      count += params.doubles != NULL ? params.doubles[index] != 0 : params.integers[index] != 0;
    params.slots.start[column + 1] = count;
  }
}

static void copy_nonzero_entries(Task *task, Range range, void *data) {
  (void)task;
  const DenseParams params = *(const DenseParams *)data;
  for (size_t column = range.first; column < range.end; column++) {
    const int end = params.slots.start[column + 1];
    // A zero is written too, and then overwritten, because a branch on it is unpredictable.
    for (int row = 0, next = params.slots.start[column]; next < end; row++) {
      const double value = read_entry(&params, column * params.n_rows + (size_t)row);
      params.slots.row[next] = row;
      params.slots.value[next] = value;
      next += value != 0;
    }
  }
}

// The slots i, p and x of a dgCMatrix, from a dense double or integer matrix. NA is non-zero.
SEXP ffi_compress_matrix(SEXP args, SEXP control) {
  const size_t n = ffi_get_size(args, "row_count"), p = ffi_get_size(args, "column_count");
  const bool is_double = TYPEOF(ffi_get_field(args, "values")) == REALSXP;
  SEXP result = PROTECT(FFI_NEW_LIST("i", "p", "x"));
  DenseParams params = {n,
                        is_double ? ffi_get_doubles(args, "values", n * p) : NULL,
                        is_double ? NULL : ffi_get_ints(args, "values", n * p),
                        {.start = ffi_new_ints(result, "p", p + 1)}};
  ffi_run_ranges(control, p, n * p, count_nonzero_entries, &params);
  ffi_allocate_entries(result, p, &params.slots);
  ffi_run_ranges(control, p, n * p, copy_nonzero_entries, &params);
  UNPROTECT(1);
  return result;
}

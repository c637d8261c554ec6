// Subsets and transforms of a sparse table, for which R would make several copies of it.
#include "base/cpu.h"
#include "features/transform.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"

#include <math.h>
#include <string.h>

typedef struct {
  EntryTransform transform;
  SparseSlots slots;
  double *mean, *squares;
  int *varies, *input_varies;
} TransformParams;

// A list from new_entry_transform() in R.
static EntryTransform unpack_transform(SEXP args) {
  const SparseMatrix table = ffi_get_sparse(args);
  const size_t count = ffi_get_length(args, "columns");
  return (EntryTransform){table,
                          count,
                          ffi_get_indices(args, "columns", count, table.n_columns),
                          ffi_get_doubles(args, "row_offset", table.n_rows),
                          ffi_get_doubles(args, "column_offset", count),
                          ffi_get_flag(args, "takes_log")};
}

// Sets the columns' `slots` if there are any, and otherwise their moments.
static void transform_columns(Task *task, Range range, void *data) {
  const TransformParams *params = data;
  const SparseMatrix *table = &params->transform.table;
  const SparseSlots slots = params->slots;
  double *values = TASK_NEW(task, double, pad_simd_length(table->n_rows));
  for (size_t k = range.first; k < range.end; k++) {
    const size_t length = transform_column(&params->transform, k, values);
    const int first = table->start[params->transform.columns[k]];
    if (slots.start != NULL) {
      memcpy(slots.value + slots.start[k], values, length * sizeof(double));
      memcpy(slots.row + slots.start[k], table->row + first, length * sizeof(int));
    } else {
      params->input_varies[k] = has_distinct_values(length, table->value + first);
      params->varies[k] = has_distinct_values(length, values);
      compute_moments(length, values, params->mean + k, params->squares + k);
    }
  }
}

SEXP ffi_compute_entry_moments(SEXP args, SEXP control) {
  const EntryTransform transform = unpack_transform(args);
  const size_t p = transform.n_columns;
  SEXP result = PROTECT(FFI_NEW_LIST("mean", "squares", "varies", "input_varies"));
  TransformParams params = {transform, .mean = ffi_new_doubles(result, "mean", p),
                            .squares = ffi_new_doubles(result, "squares", p),
                            .varies = ffi_new_ints(result, "varies", p),
                            .input_varies = ffi_new_ints(result, "input_varies", p)};
  ffi_run_ranges(control, p, count_entries(&transform.table), transform_columns, &params);
  UNPROTECT(1);
  return result;
}

// The slots of a dgCMatrix.
SEXP ffi_transform_entries(SEXP args, SEXP control) {
  const EntryTransform transform = unpack_transform(args);
  const size_t p = transform.n_columns;
  SEXP result = PROTECT(FFI_NEW_LIST("p", "i", "x"));
  TransformParams params = {transform, .slots = {.start = ffi_new_ints(result, "p", p + 1)}};
  for (size_t k = 0; k < p; k++) {
    const int *start = transform.table.start + transform.columns[k];
    params.slots.start[k + 1] = start[1] - start[0];
  }
  const size_t length = ffi_allocate_entries(result, p, &params.slots);
  ffi_run_ranges(control, p, length, transform_columns, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  SparseMatrix table;
  const int *columns, *row_index;
  SparseSlots slots;
} SubsetParams;

static void count_subset_entries(Task *task, Range range, void *data) {
  (void)task;
  const SubsetParams params = *(const SubsetParams *)data;
  for (size_t k = range.first; k < range.end; k++) {
    const int *start = params.table.start + params.columns[k];
    int count = 0;
    for (int entry = start[0]; entry < start[1]; entry++)
      count += params.row_index[params.table.row[entry]] >= 0;
    params.slots.start[k + 1] = count;
  }
}

static void copy_subset_entries(Task *task, Range range, void *data) {
  (void)task;
  const SubsetParams params = *(const SubsetParams *)data;
  for (size_t k = range.first; k < range.end; k++) {
    const int end = params.slots.start[k + 1];
    // A dropped entry is overwritten by the next, which avoids a branch.
    for (int to = params.slots.start[k], from = params.table.start[params.columns[k]]; to < end;
         from++) {
      const int index = params.row_index[params.table.row[from]];
      params.slots.row[to] = index;
      params.slots.value[to] = params.table.value[from];
      to += index >= 0;
    }
  }
}

// `columns` counts from 0. `row_index` has each row's new index from 0, or -1 to drop it.
SEXP ffi_subset_sparse(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  const size_t p = ffi_get_length(args, "columns");
  SEXP result = PROTECT(FFI_NEW_LIST("p", "i", "x"));
  SubsetParams params = {table,
                         ffi_get_indices(args, "columns", p, table.n_columns),
                         ffi_get_ints(args, "row_index", table.n_rows),
                         {.start = ffi_new_ints(result, "p", p + 1)}};
  ffi_run_ranges(control, p, count_entries(&table), count_subset_entries, &params);
  ffi_allocate_entries(result, p, &params.slots);
  ffi_run_ranges(control, p, count_entries(&table), copy_subset_entries, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  SparseMatrix table;
  const double *row_divisor, *column_divisor;
  double limit;
  bool rounds;
  double *values;
} DivisionParams;

static void divide_columns(Task *task, Range range, void *data) {
  (void)task;
  const DivisionParams params = *(const DivisionParams *)data;
  const SparseMatrix table = params.table;
  for (size_t column = range.first; column < range.end; column++)
    for (int entry = table.start[column]; entry < table.start[column + 1]; entry++) {
      const double ratio = table.value[entry] /
                           (params.row_divisor[table.row[entry]] * params.column_divisor[column]);
      params.values[entry] = ratio > params.limit ? params.limit
                             : params.rounds      ? max_double(rint(ratio), ratio > 0)
                                                  : ratio;
    }
}

SEXP ffi_divide_entries(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)count_entries(&table)));
  DivisionParams params = {table,
                           ffi_get_doubles(args, "row_divisor", table.n_rows),
                           ffi_get_doubles(args, "column_divisor", table.n_columns),
                           ffi_get_double(args, "limit"),
                           ffi_get_flag(args, "rounds"),
                           REAL(result)};
  ffi_run_ranges(control, table.n_columns, count_entries(&table), divide_columns, &params);
  UNPROTECT(1);
  return result;
}

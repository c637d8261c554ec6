// Summaries of a sparse table's rows or columns. A thread takes entire rows, so every sum has one
// order.
#include "base/cpu.h"
#include "base/small.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"

#include <math.h>
#include <string.h>

typedef struct {
  SparseMatrix table;
  double *values;
  int *has_fraction;
} RowParams;

static void sum_row_range(Task *task, Range range, void *data) {
  (void)task;
  const RowParams params = *(const RowParams *)data;
  for (size_t i = range.first; i < range.end; i++)
    params.values[i] = 0;
  for (size_t column = 0; column < params.table.n_columns; column++) {
    const EntrySpan span = find_entry_span(&params.table, column, range.first, range.end);
    for (size_t entry = span.first; entry < span.end; entry++)
      params.values[params.table.row[entry]] += params.table.value[entry];
  }
}

SEXP ffi_sum_rows(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)table.n_rows));
  RowParams params = {table, REAL(result), NULL};
  ffi_run_ranges(control, table.n_rows, count_entries(&table), sum_row_range, &params);
  UNPROTECT(1);
  return result;
}

static void summarise_row_range(Task *task, Range range, void *data) {
  (void)task;
  const RowParams params = *(const RowParams *)data;
  double *smallest = params.values;
  for (size_t i = range.first; i < range.end; i++) {
    smallest[i] = INFINITY;
    params.has_fraction[i] = 0;
  }
  for (size_t column = 0; column < params.table.n_columns; column++) {
    const EntrySpan span = find_entry_span(&params.table, column, range.first, range.end);
    for (size_t entry = span.first; entry < span.end; entry++) {
      const int row = params.table.row[entry];
      const double value = params.table.value[entry];
      smallest[row] = value < smallest[row] ? value : smallest[row];
      params.has_fraction[row] |= has_fraction(value);
    }
  }
  for (size_t i = range.first; i < range.end; i++)
    smallest[i] = smallest[i] < INFINITY ? smallest[i] : 1;
}

SEXP ffi_summarise_rows(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  SEXP result = PROTECT(FFI_NEW_LIST("smallest", "has_fraction"));
  RowParams params = {table, ffi_new_doubles(result, "smallest", table.n_rows),
                      ffi_new_ints(result, "has_fraction", table.n_rows)};
  ffi_run_ranges(control, table.n_rows, count_entries(&table), summarise_row_range, &params);
  UNPROTECT(1);
  return result;
}

// A row's or column's summary: its projections, and its numbers of non-zero and fractional entries.
enum { PROJECTION_COUNT = 4, SUMMARY_LENGTH = 6 };

typedef struct {
  SparseMatrix table;
  bool by_row;
  const double *weights;
  double *sums, *extremes; // the second has a minimum and a maximum for each range
} MarginParams;

static void summarise_margin_range(Task *task, Range range, void *data) {
  (void)task;
  const MarginParams params = *(const MarginParams *)data;
  const SparseMatrix table = params.table;
  const Range rows = params.by_row ? range : (Range){0, 0, table.n_rows};
  const Range columns = params.by_row ? (Range){0, 0, table.n_columns} : range;
  for (size_t k = range.first * SUMMARY_LENGTH; k < range.end * SUMMARY_LENGTH; k++)
    params.sums[k] = 0;
  double min_value = 0, max_value = 0;
  for (size_t column = columns.first; column < columns.end; column++) {
    const EntrySpan span = find_entry_span(&table, column, rows.first, rows.end);
    for (size_t entry = span.first; entry < span.end; entry++) {
      const size_t row = (size_t)table.row[entry];
      const double value = table.value[entry];
      const Pair *weight =
          (const Pair *)(params.weights + (params.by_row ? column : row) * PROJECTION_COUNT);
      Pair *sum = (Pair *)(params.sums + (params.by_row ? row : column) * SUMMARY_LENGTH);
      sum[0] += weight[0] * value;
      sum[1] += weight[1] * value;
      sum[2] += (Pair){1, has_fraction(value)};
      min_value = value < min_value ? value : min_value;
      max_value = value > max_value ? value : max_value;
    }
  }
  params.extremes[2 * range.index] = min_value;
  params.extremes[2 * range.index + 1] = max_value;
}

// For each row, or each column if not `by_row`: its products with four vectors of weights, of which
// the first is 1, and its numbers of non-zero and of fractional entries. The `extremes` span the
// range of all entries and 0, and ignore NA.
SEXP ffi_summarise_margin(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  const bool by_row = ffi_get_flag(args, "by_row");
  const size_t size = by_row ? table.n_rows : table.n_columns;
  const size_t weight_count = by_row ? table.n_columns : table.n_rows;
  // Weyl sequences: the fractional parts of the multiples of 1 / sqrt(2), 1 / sqrt(3), ...
  const double increments[PROJECTION_COUNT] = {0, sqrt(1.0 / 2), sqrt(1.0 / 3), sqrt(1.0 / 5)};
  double *weights = FFI_NEW(double, (weight_count * PROJECTION_COUNT));
  for (size_t index = 0; index < weight_count; index++)
    for (size_t k = 0; k < PROJECTION_COUNT; k++) {
      const double multiple = (double)index * increments[k];
      weights[index * PROJECTION_COUNT + k] = 1 - (multiple - floor(multiple));
    }
  const size_t n_extremes = 2 * ffi_get_size(control, "threads");
  SEXP result = PROTECT(FFI_NEW_LIST("sums", "extremes"));
  MarginParams params = {table, by_row, weights,
                         ffi_new_doubles(result, "sums", size * SUMMARY_LENGTH),
                         ffi_new_doubles(result, "extremes", n_extremes)};
  memset(params.extremes, 0, n_extremes * sizeof(double));
  ffi_run_ranges(control, size, count_entries(&table), summarise_margin_range, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  const double *counts;
  double smallest;
  size_t n_bins;
  int *frequencies; // bins by ranges
} FrequencyParams;

static void tabulate_count_range(Task *task, Range range, void *data) {
  const FrequencyParams params = *(const FrequencyParams *)data;
  const double n_bins = (double)params.n_bins;
  // Alternate entries have separate tables, so that equal ones do not wait for each other.
  int *tables = TASK_NEW(task, int, 2 * (params.n_bins + 1));
  for (size_t k = range.first; k < range.end; k++) {
    const double excess = fabs(params.counts[k] - params.smallest);
    tables[2 * (size_t)(int)(excess < n_bins ? excess : n_bins) + k % 2]++;
  }
  for (size_t bin = 0; bin < params.n_bins; bin++)
    params.frequencies[range.index * params.n_bins + bin] = tables[2 * bin] + tables[2 * bin + 1];
}

// How often the `smallest` of some integers occurs, and each of the next ones.
SEXP ffi_tabulate_counts(SEXP args, SEXP control) {
  const size_t length = ffi_get_length(args, "counts"), n_bins = ffi_get_size(args, "n_bins");
  const size_t size = n_bins * ffi_get_size(control, "threads");
  FrequencyParams params = {ffi_get_doubles(args, "counts", length),
                            ffi_get_double(args, "smallest"), n_bins, FFI_NEW(int, size)};
  ffi_run_ranges(control, length, length, tabulate_count_range, &params);
  SEXP frequency = Rf_allocVector(INTSXP, (R_xlen_t)n_bins);
  int *totals = memset(INTEGER(frequency), 0, n_bins * sizeof(int));
  for (size_t k = 0; k < size; k++)
    totals[k % n_bins] += params.frequencies[k];
  return frequency;
}

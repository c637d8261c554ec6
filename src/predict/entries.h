// Passes over one taxon's stored entries, against a matrix that is stored sample by sample.
#ifndef ZIPGM_PREDICT_ENTRIES_H
#define ZIPGM_PREDICT_ENTRIES_H

#include "base/cpu.h"
#include "base/task.h"

// An entry's presence is under 1 where it is an expectation: after thinning, or if unmeasured.
typedef struct {
  size_t length;
  const int *row;
  const double *value, *presence;
} TaxonEntries;

// The kernels take so many columns in one pass over the entries.
enum { GROUP_COLUMNS = 16 };

// The length of a stored row of so many columns.
static inline size_t get_row_width(size_t columns) {
  return columns == 1 ? 1 : (columns + 3) / 4 * 4;
}

// A copy of a matrix that is stored by columns, with rows of that length and zero rows as padding.
static inline double *copy_by_rows(Task *task, size_t n, size_t columns, const double *x) {
  const size_t width = get_row_width(columns);
  double *rows = TASK_NEW(task, double, pad_simd_length(n) * width);
  for (size_t k = 0; k < columns; k++)
    for (size_t i = 0; i < n; i++)
      rows[i * width + k] = x[k * n + i];
  return rows;
}

// `width` comes from get_row_width(). `pairs` is two such rows: for the values, then the presences.
typedef struct {
  // pairs = the entries' products with the rows.
  void (*multiply_rows)(TaxonEntries entries, size_t width, const double *rows, double *pairs);
  // rows += the entries times `pairs`.
  void (*add_to_rows)(TaxonEntries entries, size_t width, const double *pairs, double *rows);
} EntryKernels;

SIMD_DECLARE(EntryKernels, entry_kernels);
#define ENTRIES SIMD_PICK(entry_kernels)

#endif

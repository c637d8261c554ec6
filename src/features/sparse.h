#ifndef ZIPGM_FEATURES_SPARSE_H
#define ZIPGM_FEATURES_SPARSE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

// A matrix in compressed sparse columns, samples by taxa. A stored zero is an absence.
typedef struct {
  size_t n_rows, n_columns;
  const int *start, *row;
  const double *value;
} SparseMatrix;

static inline size_t count_entries(const SparseMatrix *matrix) {
  return (size_t)matrix->start[matrix->n_columns];
}

// The first of the increasing `rows` from `first` to before `end` that is at least `row`.
static inline size_t find_row_entry(const int *rows, size_t first, size_t end, size_t row) {
  // A pass on one thread asks only for the two ends.
  if (first == end || (size_t)rows[end - 1] < row)
    return end;
  while (row > 0 && first < end) {
    const size_t middle = first + (end - first) / 2;
    if ((size_t)rows[middle] < row)
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

typedef struct {
  size_t first, end;
} EntrySpan;

// A column's entries in the rows from `first` to before `end`.
static inline EntrySpan find_entry_span(const SparseMatrix *matrix, size_t column, size_t first,
                                        size_t end) {
  const size_t start = (size_t)matrix->start[column], stop = (size_t)matrix->start[column + 1];
  return (EntrySpan){find_row_entry(matrix->row, start, stop, first),
                     find_row_entry(matrix->row, start, stop, end)};
}

// Adding 2^52 rounds a smaller double to an integer, and every larger one is an integer.
static inline bool has_fraction(double value) {
  const double size = fabs(value);
  return (size < 0x1p52) & ((size + 0x1p52) - 0x1p52 != size);
}

#endif

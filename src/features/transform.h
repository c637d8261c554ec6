// Some columns of a table, or their logs, less an offset for each row and for each column.
#ifndef ZIPGM_FEATURES_TRANSFORM_H
#define ZIPGM_FEATURES_TRANSFORM_H

#include "features/sparse.h"

#include <stdbool.h>

typedef struct {
  SparseMatrix table;
  size_t n_columns;
  const int *columns; // from 0
  const double *row_offset, *column_offset;
  bool takes_log;
} EntryTransform;

// Sets `out`, which has the padded length of a column, to the k-th selected column's stored
// entries. Returns their number.
size_t transform_column(const EntryTransform *transform, size_t k, double *out);

// Whether some values differ by more than rounding.
bool has_distinct_values(size_t length, const double *values);

// The mean of some values, or 0 if there are none, and their squares about it. It centres them.
void compute_moments(size_t length, double *values, double *mean, double *squares);

#endif

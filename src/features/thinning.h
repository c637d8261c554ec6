// Binomial thinning, with draws that the table's own values determine.
#ifndef ZIPGM_FEATURES_THINNING_H
#define ZIPGM_FEATURES_THINNING_H

#include "base/task.h"
#include "features/sparse.h"

#include <stdint.h>

// A uniform number in (0, 1) for each entry. It is a hash of the table's values, so it does not
// depend on the order of rows or columns.
typedef struct {
  SparseMatrix table;
  uint64_t *row_keys, *column_keys; // the second start as zeros
  double *uniforms;
} EntryHashes;

// Passes over EntryHashes. The first two set the keys of one margin to the sums of its entries'
// hashes, each mixed with its key in the other. The last takes columns, and sets the uniforms.
void hash_rows(Task *task, Range range, void *data);
void hash_columns(Task *task, Range range, void *data);
void hash_entries(Task *task, Range range, void *data);

// The `uniform` quantile of the binomial distribution with size `count` and probability `rate`.
double thin_count(double count, double rate, double uniform);

#endif

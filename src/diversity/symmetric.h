// The product of a symmetric matrix with some columns.
#ifndef ZIPGM_DIVERSITY_SYMMETRIC_H
#define ZIPGM_DIVERSITY_SYMMETRIC_H

#include "base/task.h"

// The blocks of columns are fixed, so no result depends on the number of threads.
enum { SYMMETRIC_BLOCK = 128 };

static inline size_t count_symmetric_blocks(size_t n) {
  return (n + SYMMETRIC_BLOCK - 1) / SYMMETRIC_BLOCK;
}

typedef struct {
  size_t n, count;
  const double *matrix, *x;
  double *products; // n by count
  double *partial;  // with one column, n by blocks: what each block adds to the later rows
} SymmetricProduct;

// A pass over ranges of a SymmetricProduct's blocks, and the step that completes it.
void multiply_symmetric_blocks(Task *task, Range range, void *data);
void add_partial_products(const SymmetricProduct *product);

#endif

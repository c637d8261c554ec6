// Simultaneous knockoff copies with the moments of maximum-entropy Gaussian knockoffs (Gimenez and
// Zou 2019), for one block of columns.
#ifndef ZIPGM_KNOCKOFF_COPIES_H
#define ZIPGM_KNOCKOFF_COPIES_H

#include "base/task.h"

typedef struct {
  size_t n, size, n_copies;
  const double *x, *noise; // n by size: standardised columns, and those that are permuted
  const int *taxon;        // of each column, from 1
  const int *permutations; // n by taxa for each copy, `permutation_stride` apart
  // size by size. The strict upper triangle is that of the precision matrix P. The lower is at
  // first the sample covariance's, and at last the Cholesky factor of (k + 1) / d - k P.
  double *matrix;
  double *diagonal;    // of P
  double *separation;  // d: a column's variance minus its covariance with a copy
  const double *scale; // multiplies each column of the copies
  float *copies;       // padded columns for each copy, `copy_stride` apart
  size_t permutation_stride, copy_stride;
} CopyBlock;

// Computes the lower triangle of the sample covariance in the columns from `first` to `end` - 1.
void compute_covariance_panel(const CopyBlock *block, size_t first, size_t end);
// Estimates P from it by the graphical lasso, with no penalty within a taxon.
void estimate_precision(Task *task, const CopyBlock *block, double penalty);
// Finds the separations, given P, by Newton's method. Unless `is_exact`, it takes one step from a
// feasible Bethe approximation, which gives the power of the maximum.
void maximise_entropy(Task *task, const CopyBlock *block, bool is_exact);
// Writes the copies in `rows` rows from `first`, which is a multiple of SIMD_PADDING.
void draw_copy_rows(Task *task, const CopyBlock *block, size_t first, size_t rows);

#endif

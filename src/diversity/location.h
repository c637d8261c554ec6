// The steps of the test of location that take a matrix of units by units. Each task takes one
// block of its columns.
#ifndef ZIPGM_DIVERSITY_LOCATION_H
#define ZIPGM_DIVERSITY_LOCATION_H

#include "diversity/symmetric.h"

// A pair's score is the product of its entries in two matrices with zero diagonals: the `kernel`
// times the weights' products, and the `contrast`'s products, each less F B' + B F' for its factor.
typedef struct {
  size_t n, n_basis;
  const double *kernel, *weights, *contrast;
  const double *basis, *kernel_factor, *contrast_factor; // n by n_basis
  const double *previous;                                // NULL, or what `scaled` adds to
  double multiplier;
  double *scaled;                   // the scores times the multiplier
  double *score_sums, *information; // of each column's scores, and squared products of the contrast
} PairScoreProblem;

void compute_pair_scores(Task *task, size_t block, void *data);

// For a symmetric matrix with a zero diagonal, each block's terms of the traces of its square and
// of its cube.
typedef struct {
  size_t n;
  const double *matrix;
  double *traces; // 2 by blocks
} TraceProblem;

void compute_power_traces(Task *task, size_t index, void *data);

#endif

// Sums over taxa for every pair of samples, from which distances follow.
#ifndef ZIPGM_DIVERSITY_PAIRS_H
#define ZIPGM_DIVERSITY_PAIRS_H

#include "base/cpu.h"
#include "base/task.h"
#include "features/sparse.h"

#include <stdbool.h>

enum { SAMPLES_PER_TASK = 32 };

typedef struct {
  SparseMatrix table; // transposed: each column is a sample
  bool is_minimum;    // sums min(x, y) of non-negative values, instead of x y
  double *sums;       // samples by samples
} SamplePairProblem;

typedef struct {
  // Sets the sums of SAMPLES_PER_TASK samples from `first` on, with themselves and all later ones.
  void (*sum_pairs)(Task *task, const SamplePairProblem *problem, size_t first);
} SamplePairKernels;

SIMD_DECLARE(SamplePairKernels, sample_pair_kernels);

#endif

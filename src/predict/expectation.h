// The expectation of each entry's statistics under reduce_depth() in R, which draws them.
#ifndef ZIPGM_PREDICT_EXPECTATION_H
#define ZIPGM_PREDICT_EXPECTATION_H

#include "base/cpu.h"
#include "base/task.h"
#include "predict/depth-reduction.h"

// An entry's presence is the probability that it is detected, and its value is 0 where it is not.
typedef struct {
  double *value, *presence; // of each entry, at the first rate; padded
  // Over the entries, at each rate. They are not set if there is only one.
  double value_sum[MAX_RATES], presence_sum[MAX_RATES];
} ExpectedStatistics;

typedef struct {
  SampleBlock *(*new_block)(Task *task, const DepthReduction *reduction, size_t capacity,
                            size_t entries_per_sample);
  // Moves to `length` samples from `first`.
  void (*load_samples)(SampleBlock *block, size_t first, size_t length);
  // `row` counts from the block's first sample.
  void (*compute_statistics)(SampleBlock *block, size_t taxon, size_t length, const int *row,
                             const double *reads, ExpectedStatistics *out);
} ExpectationKernels;

SIMD_DECLARE(ExpectationKernels, expectation_kernels);
#define EXPECTATIONS SIMD_PICK(expectation_kernels)

#endif

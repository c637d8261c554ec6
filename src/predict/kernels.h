// The vector loops of the predictors, over padded arrays.
#ifndef ZIPGM_PREDICT_KERNELS_H
#define ZIPGM_PREDICT_KERNELS_H

#include "base/cpu.h"
#include "base/task.h"

#include <string.h>

static inline double *copy_with_padding(Task *task, const double *from, size_t n, size_t columns) {
  double *to = TASK_NEW(task, double, pad_simd_length(n) * columns);
  for (size_t k = 0; k < columns; k++)
    memcpy(to + k * pad_simd_length(n), from + k * n, n * sizeof(double));
  return to;
}

typedef struct {
  // Turns `count` columns of logits against a first class into their probabilities. Returns the
  // sum of the unmasked rows' log normalisers.
  double (*apply_softmax)(size_t padded, size_t count, const double *mask, double *logits);
  // Turns log weights into weights, of which the largest is 1.
  void (*convert_log_weights)(size_t padded, double *weights);
} PredictorKernels;

SIMD_DECLARE(PredictorKernels, predictor_kernels);

#endif

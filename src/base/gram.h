// Weighted products of a dense design's columns. Call them as GRAM->compute_weighted_gram(...).
#ifndef ZIPGM_BASE_GRAM_H
#define ZIPGM_BASE_GRAM_H

#include "base/cpu.h"

// A design has `length` rows, a multiple of SIMD_PADDING, and its columns are `stride` apart.
typedef struct {
  // The lower triangle of design' (weight * design), stored by columns.
  void (*compute_weighted_gram)(size_t length, size_t stride, size_t columns, const double *design,
                                const double *weight, double *gram);
  // A `pair` is length by 2, and `coefs` is columns by 2. The first sets the coefficients to
  // design' (weight * pair), and the second takes design * coefficients from the pair.
  void (*project_pair)(size_t length, size_t stride, size_t columns, const double *design,
                       const double *weight, const double *pair, double *coefs);
  void (*subtract_pair)(size_t length, size_t columns, const double *design, const double *coefs,
                        double *pair);
} GramKernels;

SIMD_DECLARE(GramKernels, gram_kernels);
#define GRAM SIMD_PICK(gram_kernels)

#endif

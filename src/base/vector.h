// The vector kernels that every method shares. Call them as VECTOR->dot(...).
#ifndef ZIPGM_BASE_VECTOR_H
#define ZIPGM_BASE_VECTOR_H

#include "base/cpu.h"

// A `length` is any number, and a `padded` one a multiple of SIMD_PADDING.
typedef struct {
  // x'y, and y += a x.
  double (*dot)(size_t length, const double *x, const double *y);
  void (*add_scaled)(size_t length, double a, const double *x, double *y);
  // out += a x y, entry by entry.
  void (*add_products)(size_t length, double a, const double *x, const double *y, double *out);
  // out = x y, entry by entry.
  void (*multiply)(size_t padded, const double *x, const double *y, double *out);
  // x = log(x), for positive, normal numbers.
  void (*take_logs)(size_t padded, double *x);
  // y = a x, kept finite, and with zero for what is small enough to make subnormal products.
  void (*convert_to_floats)(size_t padded, double a, const double *x, float *y);

  // In single precision: x'y, and y += the sum over k of a[k] rows[k, ].
  float (*dot_single)(size_t padded, const float *x, const float *y);
  void (*add_rows)(size_t count, const float *a, const float *rows, size_t padded, float *y);

  // Double sums over columns stored in single precision, for when reading them takes the time:
  // products[c] = columns[c]'x, and y += the sum over c of scales[c] columns[c].
  void (*dot_columns)(size_t padded, size_t count, const float *const *columns, const double *x,
                      double *products);
  void (*add_columns)(size_t padded, size_t count, const float *const *columns,
                      const double *scales, double *y);
  // The second, for columns of doubles.
  void (*add_double_columns)(size_t length, size_t count, const double *const *columns,
                             const double *scales, double *y);
} VectorKernels;

SIMD_DECLARE(VectorKernels, vector_kernels);
#define VECTOR SIMD_PICK(vector_kernels)

#endif

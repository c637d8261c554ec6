#include "base/gram.h"

#include "base/simd.h"

// Columns of a design that share one pass over the samples.
enum { COLUMN_TILE = 4 };
// Rows of a design that stay in the nearest cache while its columns are multiplied.
enum { GRAM_SEGMENT = 192 };

// Adds to sums[0] and sums[1] the weighted products of two columns with each of the design's, over
// the first `length` rows.
SIMD_INLINE void add_products(size_t length, size_t stride, size_t columns, const double *design,
                              const double *weight, const double *const pair[2],
                              double *const sums[2]) {
  for (size_t k = 0; k < columns; k += COLUMN_TILE) {
    const double *column[COLUMN_TILE];
    vdouble first[COLUMN_TILE] = {0}, second[COLUMN_TILE] = {0};
    for (size_t c = 0; c < COLUMN_TILE; c++)
      column[c] = design + stride * (k + c < columns ? k + c : k);
    for (size_t i = 0; i < length; i += DOUBLE_LANES) {
      const vdouble w = vload(weight + i);
      const vdouble a = w * vload(pair[0] + i), b = w * vload(pair[1] + i);
#pragma GCC unroll 4
      for (size_t c = 0; c < COLUMN_TILE; c++) {
        const vdouble x = vload_double_once(column[c] + i);
        first[c] += x * a;
        second[c] += x * b;
      }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < COLUMN_TILE; c++)
      if (k + c < columns) {
        sums[0][k + c] += vsum(first[c]);
        sums[1][k + c] += vsum(second[c]);
      }
  }
}

SIMD_FN void project_pair(size_t length, size_t stride, size_t columns, const double *design,
                          const double *weight, const double *pair, double *coefs) {
  memset(coefs, 0, 2 * columns * sizeof(double));
  add_products(length, stride, columns, design, weight, (const double *[]){pair, pair + length},
               (double *[]){coefs, coefs + columns});
}

// With an odd number of columns the last has no partner, and the duplicate sum is discarded.
SIMD_FN void compute_weighted_gram(size_t length, size_t stride, size_t columns,
                                   const double *design, const double *weight, double *gram) {
  memset(gram, 0, columns * columns * sizeof(double));
  double unused = 0;
  for (size_t from = 0; from < length; from += GRAM_SEGMENT)
    for (size_t k = 0; k < columns; k += 2) {
      const double *first = design + k * stride + from;
      double *corner = gram + k * (columns + 1);
      const bool last = k + 1 == columns;
      add_products(from + GRAM_SEGMENT < length ? GRAM_SEGMENT : length - from, stride, columns - k,
                   first, weight + from, (const double *[]){first, last ? first : first + stride},
                   (double *[]){corner, last ? &unused : corner + columns});
    }
}

SIMD_FN void subtract_pair(size_t length, size_t columns, const double *design, const double *coefs,
                           double *pair) {
  for (size_t k = 0; k < columns; k += COLUMN_TILE) {
    const double *column[COLUMN_TILE];
    vdouble first[COLUMN_TILE], second[COLUMN_TILE];
    for (size_t c = 0; c < COLUMN_TILE; c++) {
      const bool used = k + c < columns;
      column[c] = design + length * (used ? k + c : k);
      first[c] = vset(used ? coefs[k + c] : 0);
      second[c] = vset(used ? coefs[columns + k + c] : 0);
    }
    for (size_t i = 0; i < length; i += DOUBLE_LANES) {
      vdouble a = vload(pair + i), b = vload(pair + length + i);
#pragma GCC unroll 4
      for (size_t c = 0; c < COLUMN_TILE; c++) {
        const vdouble x = vload(column[c] + i);
        a -= x * first[c];
        b -= x * second[c];
      }
      vstore(pair + i, a);
      vstore(pair + length + i, b);
    }
  }
}

const GramKernels SIMD_NAME(gram_kernels) = {compute_weighted_gram, project_pair, subtract_pair};

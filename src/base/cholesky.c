#include "base/cholesky.h"

#include "base/vector.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <float.h>
#include <math.h>
#include <string.h>

bool factor_cholesky_block(size_t order, double *matrix, size_t stride) {
  const int sizes[] = {(int)order, (int)stride};
  int info = 0;
  F77_CALL(dpotrf)("L", sizes, matrix, sizes + 1, &info FCONE);
  return info == 0;
}

bool factor_cholesky(size_t order, double *matrix) {
  return factor_cholesky_block(order, matrix, order);
}

void solve_cholesky(size_t order, const double *factor, double *x) {
  const int size = (int)order, one = 1;
  F77_CALL(dtrsv)("L", "N", "N", &size, factor, &size, x, &one FCONE FCONE FCONE);
  F77_CALL(dtrsv)("L", "T", "N", &size, factor, &size, x, &one FCONE FCONE FCONE);
}

double invert_by_cholesky(size_t order, double *matrix) {
  if (!factor_cholesky(order, matrix))
    return -INFINITY;
  double log_determinant = 0;
  for (size_t k = 0; k < order; k++)
    log_determinant += 2 * log(matrix[k * order + k]);
  const int size = (int)order;
  int info = 0;
  F77_CALL(dpotri)("L", &size, matrix, &size, &info FCONE);
  return log_determinant;
}

// A row shorter than one step of the vector kernels is not worth a call to them.
void solve_packed_lower(size_t order, const double *factor, double *x) {
  for (size_t a = 0; a < order; factor += ++a) {
    double sum = a < SIMD_PADDING ? 0 : VECTOR->dot(a, factor, x);
    for (size_t b = 0; b < a && a < SIMD_PADDING; b++)
      sum += factor[b] * x[b];
    x[a] = (x[a] - sum) * factor[a];
  }
}

void solve_packed_upper(size_t order, const double *factor, double *x) {
  for (size_t a = order; a-- > 0;) {
    const double *row = factor + get_packed_size(a);
    const double solved = x[a] *= row[a];
    if (a >= SIMD_PADDING)
      VECTOR->add_scaled(a, -solved, row, x);
    for (size_t b = 0; b < a && a < SIMD_PADDING; b++)
      x[b] -= solved * row[b];
  }
}

bool append_packed_row(size_t order, double *factor, double min_fraction) {
  double *row = factor + get_packed_size(order);
  solve_packed_lower(order, factor, row);
  const double floor = min_fraction * row[order] + DBL_MIN;
  const double pivot = row[order] - VECTOR->dot(order, row, row);
  row[order] = 1 / sqrt(max_double(pivot, floor));
  return pivot > floor;
}

// Rows below move up, each one entry too long, and Givens rotations shorten them.
void remove_packed_row(size_t order, double *factor, size_t row, double *scratch) {
  double *cosine = scratch, *sine = scratch + order;
  for (size_t a = row; a + 1 < order; a++) {
    const double *from = factor + get_packed_size(a + 1);
    double *to = factor + get_packed_size(a);
    memcpy(to, from, row * sizeof(double));
    double carried = from[row];
    for (size_t b = row; b < a; b++) {
      to[b] = cosine[b] * carried + sine[b] * from[b + 1];
      carried = cosine[b] * from[b + 1] - sine[b] * carried;
    }
    const double diagonal = 1 / from[a + 1];
    to[a] = 1 / sqrt(carried * carried + diagonal * diagonal);
    cosine[a] = carried * to[a];
    sine[a] = diagonal * to[a];
  }
}

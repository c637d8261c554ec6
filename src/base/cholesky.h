// Cholesky factors L L' of positive definite matrices. For a few rows, see base/small.h.
#ifndef ZIPGM_BASE_CHOLESKY_H
#define ZIPGM_BASE_CHOLESKY_H

#include <stdbool.h>
#include <stddef.h>

// These work in place on the lower triangle of a square matrix, stored by columns.

// False if the matrix is not positive definite.
bool factor_cholesky(size_t order, double *matrix);
// The same for a block of a matrix whose columns are `stride` apart.
bool factor_cholesky_block(size_t order, double *matrix, size_t stride);
// Solves L L' x = b, where `x` holds b.
void solve_cholesky(size_t order, const double *factor, double *x);
// Inverts a matrix that is not yet factored. Returns its log determinant, or -Inf.
double invert_by_cholesky(size_t order, double *matrix);

// A packed factor is stored by rows, with its diagonal inverted, and can gain and lose rows.

static inline size_t get_packed_size(size_t order) {
  return order * (order + 1) / 2;
}

// Factors row `order`, which holds the matrix's own row. False if its pivot was under the fraction
// `min_fraction` of its diagonal entry; it is then raised to that, which keeps the factor usable.
bool append_packed_row(size_t order, double *factor, double min_fraction);
// `scratch` has 2 * order entries.
void remove_packed_row(size_t order, double *factor, size_t row, double *scratch);
// Solve L x = b and L' x = b, where `x` holds b.
void solve_packed_lower(size_t order, const double *factor, double *x);
void solve_packed_upper(size_t order, const double *factor, double *x);

static inline void solve_packed_system(size_t order, const double *factor, double *x) {
  solve_packed_lower(order, factor, x);
  solve_packed_upper(order, factor, x);
}

#endif

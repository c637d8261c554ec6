// The minimum of a quadratic plus a norm, over one block of coefficients.
#ifndef ZIPGM_SOLVE_BLOCK_H
#define ZIPGM_SOLVE_BLOCK_H

#include "base/small.h"

#include <math.h>

#define BLOCK_SCRATCH(size) ((size_t)(size) * ((size) + 3))

// Minimises w'Hw / 2 - v'w + lambda |w| for a positive definite H, starting from `w`.
//
// With t = |w| the minimiser is t y, where (t H + lambda I) y = v and |y| = 1. Newton's method on
// 1 / |y| finds t, and stops once t changes by under a fifth; the remaining error is of the order
// of the square of that change, so the fixed point is still exact.
ALWAYS_INLINE void minimise_block(size_t size, const double *hessian, const double *v,
                                  double lambda, double *w, double *scratch) {
  double *factor = scratch;
  double *inverse_pivot = factor + size * size;
  double *y = inverse_pivot + size;
  double *derivative = y + size;
  if (compute_dot(size, v, v) <= lambda * lambda) {
    FOR_SMALL (a, size) {
      w[a] = 0;
    }
    return;
  }
  double t = lambda > 0 ? sqrt(compute_dot(size, w, w)) : 1;
  for (int step = 0; step < 50; step++) {
    factor_ldl(size, hessian, t, lambda, factor, inverse_pivot);
    FOR_SMALL (a, size) {
      y[a] = v[a];
    }
    solve_ldl(size, factor, inverse_pivot, y);
    FOR_SMALL (a, size) {
      derivative[a] = compute_dot(size, hessian + a * size, y);
    }
    solve_ldl(size, factor, inverse_pivot, derivative);
    const double square = compute_dot(size, y, y);
    const double norm_derivative = compute_dot(size, y, derivative);
    const double newton_step =
        lambda > 0 && norm_derivative > 0 ? (sqrt(square) - 1) * square / norm_derivative : 0;
    const double change = newton_step > -t ? newton_step : -t;
    t += change;
    FOR_SMALL (a, size) {
      w[a] = t * (y[a] - change * derivative[a]);
    }
    if (fabs(change) <= 0.2 * t)
      return;
  }
}

// For a large block, whose factorisation is expensive: lowers the same objective from `w`, for
// lambda > 0. Its only fixed point is the minimum.
void minimise_block_by_cg(size_t size, const double *hessian, const double *v, double lambda,
                          double *w, double *scratch);

#endif

#include "solve/block.h"

#include "base/vector.h"

#include <string.h>

// Conjugate gradients stop at this many steps, or at this fraction of their first residual.
enum { MAX_CG_STEPS = 12 };
static const double CG_TOLERANCE = 0.05;

static void multiply_hessian(size_t size, const double *hessian, const double *x, double *product) {
  for (size_t a = 0; a < size; a++)
    product[a] = compute_dot(size, hessian + a * size, x);
}

// Moves `w`, and its product with H, to the best multiple of it. Returns the new norm.
static double optimise_scale(size_t size, const double *v, double lambda, double *w,
                             double *hessian_w) {
  const double norm = sqrt(compute_dot(size, w, w)), curvature = compute_dot(size, w, hessian_w);
  const double linear_term = compute_dot(size, v, w) - lambda * norm;
  const double factor = linear_term > 0 && curvature > 0 ? linear_term / curvature : 0;
  for (size_t a = 0; a < size; a++) {
    w[a] *= factor;
    hessian_w[a] *= factor;
  }
  return factor * norm;
}

// Conjugate gradients, with the norm majorised by a ridge at `w`.
void minimise_block_by_cg(size_t size, const double *hessian, const double *v, double lambda,
                          double *w, double *scratch) {
  double *hessian_w = scratch, *residual = hessian_w + size, *direction = residual + size,
         *product = direction + size;
  multiply_hessian(size, hessian, w, hessian_w);
  double norm = optimise_scale(size, v, lambda, w, hessian_w);
  if (norm == 0) {
    memcpy(w, v, size * sizeof(double));
    multiply_hessian(size, hessian, w, hessian_w);
    norm = optimise_scale(size, v, lambda, w, hessian_w);
  }
  if (norm == 0)
    return;
  const double ridge = lambda / norm;
  for (size_t a = 0; a < size; a++)
    direction[a] = residual[a] = v[a] - hessian_w[a] - ridge * w[a];
  double square = compute_dot(size, residual, residual);
  const double threshold = CG_TOLERANCE * CG_TOLERANCE * square;
  for (int step = 0; step < MAX_CG_STEPS && square > threshold; step++) {
    multiply_hessian(size, hessian, direction, product);
    const double previous_square = square,
                 length = square / (compute_dot(size, direction, product) +
                                    ridge * compute_dot(size, direction, direction));
    VECTOR->add_scaled(size, length, direction, w);
    VECTOR->add_scaled(size, length, product, hessian_w);
    VECTOR->add_scaled(size, -length, product, residual);
    VECTOR->add_scaled(size, -length * ridge, direction, residual);
    square = compute_dot(size, residual, residual);
    for (size_t a = 0; a < size; a++)
      direction[a] = residual[a] + square / previous_square * direction[a];
  }
  optimise_scale(size, v, lambda, w, hessian_w);
}

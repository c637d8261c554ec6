#include "base/cholesky.h"
#include "base/newton.h"
#include "base/vector.h"
#include "predict/kernels.h"
#include "predict/predict.h"

#include <math.h>
#include <string.h>

enum { MAX_STEPS = 50 };
// A normal prior, of standard deviation 3, for the intercept of a class with no held-out sample.
static const double SHIFT_PRECISION = 0.1;
// The deviance is within about the Newton decrement of its minimum.
static const double MIN_DECREMENT = 1e-6;

// Columns are padded, and `mask` marks their rows. The parameters are t, then the shifts.
typedef struct {
  size_t padded, classes;
  const double *base, *mask;
  double *direction, *probability, *observed;
  double *workspace; // two columns, then the gradient and the Hessian
} Calibration;

static double evaluate_objective(void *context, const double *coef) {
  const Calibration *fit = context;
  if (!(coef[0] > 0))
    return INFINITY;
  const size_t length = fit->padded * fit->classes;
  double total = coef[0] - log(coef[0]) - VECTOR->dot(1 + fit->classes, coef, fit->observed);
  memcpy(fit->probability, fit->base, length * sizeof(double));
  VECTOR->add_scaled(length, coef[0], fit->direction, fit->probability);
  for (size_t k = 0; k < fit->classes; k++) {
    VECTOR->add_scaled(fit->padded, coef[1 + k], fit->mask, fit->probability + k * fit->padded);
    total += SHIFT_PRECISION * coef[1 + k] * coef[1 + k] / 2;
  }
  return total + SIMD_PICK(predictor_kernels)
                     ->apply_softmax(fit->padded, fit->classes, fit->mask, fit->probability);
}

static double compute_step(void *context, const double *coef, double *step) {
  const Calibration *fit = context;
  const size_t padded = fit->padded, size = 1 + fit->classes;
  double *mean = fit->workspace, *weighted = mean + padded;
  double *gradient = weighted + padded, *hessian = gradient + size;
  memset(mean, 0, padded * sizeof(double));
  hessian[0] = 1 / (coef[0] * coef[0]);
  for (size_t k = 0; k < fit->classes; k++) {
    VECTOR->multiply(padded, fit->probability + k * padded, fit->direction + k * padded, weighted);
    VECTOR->add_scaled(padded, 1, weighted, mean);
    hessian[0] += VECTOR->dot(padded, weighted, fit->direction + k * padded);
    hessian[1 + k] = VECTOR->dot(padded, weighted, fit->mask);
  }
  hessian[0] -= VECTOR->dot(padded, mean, mean);
  gradient[0] = 1 - 1 / coef[0] + VECTOR->dot(padded, mean, fit->mask) - fit->observed[0];
  for (size_t k = 0; k < fit->classes; k++) {
    const double *probability = fit->probability + k * padded;
    const double expected = VECTOR->dot(padded, probability, fit->mask);
    gradient[1 + k] = SHIFT_PRECISION * coef[1 + k] + expected - fit->observed[1 + k];
    hessian[1 + k] -= VECTOR->dot(padded, probability, mean);
    for (size_t l = k; l < fit->classes; l++)
      hessian[(1 + k) * size + 1 + l] =
          (l == k ? SHIFT_PRECISION + expected : 0) -
          VECTOR->dot(padded, probability, fit->probability + l * padded);
  }
  return factor_cholesky(size, hessian) ? solve_newton_step(size, hessian, gradient, step) : NAN;
}

void fit_calibration(Task *task, const Classes *data, const double *base, const double *logits,
                     double *coef) {
  const size_t padded = pad_simd_length(data->n), classes = data->n_classes - 1, size = 1 + classes;
  double *mask = TASK_NEW(task, double, padded);
  Calibration fit = {padded,
                     classes,
                     copy_with_padding(task, base, data->n, classes),
                     mask,
                     copy_with_padding(task, logits, data->n, classes),
                     TASK_NEW(task, double, padded *classes),
                     TASK_NEW(task, double, size),
                     TASK_NEW(task, double, 2 * padded + size * (size + 1))};
  VECTOR->add_scaled(padded * classes, -1, fit.base, fit.direction);
  for (size_t i = 0; i < data->n; i++) {
    mask[i] = 1;
    if (data->label[i] > 0) {
      fit.observed[0] += fit.direction[(size_t)(data->label[i] - 1) * padded + i];
      fit.observed[data->label[i]]++;
    }
  }
  // The initial logits have a mean square of at most 1, so no probability is near 0 or 1.
  const double square = VECTOR->dot(padded * classes, fit.direction, fit.direction);
  memset(coef, 0, size * sizeof(double));
  coef[0] = 1 / sqrt(fmax(square / (double)(data->n * classes), 1));
  const NewtonProblem problem = {size, MAX_STEPS,          MIN_DECREMENT,
                                 &fit, evaluate_objective, compute_step};
  minimise_by_newton(task, &problem, coef, TASK_NEW(task, double, 2 * size));
}

#include "base/blas.h"
#include "base/cholesky.h"
#include "base/newton.h"
#include "base/vector.h"
#include "predict/kernels.h"
#include "predict/predict.h"

#include <math.h>
#include <string.h>

enum { MAX_STEPS = 100, SEGMENT_LENGTH = 256 };
// The precision of a normal prior on each standardised coefficient. It keeps them finite under
// separation.
static const double COEF_PRECISION = 0.1;
// The intercept of a class that a fold lacks needs a prior too.
static const double INTERCEPT_PRECISION = 1e-6;
// The deviance is within about the Newton decrement of its minimum.
static const double MIN_DECREMENT = 1e-6;
// Within one unit of deviance of the minimum the Hessian hardly changes, and serves this many
// steps.
enum { STEPS_PER_HESSIAN = 3 };

typedef struct {
  const PredictorKernels *kernels;
  size_t padded, features, classes; // classes other than the first
  double *x, *observed, *precision, *probability;
  // For a segment of samples: the products of each two features, and the weight of each two
  // classes.
  double *squares, *weights;
  double *sums;               // of each square with each weight
  double *gradient, *hessian; // the Hessian as its Cholesky factor
  size_t step_count;
  double decrement; // of the last step
} Multinomial;

static double evaluate_objective(void *context, const double *coef) {
  const Multinomial *fit = context;
  double total = 0;
  memset(fit->probability, 0, fit->padded * fit->classes * sizeof(double));
  for (size_t k = 0; k < fit->classes * fit->features; k++) {
    const size_t a = k % fit->features;
    VECTOR->add_scaled(fit->padded, coef[k], fit->x + a * fit->padded,
                       fit->probability + k / fit->features * fit->padded);
    total += coef[k] * (0.5 * fit->precision[a] * coef[k] - fit->observed[k]);
  }
  return total + fit->kernels->apply_softmax(fit->padded, fit->classes, fit->x, fit->probability);
}

// The products of each two of `count` columns, the lower triangle by rows, over `length` samples.
static void multiply_pairs(const Multinomial *fit, const double *columns, size_t count,
                           size_t length, double *out) {
  for (size_t a = 0; a < count; a++)
    for (size_t b = 0; b <= a; b++, out += length)
      VECTOR->multiply(length, columns + a * fit->padded, columns + b * fit->padded, out);
}

// Fills the lower triangle.
static void fill_hessian(const Multinomial *fit, double *hessian) {
  const size_t features = fit->features, size = fit->classes * features;
  for (size_t first = 0; first < fit->padded; first += SEGMENT_LENGTH) {
    const size_t length = min_size(fit->padded - first, SEGMENT_LENGTH);
    multiply_pairs(fit, fit->x + first, features, length, fit->squares);
    multiply_pairs(fit, fit->probability + first, fit->classes, length, fit->weights);
    for (size_t k = 0; k < fit->classes; k++)
      VECTOR->add_scaled(length, -1, fit->probability + k * fit->padded + first,
                         fit->weights + (get_packed_size(k) + k) * length);
    gemm("TN", get_packed_size(features), get_packed_size(fit->classes), length, -1, fit->squares,
         length, fit->weights, length, first > 0, fit->sums);
  }
  const double *sum = fit->sums;
  for (size_t k = 0; k < fit->classes; k++)
    for (size_t l = 0; l <= k; l++) {
      double *block = hessian + l * features * size + k * features;
      for (size_t a = 0; a < features; a++) {
        for (size_t b = 0; b <= a; b++)
          block[b * size + a] = block[a * size + b] = *sum++;
        block[a * size + a] += k == l ? fit->precision[a] : 0;
      }
    }
}

static double compute_step(void *context, const double *coef, double *step) {
  Multinomial *fit = context;
  const size_t size = fit->classes * fit->features;
  for (size_t k = 0; k < size; k++) {
    const size_t a = k % fit->features;
    fit->gradient[k] = fit->precision[a] * coef[k] - fit->observed[k] +
                       VECTOR->dot(fit->padded, fit->x + a * fit->padded,
                                   fit->probability + k / fit->features * fit->padded);
  }
  if (fit->step_count++ % STEPS_PER_HESSIAN == 0 || fit->decrement > 1) {
    fill_hessian(fit, fit->hessian);
    if (!factor_cholesky(size, fit->hessian))
      return NAN;
  }
  fit->decrement = solve_newton_step(size, fit->hessian, fit->gradient, step);
  return fit->decrement;
}

void fit_multinomial(Task *task, const Classes *data, double *coef) {
  const size_t padded = pad_simd_length(data->n), features = data->n_features,
               classes = data->n_classes - 1;
  const size_t size = features * classes;
  Multinomial fit = {
      SIMD_PICK(predictor_kernels),
      padded,
      features,
      classes,
      .x = copy_with_padding(task, data->features, data->n, features),
      .observed = TASK_NEW(task, double, size + features),
      .probability = TASK_NEW(task, double, classes *padded),
      .gradient = TASK_NEW(task, double, size),
      .hessian = TASK_NEW(task, double, size *size),
      .squares = TASK_NEW(task, double, SEGMENT_LENGTH *get_packed_size(features)),
      .weights = TASK_NEW(task, double, SEGMENT_LENGTH *get_packed_size(classes)),
      .sums = TASK_NEW(task, double, get_packed_size(features) * get_packed_size(classes))};
  fit.precision = fit.observed + size;

  for (size_t a = 0; a < features; a++) {
    const double *x = fit.x + a * padded;
    const double square = VECTOR->dot(padded, x, x) / (double)data->n;
    fit.precision[a] = a == 0 ? INTERCEPT_PRECISION : square > 0 ? COEF_PRECISION * square : 1;
    for (size_t i = 0; i < data->n; i++)
      if (data->label[i] > 0)
        fit.observed[(size_t)(data->label[i] - 1) * features + a] += x[i];
  }
  memset(coef, 0, size * sizeof(double));
  const NewtonProblem problem = {size, MAX_STEPS,          MIN_DECREMENT,
                                 &fit, evaluate_objective, compute_step};
  double *workspace = TASK_NEW(task, double, 2 * size);
  // The last step needs no line search.
  if (minimise_by_newton(task, &problem, coef, workspace))
    VECTOR->add_scaled(size, 1, workspace, coef);
}

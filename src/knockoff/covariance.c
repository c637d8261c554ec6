// Block coordinate ascent (Friedman, Hastie and Tibshirani 2008): each column is a lasso.
#include "knockoff/covariance.h"

#include "base/simd.h"
#include "base/vector.h"

#include <math.h>

enum { MAX_SWEEPS = 500, MAX_LASSO_SWEEPS = 2000 };
// Among correlated columns, most violations vanish once the largest are admitted. So only those
// over half the largest are, less so many tolerances. This affects only the time.
enum { ADMITTED_TOLERANCES = 10 };

typedef struct {
  Task *task;
  const CovarianceProblem *problem;
  const double *covariance;
  // The current column's, padded; `fitted` is `covariance` times the coefficients.
  double *target, *bound, *coefficients, *fitted;
  // The active coefficients' indices, values and gradients, their columns, and their Gram matrix.
  size_t count, gram_capacity;
  int *active;
  double *values, *gradient, *gram;
  const double **columns;
} ColumnLasso;

// y -= a x, inlined because a call of VECTOR->add_scaled() costs as much as a short row.
SIMD_INLINE void subtract_scaled(size_t padded, double a, const double *x, double *y) {
  for (size_t k = 0; k < padded; k += 2 * (size_t)DOUBLE_LANES)
    FOR_EACH (v, 2) {
      vstore(y + k + v * DOUBLE_LANES,
             vload(y + k + v * DOUBLE_LANES) - a * vload(x + k + v * DOUBLE_LANES));
    }
}

SIMD_FN void gather_active_set(ColumnLasso *lasso) {
  const size_t count = lasso->count, padded = pad_simd_length(count);
  const int *active = lasso->active;
  if (count * padded > lasso->gram_capacity) {
    lasso->gram_capacity = 2 * count * padded;
    lasso->gram = task_resize(lasso->task, lasso->gram, lasso->gram_capacity, sizeof(double));
  }
  double *gram = lasso->gram;
  for (size_t a = 0; a < count; a++) {
    const double *column = lasso->covariance + (size_t)active[a] * lasso->problem->size;
    lasso->columns[a] = column;
    lasso->values[a] = lasso->coefficients[active[a]];
    lasso->gradient[a] = lasso->target[active[a]];
    for (size_t b = 0; b <= a; b++)
      gram[a * padded + b] = gram[b * padded + a] = column[active[b]];
  }
  for (size_t a = 0; a < count; a++)
    subtract_scaled(padded, lasso->values[a], gram + a * padded, lasso->gradient);
}

SIMD_FN void run_coordinate_descent(ColumnLasso *lasso) {
  const size_t count = lasso->count, padded = pad_simd_length(count);
  double *values = lasso->values, max_change = INFINITY;
  for (size_t sweep = 0; max_change > lasso->problem->tolerance / 4 && sweep < MAX_LASSO_SWEEPS;
       sweep++) {
    max_change = 0;
    for (size_t a = 0; a < count; a++) {
      const double *row = lasso->gram + a * padded, inverse = 1 / row[a];
      const double partial_gradient = lasso->gradient[a] + row[a] * values[a];
      const double excess = fabs(partial_gradient) - lasso->bound[lasso->active[a]];
      const double value = copysign(max_double(excess, 0) * inverse, partial_gradient);
      max_change = max_double(fabs(value - values[a]), max_change);
      subtract_scaled(padded, value - values[a], row, lasso->gradient);
      values[a] = value;
    }
  }
  for (size_t a = 0; a < count; a++)
    lasso->coefficients[lasso->active[a]] = values[a];
  memset(lasso->fitted, 0, lasso->problem->size * sizeof(double));
  VECTOR->add_double_columns(lasso->problem->size, count, lasso->columns, values, lasso->fitted);
}

// How far the gradients of a vector of coefficients exceed their bounds.
SIMD_INLINE vdouble compute_excess(const ColumnLasso *lasso, size_t k) {
  return vabs(vload(lasso->target + k) - vload(lasso->fitted + k)) - vload(lasso->bound + k);
}

// Lists the non-zero coefficients, and the zero ones that most violate their optimality condition.
// Returns whether there is any of the latter.
SIMD_FN bool update_active_set(ColumnLasso *lasso) {
  vdouble maxima = {0};
  for (size_t k = 0; k < lasso->problem->size; k += DOUBLE_LANES)
    maxima = vmax(compute_excess(lasso, k), maxima);
  const double tolerance = lasso->problem->tolerance;
  double threshold = tolerance;
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    threshold = max_double(maxima[lane] / 2 - ADMITTED_TOLERANCES * tolerance, threshold);
  vbits violations = {0};
  size_t count = 0;
  for (size_t k = 0; k < lasso->problem->size; k += DOUBLE_LANES) {
    const vbits is_violated = vless(vset(threshold), compute_excess(lasso, k));
    const vbits is_active = vless(vset(0), vabs(vload(lasso->coefficients + k)));
    const vbits is_retained = is_violated | is_active;
    violations |= is_violated & ~is_active;
    FOR_EACH (lane, DOUBLE_LANES) {
      lasso->active[count] = (int)(k + lane);
      count -= is_retained[lane];
    }
  }
  lasso->count = count;
  return vany(violations);
}

SIMD_FN void set_exact_bounds(ColumnLasso *lasso, size_t column, double bound) {
  const CovarianceProblem *problem = lasso->problem;
  for (int k = problem->start[column]; k < problem->start[column + 1]; k++)
    lasso->bound[problem->rows[k]] = bound;
}

// The previous sweep's active set is solved first, since it seldom changes.
SIMD_FN void solve_column(ColumnLasso *lasso, size_t column, SparseRegression *regression) {
  const size_t size = lasso->problem->size;
  memcpy(lasso->target, lasso->problem->target + column * size, size * sizeof(double));
  set_exact_bounds(lasso, column, 0);
  lasso->bound[column] = INFINITY;
  lasso->count = regression->count;
  for (size_t a = 0; a < regression->count; a++) {
    lasso->active[a] = regression->index[a];
    lasso->coefficients[regression->index[a]] = regression->value[a];
  }
  size_t iteration = 0;
  do {
    gather_active_set(lasso);
    run_coordinate_descent(lasso);
  } while (update_active_set(lasso) && ++iteration < MAX_SWEEPS);
  if (lasso->count > regression->capacity) {
    regression->capacity = 2 * lasso->count;
    regression->index = task_resize(lasso->task, regression->index, 2 * lasso->count, sizeof(int));
    regression->value =
        task_resize(lasso->task, regression->value, 2 * lasso->count, sizeof(double));
  }
  regression->count = lasso->count;
  for (size_t a = 0; a < lasso->count; a++) {
    regression->index[a] = lasso->active[a];
    regression->value[a] = lasso->coefficients[lasso->active[a]];
    lasso->coefficients[lasso->active[a]] = 0;
  }
  set_exact_bounds(lasso, column, lasso->problem->bound);
  lasso->bound[column] = lasso->problem->bound;
}

SIMD_FN const SparseRegression *maximise_determinant(Task *task, const CovarianceProblem *problem,
                                                     double *covariance) {
  const size_t size = problem->size, padded = pad_simd_length(size + 1);
  SparseRegression *regressions = TASK_NEW(task, SparseRegression, size);
  ColumnLasso lasso = {.task = task,
                       .problem = problem,
                       .covariance = covariance,
                       .target = TASK_NEW(task, double, padded),
                       .bound = TASK_NEW(task, double, padded),
                       .coefficients = TASK_NEW(task, double, padded),
                       .fitted = TASK_NEW(task, double, padded),
                       .active = TASK_NEW(task, int, padded),
                       .values = TASK_NEW(task, double, padded),
                       .gradient = TASK_NEW(task, double, padded),
                       .gram = TASK_NEW(task, double, 0),
                       .columns = TASK_NEW(task, const double *, size)};
  for (size_t k = 0; k < size; k++)
    lasso.bound[k] = problem->bound;
  bool has_changed = true;
  for (size_t sweep = 0; has_changed && sweep < MAX_SWEEPS; sweep++) {
    has_changed = false;
    for (size_t j = 0; j < size; j++) {
      task_checkpoint(task);
      solve_column(&lasso, j, regressions + j);
      lasso.fitted[j] = covariance[j * size + j];
      for (size_t k = 0; k < size; k++) {
        has_changed |= fabs(lasso.fitted[k] - covariance[j * size + k]) > 10 * problem->tolerance;
        covariance[j * size + k] = covariance[k * size + j] = lasso.fitted[k];
      }
    }
  }
  return regressions;
}

const CovarianceKernels SIMD_NAME(covariance_kernels) = {maximise_determinant};

#include "base/newton.h"

#include "base/cholesky.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { MAX_HALVINGS = 50 };
// Armijo's condition: a step achieves this fraction of the decrease that the gradient predicts.
static const double ARMIJO_FRACTION = 1e-4;
// Near the minimum, the decrease is below the objective's relative rounding error.
static const double ROUNDING_ERROR = 1e-13;

// Updates `coef` and its objective `value`. If no step length is accepted, both are unchanged.
static bool search_step_length(const NewtonProblem *problem, const double *step, double decrement,
                               double *start, double *coef, double *value) {
  const double bound = *value + ROUNDING_ERROR * fmax(fabs(*value), 1);
  memcpy(start, coef, problem->size * sizeof(double));
  double length = 1;
  for (size_t halving = 0; halving < MAX_HALVINGS; halving++, length /= 2) {
    for (size_t k = 0; k < problem->size; k++)
      coef[k] = start[k] + length * step[k];
    const double trial = problem->evaluate(problem->context, coef);
    if (trial <= bound - ARMIJO_FRACTION * length * decrement) {
      *value = trial;
      return true;
    }
  }
  memcpy(coef, start, problem->size * sizeof(double));
  problem->evaluate(problem->context, coef);
  return false;
}

bool minimise_by_newton(Task *task, const NewtonProblem *problem, double *coef, double *workspace) {
  double *step = workspace, *start = workspace + problem->size;
  double value = problem->evaluate(problem->context, coef);
  for (size_t iteration = 0; iteration < problem->max_iterations; iteration++) {
    if (task != NULL)
      task_checkpoint(task);
    const double decrement = problem->compute_step(problem->context, coef, step);
    if (decrement <= problem->tolerance)
      return true;
    if (isnan(decrement) || !search_step_length(problem, step, decrement, start, coef, &value))
      return false;
  }
  return false;
}

double solve_newton_step(size_t size, const double *factor, const double *gradient, double *step) {
  for (size_t k = 0; k < size; k++)
    step[k] = -gradient[k];
  solve_cholesky(size, factor, step);
  return -VECTOR->dot(size, step, gradient);
}

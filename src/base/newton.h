// Newton's method with step halving. The caller computes each step, so it may reuse a Cholesky
// factor or take a proximal step.
#ifndef ZIPGM_BASE_NEWTON_H
#define ZIPGM_BASE_NEWTON_H

#include "base/task.h"

typedef struct {
  size_t size, max_iterations;
  double tolerance; // on the Newton decrement
  void *context;    // the first argument of both callbacks
  // Returns the objective at `coef`, or INFINITY outside its domain.
  double (*evaluate)(void *context, const double *coef);
  // Called at the `coef` that was evaluated last. Writes the step -H^-1 g and returns the Newton
  // decrement g' H^-1 g. Returns NAN if there is no step, as when H is not positive definite.
  double (*compute_step)(void *context, const double *coef, double *step);
} NewtonProblem;

// Minimises from `coef`, in place, and returns whether the decrement reached the tolerance. The
// last call of evaluate() is at the returned `coef`. `workspace` has 2 * size entries, and its
// first half returns the last step computed. `task` is polled for cancellation unless it is NULL.
bool minimise_by_newton(Task *task, const NewtonProblem *problem, double *coef, double *workspace);

// Sets `step` to -H^-1 g from a result of factor_cholesky(), and returns the Newton decrement.
double solve_newton_step(size_t size, const double *factor, const double *gradient, double *step);

#endif

// Proximal Newton steps on a working set, each computed by coordinate descent.
#include "kliep/kliep.h"

#include "base/newton.h"
#include "base/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Keeps a Newton step finite along a direction in which the weighted controls do not vary.
static const double DAMPING = 1e-8;
// The forcing term of inexact Newton: a step's subproblem is solved to this fraction of the KKT
// violation.
static const double FORCING_TERM = 0.02;
enum { MAX_ITERATIONS = 60, MAX_SWEEPS = 300 };

typedef struct {
  Task *task;
  const KliepData *data;
  double lambda, objective;
  double *gradient;
  double *weights; // the softmax of b'z over the controls
  size_t *working_set, n_working;
  double *curvature, *target; // in the order of the working set
  double *root_weights, *column_buffer;
  // The working columns, centred and times the root of the weights, and their product with the
  // step. They only determine the search direction, so single precision suffices.
  float *scaled_columns, *scaled_step;
  size_t capacity;
} KliepSolver;

static const double *get_column(const KliepSolver *solver, size_t k) {
  return solver->data->controls + k * solver->data->n_controls;
}

// Replaces the scores by their softmax, and returns log(mean(exp(scores))).
static double apply_softmax(size_t n, double *scores) {
  double maximum = scores[0], total = 0;
  for (size_t i = 1; i < n; i++)
    maximum = fmax(maximum, scores[i]);
  for (size_t i = 0; i < n; i++)
    total += scores[i] = exp(scores[i] - maximum);
  for (size_t i = 0; i < n; i++)
    scores[i] /= total;
  return maximum + log(total / (double)n);
}

static double evaluate_objective(void *context, const double *coef) {
  KliepSolver *solver = context;
  const size_t n = solver->data->n_controls;
  double l1_norm = 0;
  memset(solver->weights, 0, n * sizeof(double));
  for (size_t k = 0; k < solver->data->n_statistics; k++)
    if (coef[k] != 0) {
      VECTOR->add_scaled(n, coef[k], get_column(solver, k), solver->weights);
      l1_norm += fabs(coef[k]);
    }
  return solver->objective = apply_softmax(n, solver->weights) + solver->lambda * l1_norm;
}

// Updates the gradient and the working set, and returns the largest KKT violation.
static double update_working_set(KliepSolver *solver, const double *coef) {
  const size_t n = solver->data->n_controls;
  double max_violation = 0;
  solver->n_working = 0;
  for (size_t k = 0; k < solver->data->n_statistics; k++) {
    const double gradient = solver->gradient[k] =
        VECTOR->dot(n, solver->weights, get_column(solver, k));
    const double violation = coef[k] == 0 ? fabs(gradient) - solver->lambda
                                          : fabs(gradient + copysign(solver->lambda, coef[k]));
    max_violation = fmax(max_violation, violation);
    if (coef[k] != 0 || violation > 0)
      solver->working_set[solver->n_working++] = k;
  }
  return max_violation;
}

// The Hessian is the weighted covariance of z, whose weighted mean is the gradient.
static void scale_columns(KliepSolver *solver) {
  const size_t n = solver->data->n_controls, padded = pad_simd_length(n);
  if (solver->n_working > solver->capacity) {
    solver->capacity = solver->n_working + solver->n_working / 4;
    task_free(solver->task, solver->scaled_columns);
    solver->scaled_columns = TASK_NEW(solver->task, float, solver->capacity *padded);
  }
  double *scaled = solver->column_buffer;
  for (size_t i = 0; i < n; i++)
    solver->root_weights[i] = sqrt(solver->weights[i]);
  for (size_t a = 0; a < solver->n_working; a++) {
    const size_t k = solver->working_set[a];
    const double *z = get_column(solver, k), mean = solver->gradient[k];
    for (size_t i = 0; i < n; i++)
      scaled[i] = solver->root_weights[i] * (z[i] - mean);
    VECTOR->convert_to_floats(padded, 1, scaled, solver->scaled_columns + a * padded);
    solver->curvature[a] = VECTOR->dot(padded, scaled, scaled) + DAMPING;
  }
}

// Returns the largest change of a coordinate, in units of the gradient.
static double sweep_coordinates(KliepSolver *solver, const double *coef) {
  const size_t padded = pad_simd_length(solver->data->n_controls);
  double max_change = 0;
  for (size_t a = 0; a < solver->n_working; a++) {
    const size_t k = solver->working_set[a];
    const float *scaled = solver->scaled_columns + a * padded;
    const double gradient = solver->gradient[k] +
                            VECTOR->dot_single(padded, scaled, solver->scaled_step) +
                            DAMPING * (solver->target[a] - coef[k]);
    const double linear = solver->curvature[a] * solver->target[a] - gradient;
    const double minimiser =
        copysign(fmax(fabs(linear) - solver->lambda, 0), linear) / solver->curvature[a];
    const double change = minimiser - solver->target[a];
    if (change == 0)
      continue;
    solver->target[a] = minimiser;
    max_change = fmax(max_change, fabs(change) * solver->curvature[a]);
    VECTOR->add_rows(1, (float[]){(float)change}, scaled, padded, solver->scaled_step);
  }
  return max_change;
}

static void minimise_quadratic(KliepSolver *solver, const double *coef, double tolerance) {
  scale_columns(solver);
  for (size_t a = 0; a < solver->n_working; a++)
    solver->target[a] = coef[solver->working_set[a]];
  memset(solver->scaled_step, 0, pad_simd_length(solver->data->n_controls) * sizeof(float));
  for (size_t sweep = 0; sweep < MAX_SWEEPS && sweep_coordinates(solver, coef) > tolerance; sweep++)
    task_checkpoint(solver->task);
}

// The decrement is 0 exactly when the KKT conditions hold to the tolerance.
static double compute_proximal_step(void *context, const double *coef, double *step) {
  KliepSolver *solver = context;
  const KliepData *data = solver->data;
  // By duality a finite minimum is minus the divergence of some weights on the controls from equal
  // weights, which is at most log n. A lower objective proves that there is no minimum.
  if (solver->objective < -log((double)data->n_controls))
    return NAN;
  const double violation = update_working_set(solver, coef);
  if (violation <= data->tolerance)
    return 0;
  minimise_quadratic(solver, coef, fmax(FORCING_TERM * violation, data->tolerance / 2));
  memset(step, 0, data->n_statistics * sizeof(double));
  double decrement = 0;
  for (size_t a = 0; a < solver->n_working; a++) {
    const size_t k = solver->working_set[a];
    step[k] = solver->target[a] - coef[k];
    decrement -=
        solver->gradient[k] * step[k] + solver->lambda * (fabs(solver->target[a]) - fabs(coef[k]));
  }
  return fmax(decrement, DBL_MIN);
}

size_t solve_kliep_path(Task *task, const KliepData *data, const double *lambda, size_t n_lambda,
                        double *path_coef) {
  const size_t n = data->n_controls, q = data->n_statistics;
  KliepSolver solver = {.task = task,
                        .data = data,
                        .gradient = TASK_NEW(task, double, q),
                        .weights = TASK_NEW(task, double, n),
                        .working_set = TASK_NEW(task, size_t, q),
                        .curvature = TASK_NEW(task, double, q),
                        .target = TASK_NEW(task, double, q),
                        .root_weights = TASK_NEW(task, double, n),
                        .column_buffer = TASK_NEW(task, double, pad_simd_length(n)),
                        .scaled_step = TASK_NEW(task, float, pad_simd_length(n))};
  const NewtonProblem problem = {.size = q,
                                 .max_iterations = MAX_ITERATIONS,
                                 .tolerance = 0,
                                 .context = &solver,
                                 .evaluate = evaluate_objective,
                                 .compute_step = compute_proximal_step};
  double *coef = TASK_NEW(task, double, q), *workspace = TASK_NEW(task, double, 2 * q);
  for (size_t point = 0; point < n_lambda; point++) {
    solver.lambda = lambda[point];
    if (!minimise_by_newton(task, &problem, coef, workspace))
      return point;
    memcpy(path_coef + point * q, coef, q * sizeof(double));
    task_advance(task, 1);
  }
  return n_lambda;
}

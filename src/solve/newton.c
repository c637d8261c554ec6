// Proximal Newton steps, with Hessians reused for as long as they predict the gradient.
#include "base/cholesky.h"
#include "base/small.h"
#include "base/vector.h"
#include "solve/descent.h"
#include "solve/loss.h"
#include "solve/penalty.h"
#include "solve/solver.h"

#include <math.h>
#include <string.h>

// The forcing term of inexact Newton: a step's subproblem is solved to this fraction of the
// residual.
static const double FORCING = 0.02;
// No subproblem, and no taxon's unpenalised gradient, is reduced below this fraction of the
// tolerance.
static const double INNER_TOLERANCE = 0.5;
// A Hessian is recomputed when it mispredicts the gradient by this fraction of the residual. The
// bound is looser under the constraint, whose curvature is not in a node's gradient.
static const double HESSIAN_DRIFT = 0.04, CONSTRAINED_DRIFT = 0.2;
// A step stalls if it removes under this fraction of the residual, or is shorter than this length.
static const double MIN_PROGRESS = 0.2, MIN_STEP_LENGTH = 0.1;
// An overshoot adds at most this multiple of a taxon's curvature to its damping, which is
// multiplied by DAMPING_DECAY when the relative error of the quadratic model is under that.
static const double MAX_DAMPING = 3, DAMPING_DECAY = 0.25;
// A change of one taxon's loss under this may be rounding, in each precision.
static const double SINGLE_ROUNDING = 1e-5, DOUBLE_ROUNDING = 1e-12;

static void *create_state(Model *model, double seed) {
  (void)seed;
  Hessians *hessians = new_hessians(model);
  hessians->skip_fraction = INNER_TOLERANCE;
  return hessians;
}

// Starts each `change` at the effect of the unpenalised coefficients' Newton step, and leaves
// L^-1 times their gradient in `step`.
static void reduce_gradient(const Model *model, const Hessians *hessians, double min_gradient,
                            double *step) {
  const size_t size = count_unpenalised(model->problem);
  memcpy(step, model->gradient, model->first_effect * sizeof(double));
  for (size_t taxon = 0; taxon < model->problem->p; taxon++, step += size) {
    Hessian *hessian = &hessians->by_taxon[taxon];
    // A taxon whose gradient is under the bound is not updated, nor evaluated again.
    const double bound = min_gradient * model->problem->score_sd[taxon];
    memset(hessian->change, 0, hessian->stride * sizeof(float));
    const bool is_converged = compute_dot(size, step, step) <= bound * bound;
    if (is_converged)
      memset(step, 0, size * sizeof(double));
    memcpy(hessian->unpenalised_gradient, step, size * sizeof(double));
    if (!is_converged) {
      solve_packed_lower(size, hessian->factor, step);
      float *multipliers = hessians->scratch;
      for (size_t a = 0; a < size; a++)
        multipliers[a] = (float)-step[a];
      VECTOR->add_rows(size, multipliers, hessian->coupling, hessian->stride, hessian->change);
    }
    hessian->loss = model->nodes[taxon].loss;
    memcpy(hessian->previous_gradient, model->nodes[taxon].gradient,
           count_local_coefs(model, taxon) * sizeof(double));
  }
}

// Moves the unpenalised coefficients to their minimum, given the blocks' entries of `step`.
static void complete_step(Model *model, const Hessians *hessians, double *step) {
  const size_t size = count_unpenalised(model->problem);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    const Hessian *hessian = &hessians->by_taxon[taxon];
    double *local = model->local;
    gather_local_coefficients(model, taxon, step, local);
    for (size_t k = 0; k < hessian->size; k++)
      if (local[size + k] != 0)
        for (size_t a = 0; a < size; a++)
          local[a] += hessian->coupling[a * hessian->stride + k] * local[size + k];
    solve_packed_upper(size, hessian->factor, local);
    for (size_t a = 0; a < size; a++)
      model->coef[taxon * size + a] -= local[a];
  }
}

// The change of a taxon's gradient that its Hessian predicts for the full step.
static double get_predicted_change(const Hessian *hessian, size_t unpenalised, size_t index) {
  return index < unpenalised ? -hessian->unpenalised_gradient[index]
                             : hessian->change[index - unpenalised];
}

// A rare taxon's loss is far from quadratic, and one that overshoots would shorten every taxon's
// step. So each has a separate damping (Levenberg-Marquardt), set by the error of its last
// quadratic model. Returns whether it overshot.
static bool adjust_damping(const Model *model, Hessian *hessian, size_t taxon, const double *step,
                           double full_loss, double rounding_error) {
  const size_t length = count_local_coefs(model, taxon);
  double *local = model->local, *unit = local + length;
  gather_local_coefficients(model, taxon, step, local);
  gather_local_coefficients(model, taxon, model->unit, unit);
  double linear = 0, quadratic = 0, square = 0;
  for (size_t k = 0; k < length; k++) {
    linear += local[k] * hessian->previous_gradient[k];
    quadratic +=
        0.5 * local[k] * get_predicted_change(hessian, count_unpenalised(model->problem), k);
    square += 0.5 * local[k] * local[k] * unit[k] * unit[k] *
              get_null_curvature(model->problem, taxon, k);
  }
  const double excess = full_loss - hessian->loss - linear - quadratic;
  const bool has_overshot = excess > fmax(quadratic, rounding_error) && square > 0;
  if (has_overshot && hessian->is_fresh) {
    hessian->damping += fmin(excess, MAX_DAMPING * fabs(quadratic)) / square;
    hessian->is_stale = true;
  } else if (excess < DAMPING_DECAY * quadratic) {
    hessian->damping *= DAMPING_DECAY;
  }
  return has_overshot;
}

static bool is_mispredicted(const Model *model, const Hessian *hessian, size_t taxon,
                            double step_length, double bound) {
  const size_t unpenalised = count_unpenalised(model->problem);
  const double *gradient = model->nodes[taxon].gradient;
  double *unit = model->local;
  gather_local_coefficients(model, taxon, model->unit, unit);
  for (size_t k = 0; k < unpenalised + hessian->size; k++) {
    const double predicted =
        hessian->previous_gradient[k] + step_length * get_predicted_change(hessian, unpenalised, k);
    if (fabs(gradient[k] - predicted) > bound * unit[k])
      return true;
  }
  return false;
}

// Marks the Hessians that mispredicted the gradient as stale, and updates their damping.
static void update_hessian_status(const Model *model, Hessians *hessians, const double *step,
                                  const double *full_losses, double step_length,
                                  Accuracy accuracy) {
  const double drift = model->definite != NULL ? CONSTRAINED_DRIFT : HESSIAN_DRIFT;
  const double bound = step_length * fmax(accuracy.tolerance, drift * accuracy.residual);
  const double rounding_error = model->is_single ? SINGLE_ROUNDING : DOUBLE_ROUNDING;
  bool has_overshot = false;
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    Hessian *hessian = &hessians->by_taxon[taxon];
    if (!model->nodes[taxon].has_moved && step_length > 0)
      continue;
    hessian->is_stale =
        step_length == 0 || is_mispredicted(model, hessian, taxon, step_length,
                                            bound * model->problem->score_sd[taxon]);
    if (hessian->is_stale || hessian->damping > 0)
      has_overshot |=
          adjust_damping(model, hessian, taxon, step, full_losses[taxon], rounding_error);
    hessian->is_fresh = false;
  }
  // If no taxon overshot, a short step means that the skipped gradients changed its direction.
  if (step_length < MIN_STEP_LENGTH && !has_overshot)
    hessians->skip_fraction = step_length > 0 ? MIN_STEP_LENGTH * hessians->skip_fraction : 0;
}

// Errors in a Hessian's flat directions barely change the gradient, but they stall the residual.
static void invalidate_stalled_hessians(const Model *model, Hessians *hessians, Lambda lambda,
                                        Accuracy accuracy) {
  const double residual = accuracy.residual;
  const bool is_same_lambda =
      lambda.taxa == hessians->lambda.taxa && lambda.edges == hessians->lambda.edges;
  const bool is_stalled = is_same_lambda && model->n_edges == hessians->n_edges &&
                          residual > (1 - MIN_PROGRESS) * hessians->residual;
  if (is_stalled) {
    double *residuals = TASK_NEW(model->task, double, model->problem->p);
    compute_kkt_residual(model, lambda, accuracy.tolerance, residuals);
    for (size_t taxon = 0; taxon < model->problem->p; taxon++)
      hessians->by_taxon[taxon].is_stale |=
          residuals[taxon] > fmax(MIN_PROGRESS * residual, accuracy.tolerance);
    task_free(model->task, residuals);
  }
  if (!is_same_lambda)
    hessians->skip_fraction = INNER_TOLERANCE;
  hessians->lambda = lambda;
  hessians->n_edges = model->n_edges;
  hessians->residual = residual;
}

static bool take_step(Model *model, void *state, Lambda lambda, Accuracy accuracy) {
  Hessians *hessians = state;
  const size_t length = count_coefs(model);
  double *previous_coef = TASK_NEW(model->task, double, 2 * length + model->problem->p);
  double *change = previous_coef + length, *full_losses = change + length;
  memcpy(previous_coef, model->coef, length * sizeof(double));
  const double inner_tolerance =
      fmax(INNER_TOLERANCE * accuracy.tolerance, FORCING * accuracy.residual);
  invalidate_stalled_hessians(model, hessians, lambda, accuracy);
  double step_length = 0;
  // A step that fails leaves every Hessian stale, so the second attempt has fresh ones.
  for (int attempt = 0; attempt < 2 && step_length == 0; attempt++) {
    refresh_hessians(model, hessians);
    reduce_gradient(model, hessians, hessians->skip_fraction * accuracy.tolerance, change);
    run_coordinate_descent(model, hessians, lambda, inner_tolerance);
    for (size_t k = model->first_effect; k < length; k++)
      change[k] = model->coef[k] - previous_coef[k];
    complete_step(model, hessians, change);
    for (size_t k = 0; k < model->first_effect; k++)
      change[k] = model->coef[k] - previous_coef[k];
    step_length = run_line_search(model, lambda, previous_coef, full_losses);
    update_hessian_status(model, hessians, change, full_losses, step_length, accuracy);
  }
  task_free(model->task, previous_coef);
  return step_length > 0;
}

const Solver newton_solver = {"newton", 300, create_state, take_step};

#include "solve/point.h"

#include "solve/definite.h"
#include "solve/loss.h"
#include "solve/penalty.h"
#include "solve/screen.h"

#include <math.h>
#include <stdint.h>

// Pairs whose gradient is within this fraction of the penalty enter the working set too, which
// saves recomputing Hessians at the next grid points.
static const double ENTRY_MARGIN = 0.02;
// Pairs are screened once the residual in the working set is this fraction of the last one outside.
static const double SCREENING_FRACTION = 0.3;
// No whitened coefficient of a finite minimum comes near this, in units of the smallest curvature.
static const double MAX_COEFFICIENT = 1e9;
// A fit at its iteration limit is unbounded if the loss's decrease over the last third is these
// fractions of the decrease over the third before, and of the loss. They only choose the status.
static const double MIN_DECREASE_RATIO = 0.8, MIN_RELATIVE_DECREASE = 0.1;

// Returns the optimality residual outside the working set, which grows if that is too large. It
// is INFINITY if the set grows past `max_size` edges.
static double grow_working_set(Model *model, Lambda lambda, double tolerance, double max_size) {
  const size_t p = model->problem->p, first = model->n_edges;
  // A row can need all its pairs to leave zero, so under overlapping rows none may be left out.
  const size_t limit = has_overlapping_rows(model, lambda) ? SIZE_MAX : p + first / 2;
  screen_pairs(model, lambda.edges, (1 - ENTRY_MARGIN) * lambda.edges, limit);
  if (model->n_edges == first)
    return 0;
  double *proposal = TASK_NEW(model->task, double, count_coefs(model) + count_blocks(model));
  double *metric = proposal + count_coefs(model);
  bool *is_retained = TASK_NEW(model->task, bool, model->n_edges);
  const Lambda relaxed = {(1 - ENTRY_MARGIN) * lambda.taxa, (1 - ENTRY_MARGIN) * lambda.edges};
  fill_block_curvatures(model, metric);
  take_proximal_step(model, relaxed, model->gradient, metric, INFINITY, proposal);
  for (size_t edge = first; edge < model->n_edges; edge++)
    is_retained[edge] = sum_block_squares(model, proposal, p + edge) > 0;
  filter_model_edges(model, first, is_retained);
  double residual = model->n_edges == first ? 0 : INFINITY;
  if (model->n_edges > first && (double)model->n_edges <= max_size)
    residual = compute_block_residual(
        model, lambda, has_overlapping_rows(model, lambda) ? 0 : p + first, tolerance, NULL);
  if (residual <= tolerance)
    model->n_edges = first;
  else
    update_model_links(model);
  task_free(model->task, is_retained);
  task_free(model->task, proposal);
  return residual;
}

static bool has_diverged(const Model *model) {
  double min_curvature = 1;
  for (size_t component = 0; component < 2 * model->problem->p; component++)
    if (model->problem->curvature[component] > 0 &&
        model->problem->curvature[component] < min_curvature)
      min_curvature = model->problem->curvature[component];
  for (size_t k = 0; k < count_coefs(model); k++)
    if (!(fabs(model->coef[k] * model->unit[k]) * min_curvature < MAX_COEFFICIENT &&
          isfinite(model->gradient[k])))
      return true;
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    if (model->nodes[taxon].has_diverged)
      return true;
  return !isfinite(model->loss);
}

size_t count_nonzero_edges(const Model *model) {
  size_t count = 0;
  for (size_t block = model->problem->p; block < count_blocks(model); block++)
    count += sum_block_squares(model, model->coef, block) > 0;
  return count;
}

static bool check_constraint(Model *model, const Method *method) {
  return !method->keep_definite ||
         model->problem->family->interactions != INTERACTIONS_NEGATIVE_DEFINITE ||
         check_definiteness(model, method->tolerance);
}

static Convergence iterate_solver(Model *model, const Method *method, Lambda lambda,
                                  bool is_cold_start) {
  const double tolerance = method->tolerance;
  // While many pairs are still outside, an approximate minimum over the working set suffices.
  double outside_residual = is_cold_start && model->screen != NULL ? INFINITY : 0;
  Convergence result = {.status = POINT_STOPPED, .residual = INFINITY};
  const size_t interval = method->solver->max_steps / 3;
  double losses[3] = {0};
  for (size_t step = 0; step < 3 * interval; step++) {
    if (step % interval == 0)
      losses[step / interval] = model->loss;
    if (has_diverged(model))
      return (Convergence){POINT_DIVERGED, INFINITY};
    double residual = compute_kkt_residual(model, lambda, tolerance, NULL);
    if (model->definite != NULL && update_constraint_if_due(model, residual, tolerance)) {
      residual = compute_kkt_residual(model, lambda, tolerance, NULL);
      // Pairs need no screening until the multiplier has converged.
      if (residual <= tolerance)
        continue;
    }
    if (model->screen != NULL &&
        residual <= fmax(tolerance, SCREENING_FRACTION * outside_residual)) {
      outside_residual = grow_working_set(model, lambda, tolerance, 2 * method->max_edges);
      residual = fmax(residual, outside_residual);
      // Like `pmax` in glmnet, this saves solving a point that is far over the limit.
      if (outside_residual == INFINITY)
        return (Convergence){POINT_SATURATED, residual};
    }
    result.residual = residual;
    if (residual <= tolerance) {
      if ((double)count_nonzero_edges(model) > method->max_edges)
        return (Convergence){POINT_SATURATED, residual};
      if (check_constraint(model, method))
        return (Convergence){POINT_CONVERGED, residual};
    } else if (!method->solver->take_step(model, method->state, lambda,
                                          (Accuracy){residual, tolerance})) {
      return result;
    }
  }
  const double decrease = losses[2] - model->loss;
  if (decrease > MIN_DECREASE_RATIO * (losses[1] - losses[2]) &&
      decrease > MIN_RELATIVE_DECREASE * fabs(model->loss))
    result.status = POINT_DIVERGED;
  return result;
}

Convergence solve_point(Model *model, const Method *method, Lambda lambda, bool is_cold_start) {
  const Convergence first = iterate_solver(model, method, lambda, is_cold_start);
  if (first.status == POINT_CONVERGED || first.status == POINT_SATURATED || !model->is_single)
    return first;
  // Taxa that nearly determine each other need double precision.
  model->is_single = false;
  reset_model_nodes(model);
  evaluate_model(model);
  return iterate_solver(model, method, lambda, false);
}

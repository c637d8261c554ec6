// Block coordinate descent. Under the hierarchical penalty each row's norm
// is majorised by a ridge, and exact proximal steps move rows to and from zero.
#include "solve/descent.h"

#include "solve/block.h"
#include "solve/penalty.h"
#include "solve/quadratic.h"
#include "solve/rows.h"

#include <string.h>

enum { MAX_ROUNDS = 100, MAX_ACTIVE_SWEEPS = 5, MAX_HALVINGS = 30 };
// A larger block gets conjugate gradients, since its exact minimum costs the cube of its size.
enum { MAX_FACTORED_SIZE = 8 };
// A proximal gradient step lowers the objective while the curvature is under twice its metric.
static const double STABLE_CURVATURE = 1.9;

typedef struct {
  Model *model;
  Quadratic quadratic;
  Lambda lambda;
  double tolerance;
  double *metric;
  double *row_ridge; // NULL unless rows overlap
  double *scratch;
  size_t *active;
} Descent;

// The squared distance from zero to the block's subdifferential.
ALWAYS_INLINE double compute_kkt_violation(size_t size, const double *gradient, const double *coef,
                                           double lambda, double ridge, bool not_positive) {
  const double norm = sqrt(compute_dot(size, coef, coef));
  const double shrinkage = norm > 0 ? ridge + lambda / norm : 0;
  double square = 0;
  FOR_SMALL (a, size) {
    const double derivative = gradient[a] + shrinkage * coef[a];
    square +=
        a == 0 && not_positive && coef[0] == 0 && derivative < 0 ? 0 : derivative * derivative;
  }
  if (norm > 0)
    return square;
  const double excess = max_double(sqrt(square) - lambda, 0);
  return excess * excess;
}

// Minimises over a block whose KKT violation exceeds the tolerance, and returns whether it did.
ALWAYS_INLINE bool update_block(Descent *descent, size_t block, bool is_edge, size_t size,
                                double lambda, double ridge, double *scratch) {
  const Model *model = descent->model;
  const double *coef = model->coef + get_block_start(model, block);
  const bool not_positive = is_edge && has_sign_constraint(model);
  double *v = scratch, *target = v + size, *hessian = target + size;
  compute_block_gradient(&descent->quadratic, block, is_edge, v);
  const double scale = get_block_scale(model, block).to_standard / descent->tolerance;
  if (!(compute_kkt_violation(size, v, coef, lambda, ridge, not_positive) * scale * scale > 1))
    return false;
  gather_block_hessian(&descent->quadratic, block, is_edge, size, hessian);
  FOR_SMALL (a, size) {
    v[a] = compute_dot(size, hessian + a * size, coef) - v[a];
    hessian[a * size + a] += ridge;
    target[a] = coef[a];
  }
  if (size > MAX_FACTORED_SIZE && lambda > 0)
    minimise_block_by_cg(size, hessian, v, lambda, target, hessian + size * size);
  else
    minimise_block(size, hessian, v, lambda, target, hessian + size * size);
  if (not_positive && target[0] > 0) {
    FOR_SMALL (a, size) {
      hessian[a] = hessian[a * size] = 0;
      target[a] = coef[a];
    }
    v[0] = target[0] = 0;
    minimise_block(size, hessian, v, lambda, target, hessian + size * size);
  }
  move_block(&descent->quadratic, block, is_edge, target);
  return true;
}

#define UPDATE_SCRATCH(size) (2 * BLOCK_SCRATCH(size))

static bool update_effect(Descent *descent, size_t taxon, double lambda, double ridge) {
  if (count_effect_coefs(descent->model) != 2)
    return update_block(descent, taxon, false, count_effect_coefs(descent->model), lambda, ridge,
                        descent->scratch);
  double scratch[UPDATE_SCRATCH(2)];
  return update_block(descent, taxon, false, 2, lambda, ridge, scratch);
}

static bool update_edge(Descent *descent, size_t block, double ridge) {
  double scratch[UPDATE_SCRATCH(4)];
  return update_block(descent, block, true, 4, descent->lambda.edges, ridge, scratch);
}

// Under overlapping rows, a block of a row that is zero stays as it is.
static bool update_any_block(Descent *descent, size_t block) {
  const size_t p = descent->model->problem->p;
  const double *ridge = descent->row_ridge;
  if (ridge == NULL)
    return block < p ? update_effect(descent, block, descent->lambda.taxa, 0)
                     : update_edge(descent, block, 0);
  if (block < p)
    return ridge[block] > 0 && update_effect(descent, block, 0, ridge[block]);
  const Edge *edge = &descent->model->edges[block - p];
  return ridge[edge->from] > 0 && ridge[edge->to] > 0 &&
         update_edge(descent, block, ridge[edge->from] + ridge[edge->to]);
}

static void begin_sweep(const Descent *descent) {
  task_checkpoint(descent->model->task);
  double *ridge = descent->row_ridge;
  if (ridge == NULL)
    return;
  sum_row_squares(descent->model, descent->model->coef, ridge);
  for (size_t taxon = 0; taxon < descent->model->problem->p; taxon++)
    ridge[taxon] = ridge[taxon] > 0 ? descent->lambda.taxa / sqrt(ridge[taxon]) : 0;
}

// Updates the first `count` blocks of the active set, and returns whether any moved.
static bool sweep_active_blocks(Descent *descent, size_t count) {
  begin_sweep(descent);
  bool has_moved = false;
  for (size_t k = 0; k < count; k++)
    has_moved |= update_any_block(descent, descent->active[k]);
  return has_moved;
}

// Updates every block, and returns the size of the new active set: the blocks that moved.
static size_t sweep_all_blocks(Descent *descent) {
  begin_sweep(descent);
  size_t count = 0;
  for (size_t block = 0; block < count_blocks(descent->model); block++)
    if (update_any_block(descent, block))
      descent->active[count++] = block;
  return count;
}

// Takes a proximal gradient step, shortened until the metric bounds the curvature along it. Returns
// whether the residual before it exceeded the tolerance; if not, only a `is_forced` step is taken.
static bool take_full_proximal_step(Descent *descent, bool is_forced) {
  const Model *model = descent->model;
  const size_t length = count_coefs(model);
  double *gradient = TASK_NEW(model->task, double, 4 * length);
  double *previous_coef = gradient + length, *proposal = previous_coef + length,
         *new_gradient = proposal + length;
  gather_gradient(&descent->quadratic, gradient);
  memcpy(previous_coef, model->coef, length * sizeof(double));
  take_proximal_step(model, descent->lambda, gradient, descent->metric, descent->tolerance,
                     proposal);
  const bool is_violated =
      compute_mapping_norm(model, descent->metric, proposal, 0, NULL) > descent->tolerance;
  for (int attempt = 0; attempt < MAX_HALVINGS && (is_violated || is_forced); attempt++) {
    if (attempt > 0)
      take_proximal_step(model, descent->lambda, gradient, descent->metric, descent->tolerance,
                         proposal);
    move_blocks(&descent->quadratic, proposal);
    gather_gradient(&descent->quadratic, new_gradient);
    double excess = 0;
    for (size_t block = 0; block < count_blocks(model); block++)
      for (size_t k = get_block_start(model, block);
           k < get_block_start(model, block) + get_block_size(model, block); k++) {
        const double step = proposal[k] - previous_coef[k];
        excess += step * (new_gradient[k] - gradient[k] -
                          STABLE_CURVATURE * descent->metric[block] * step);
      }
    if (!(excess > 0))
      break;
    move_blocks(&descent->quadratic, previous_coef);
    for (size_t block = 0; block < count_blocks(model); block++)
      descent->metric[block] *= 2;
  }
  task_free(model->task, gradient);
  return is_violated;
}

// Steps for the proximal step: each block's largest curvature.
static void fill_curvature_metric(const Descent *descent) {
  const Model *model = descent->model;
  for (size_t block = 0; block < count_blocks(model); block++) {
    double curvature = 1e-6 * get_block_scale(model, block).curvature;
    const size_t size = get_block_size(model, block);
    gather_block_hessian(&descent->quadratic, block, block >= model->problem->p, size,
                         descent->scratch);
    for (size_t a = 0; a < size; a++)
      curvature = max_double(descent->scratch[a * size + a], curvature);
    descent->metric[block] = curvature;
  }
}

// A round is a sweep of all blocks, and a few of the active ones. Returns false on convergence.
static bool run_round(Descent *descent, bool is_first) {
  const bool has_overlap = descent->row_ridge != NULL;
  if (has_overlap && !take_full_proximal_step(descent, is_first))
    return false;
  const size_t count = sweep_all_blocks(descent);
  for (size_t sweep = 0; sweep < MAX_ACTIVE_SWEEPS && sweep_active_blocks(descent, count); sweep++)
    continue;
  return has_overlap || count > 0;
}

void run_coordinate_descent(Model *model, Hessians *hessians, Lambda lambda, double tolerance) {
  const size_t count = count_blocks(model), size = count_effect_coefs(model);
  Descent descent = {.model = model,
                     .quadratic = {.model = model, .hessians = hessians->by_taxon},
                     .lambda = lambda,
                     .tolerance = tolerance};
  descent.metric = TASK_NEW(model->task, double,
                            count + UPDATE_SCRATCH(size + 4) + size + 4 + model->problem->p);
  descent.scratch = descent.metric + count;
  descent.quadratic.exact_step = descent.scratch + UPDATE_SCRATCH(size + 4);
  descent.quadratic.step = TASK_NEW(model->task, float, size + 4);
  if (model->outcome != NULL)
    begin_outcome_step(model);
  if (has_overlapping_rows(model, lambda)) {
    descent.row_ridge = descent.quadratic.exact_step + size + 4;
    fill_curvature_metric(&descent);
  }
  descent.active = TASK_NEW(model->task, size_t, count);
  for (int round = 0; round < MAX_ROUNDS && run_round(&descent, round == 0); round++)
    continue;
  task_free_from(model->task, descent.metric);
}

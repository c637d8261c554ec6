#include "solve/hessian.h"

#include "base/cholesky.h"
#include "base/vector.h"
#include "solve/definite.h"
#include "solve/taxon-score.h"

#include <math.h>
#include <string.h>

// Added as a fraction of the curvature under independence, for directions of zero curvature.
static const double MIN_CURVATURE = 1e-9;
// The diagonal grows by this fraction, which outweighs any rounding in single precision.
static const double ROUNDING_MARGIN = 4e-6;

Hessians *new_hessians(Model *model) {
  Hessians *hessians = TASK_NEW(model->task, Hessians, 1);
  hessians->by_taxon = TASK_NEW(model->task, Hessian, model->problem->p);
  hessians->grams = new_grams(model);
  hessians->scratch = TASK_NEW(model->task, float, count_max_local_coefs(model->problem));
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    hessians->by_taxon[taxon].is_stale = true;
  return hessians;
}

static void *reallocate_zeroed(Model *model, void *memory, size_t count, size_t size) {
  task_free(model->task, memory);
  return task_alloc(model->task, count, size);
}

// Cholesky's method on the unpenalised block, carried across the coupling and the rest.
static void eliminate_unpenalised(const Model *model, Hessian *hessian, float *multipliers) {
  const size_t size = count_unpenalised(model->problem), stride = hessian->stride;
  for (size_t a = 0; a < size; a++) {
    append_packed_row(a, hessian->factor, ROUNDING_MARGIN);
    const double *row = hessian->factor + get_packed_size(a);
    for (size_t b = 0; b < a; b++)
      multipliers[b] = (float)-row[b];
    float *coupling = hessian->coupling + a * stride;
    VECTOR->add_rows(a, multipliers, hessian->coupling, stride, coupling);
    for (size_t k = 0; k < hessian->size; k++)
      coupling[k] *= (float)row[a];
  }
  for (size_t k = 0; k < hessian->size; k++) {
    for (size_t a = 0; a < size; a++)
      multipliers[a] = -hessian->coupling[a * stride + k];
    VECTOR->add_rows(size, multipliers, hessian->coupling, stride, hessian->reduced + k * stride);
  }
}

// Scatters the Gram matrices to local coefficients, in stored units.
static void assemble_hessian(const Model *model, const Hessians *hessians, size_t taxon,
                             double theta_theta) {
  const size_t stride = hessians->grams.stride;
  float *unit = hessians->scratch;
  const Problem *problem = model->problem;
  const Hessian *hessian = &hessians->by_taxon[taxon];
  const size_t fixed = count_fixed_features(problem), unpenalised = count_unpenalised(problem);
  const size_t length = count_local_coefs(model, taxon);
  gather_local_coefficients(model, taxon, model->unit, model->local);
  for (size_t k = 0; k < length; k++)
    unit[k] = (float)model->local[k];
  // B stays whitened here, and rotate_to_stored_units() finishes it.
  for (size_t k = unpenalised; k < unpenalised + count_effect_coefs(model); k++)
    unit[k] = unit[k] > 0 ? 1.0F : 0.0F;
  for (size_t index = 0; index < length; index++) {
    const size_t component = (index + 1) % 2;
    const float *on_eta =
        index == 0 ? hessians->grams.sums + ETA_THETA * stride
                   : hessians->grams.products + (component * stride + (index - 1) / 2) * stride;
    const float *on_xi = on_eta + (index == 0 ? stride : stride * stride);
    const bool penalised = index >= unpenalised;
    float *row = penalised ? hessian->reduced + (index - unpenalised) * hessian->stride
                           : hessian->coupling + index * hessian->stride;
    const float row_unit = unit[index];
    for (size_t k = 0; k < hessian->size / 2; k++) {
      row[2 * k] = row_unit * unit[unpenalised + 2 * k] * on_eta[fixed + k];
      row[2 * k + 1] = row_unit * unit[unpenalised + 2 * k + 1] * on_xi[fixed + k];
    }
    double diagonal = index == 0 ? theta_theta : (component ? on_xi : on_eta)[(index - 1) / 2];
    diagonal = (1 + ROUNDING_MARGIN) * max_double(diagonal, 0) +
               get_local_ridge(model, taxon, index) +
               (MIN_CURVATURE + hessian->damping) * get_null_curvature(problem, taxon, index);
    diagonal = row_unit > 0 ? diagonal * row_unit * row_unit : 1;
    if (penalised) {
      row[index - unpenalised] = row_unit > 0 ? (float)diagonal : 0;
      continue;
    }
    double *lower = hessian->factor + get_packed_size(index);
    for (size_t k = 0; k < index; k++)
      lower[k] = (double)row_unit * unit[k] *
                 (k == 0 ? hessians->grams.sums[(ETA_THETA + component) * stride + (index - 1) / 2]
                         : (k % 2 ? on_eta : on_xi)[(k - 1) / 2]);
    lower[index] = diagonal;
  }
}

static inline void apply_map(const float map[4], float *first, float *second) {
  const float a = *first, b = *second;
  *first = map[0] * a + map[2] * b;
  *second = map[1] * a + map[3] * b;
}

// Brings B's rows and columns into stored units.
static void rotate_to_stored_units(const Model *model, size_t taxon, const Hessian *hessian) {
  const size_t size = count_effect_coefs(model), stride = hessian->stride;
  if (size == 0)
    return;
  // Entry a + 2 b is stored coefficient a's weight in whitened b.
  float map[4];
  for (size_t b = 0; b < 2; b++) {
    double pair[2] = {b == 0, b == 1};
    rotate_pair(model->problem, taxon, -1, pair);
    for (size_t a = 0; a < 2; a++)
      map[a + 2 * b] = (float)(pair[a] * model->unit[get_effect_start(model, taxon) + a]);
  }
  // The rows of `reduced` follow those of `coupling`.
  for (size_t row = 0; row < count_local_coefs(model, taxon); row++)
    for (float *pair = hessian->coupling + row * stride, *end = pair + size; pair < end; pair += 2)
      apply_map(map, pair, pair + 1);
  for (size_t row = 0; row < size; row += 2)
    for (float *entry = hessian->reduced + row * stride, *end = entry + hessian->size; entry < end;
         entry++)
      apply_map(map, entry, entry + stride);
}

static void refresh_hessian(Model *model, Hessians *hessians, size_t taxon) {
  Node *node = &model->nodes[taxon];
  Hessian *hessian = &hessians->by_taxon[taxon];
  const size_t unpenalised = count_unpenalised(model->problem),
               length = count_local_coefs(model, taxon);
  if (hessian->factor == NULL || hessian->size != length - unpenalised) {
    hessian->size = length - unpenalised;
    hessian->stride = pad_simd_length(hessian->size);
    hessian->factor =
        reallocate_zeroed(model, hessian->factor,
                          get_packed_size(unpenalised) + unpenalised + length, sizeof(double));
    hessian->unpenalised_gradient = hessian->factor + get_packed_size(unpenalised);
    hessian->previous_gradient = hessian->unpenalised_gradient + unpenalised;
    hessian->change =
        reallocate_zeroed(model, hessian->change, (1 + length) * hessian->stride, sizeof(float));
    hessian->coupling = hessian->change + hessian->stride;
    hessian->reduced = hessian->coupling + unpenalised * hessian->stride;
  }
  evaluate_taxon(model, taxon, true);
  Grams *grams = &hessians->grams;
  fill_grams(model, taxon, grams);
  double theta_theta = model->theta_curvature;
  if (model->definite != NULL)
    add_constraint_curvature(model, taxon, grams->stride, grams->products,
                             grams->sums + ETA_THETA * grams->stride, &theta_theta);
  assemble_hessian(model, hessians, taxon, theta_theta);
  rotate_to_stored_units(model, taxon, hessian);
  eliminate_unpenalised(model, hessian, hessians->scratch);
  hessian->is_fresh = true;
  hessian->is_stale = node->links_changed = false;
}

void refresh_hessians(Model *model, Hessians *hessians) {
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    if (hessians->by_taxon[taxon].is_stale || model->nodes[taxon].links_changed) {
      task_checkpoint(model->task);
      refresh_hessian(model, hessians, taxon);
    }
}

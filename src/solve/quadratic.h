// The quadratic model of one Newton step, block by block: its gradient at the model's present
// coefficients, its diagonal blocks, and moves that keep the gradient up to date.
#ifndef ZIPGM_SOLVE_QUADRATIC_H
#define ZIPGM_SOLVE_QUADRATIC_H

#include "base/small.h"
#include "base/vector.h"
#include "solve/hessian.h"
#include "solve/outcome.h"

#include <string.h>

typedef struct {
  Model *model;
  Hessian *hessians;
  double *exact_step; // workspace for one block's step, in both precisions
  float *step;
} Quadratic;

// A block's offset in the Hessian of one of its taxa.
typedef struct {
  Hessian *hessian;
  size_t offset;
} HessianBlock;

static HessianBlock locate_from_block(const Quadratic *quadratic, const Edge *edge) {
  return (HessianBlock){&quadratic->hessians[edge->from],
                        count_effect_coefs(quadratic->model) + 4 * edge->from_slot};
}

static HessianBlock locate_to_block(const Quadratic *quadratic, const Edge *edge) {
  return (HessianBlock){&quadratic->hessians[edge->to],
                        count_effect_coefs(quadratic->model) + 4 * edge->to_slot};
}

ALWAYS_INLINE double get_hessian_entry(HessianBlock location, size_t a, size_t b) {
  return location.hessian
      ->reduced[(location.offset + a) * location.hessian->stride + location.offset + b];
}

ALWAYS_INLINE void record_step(HessianBlock location, size_t size, const float *step) {
  Hessian *hessian = location.hessian;
  VECTOR->add_rows(size, step, hessian->reduced + location.offset * hessian->stride,
                   hessian->stride, hessian->change);
}

// A refit fixes the taxa that were not selected at zero, through units of 0.
ALWAYS_INLINE bool has_outcome_term(const Model *model, size_t taxon) {
  const double *unit = model->unit + get_effect_start(model, taxon);
  return model->outcome != NULL && (unit[0] > 0 || unit[1] > 0);
}

ALWAYS_INLINE void compute_block_gradient(const Quadratic *quadratic, size_t block, bool is_edge,
                                          double *gradient) {
  const Model *model = quadratic->model;
  if (!is_edge) {
    for (size_t a = 0; a < count_effect_coefs(model); a++)
      gradient[a] = model->gradient[get_effect_start(model, block) + a] +
                    quadratic->hessians[block].change[a];
    if (has_outcome_term(model, block))
      add_outcome_gradient_change(model, block, gradient);
    return;
  }
  const size_t index = block - model->problem->p;
  const HessianBlock from = locate_from_block(quadratic, &model->edges[index]),
                     to = locate_to_block(quadratic, &model->edges[index]);
  FOR_SMALL (a, 4) {
    gradient[a] = model->gradient[get_edge_start(model, index) + a] +
                  (from.hessian->change[from.offset + a] +
                   to.hessian->change[to.offset + transpose_index(a)]);
  }
}

ALWAYS_INLINE void gather_block_hessian(const Quadratic *quadratic, size_t block, bool is_edge,
                                        size_t size, double *hessian) {
  const Model *model = quadratic->model;
  const Edge *edge = is_edge ? &model->edges[block - model->problem->p] : NULL;
  const HessianBlock from =
      is_edge ? locate_from_block(quadratic, edge) : (HessianBlock){&quadratic->hessians[block], 0};
  FOR_SMALL (a, size) {
    FOR_SMALL (b, size) {
      hessian[a * size + b] = get_hessian_entry(from, a, b) +
                              (is_edge ? get_hessian_entry(locate_to_block(quadratic, edge),
                                                           transpose_index(a), transpose_index(b))
                                       : 0);
    }
  }
  if (!is_edge && model->outcome != NULL)
    add_outcome_hessian(model, block, hessian);
}

ALWAYS_INLINE void move_block(Quadratic *quadratic, size_t block, bool is_edge,
                              const double *target) {
  const Model *model = quadratic->model;
  double *coef = model->coef + get_block_start(model, block);
  const size_t size = is_edge ? 4 : count_effect_coefs(model);
  float *step = quadratic->step;
  FOR_SMALL (a, size) {
    quadratic->exact_step[a] = target[a] - coef[a];
    step[a] = (float)quadratic->exact_step[a];
    coef[a] = target[a];
  }
  if (!is_edge) {
    record_step((HessianBlock){&quadratic->hessians[block], 0}, size, step);
    if (model->outcome != NULL)
      record_outcome_step(model, block, quadratic->exact_step);
    return;
  }
  const Edge *edge = &model->edges[block - model->problem->p];
  record_step(locate_from_block(quadratic, edge), 4, step);
  record_step(locate_to_block(quadratic, edge), 4, (float[]){step[0], step[2], step[1], step[3]});
}

static inline void gather_gradient(const Quadratic *quadratic, double *gradient) {
  const Model *model = quadratic->model;
  for (size_t block = 0; block < count_blocks(model); block++)
    compute_block_gradient(quadratic, block, block >= model->problem->p,
                           gradient + get_block_start(model, block));
}

static inline void move_blocks(Quadratic *quadratic, const double *target) {
  const Model *model = quadratic->model;
  for (size_t block = 0; block < count_blocks(model); block++) {
    const size_t start = get_block_start(model, block);
    if (memcmp(target + start, model->coef + start,
               get_block_size(model, block) * sizeof(double)) != 0)
      move_block(quadratic, block, block >= model->problem->p, target + start);
  }
}

#endif

// The Gibbs estimate of the information at a model's coefficients, in their stored units.
#ifndef ZIPGM_SOLVE_METRIC_H
#define ZIPGM_SOLVE_METRIC_H

#include "base/random.h"
#include "solve/model.h"

// A block-diagonal matrix. Each taxon's unpenalised coefficients make a block, and the penalised
// blocks follow. Coefficient k's row of its block starts at `entries + k * stride`.
typedef struct {
  size_t stride;
  double *entries;
} Metric;

static inline size_t get_metric_stride(const Model *model) {
  const size_t unpenalised = count_unpenalised(model->problem), effects = count_effect_coefs(model);
  const size_t max_size = unpenalised > effects ? unpenalised : effects;
  return max_size > 4 ? max_size : 4;
}

// Fills `metric`, which the caller allocates and zeroes. Entries are not finite if the chains
// diverged, as they do while -Theta is not positive definite.
void estimate_gibbs_metric(const Model *model, Random *random, Metric metric);

#endif

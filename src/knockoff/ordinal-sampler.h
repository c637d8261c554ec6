#ifndef ZIPGM_KNOCKOFF_ORDINAL_SAMPLER_H
#define ZIPGM_KNOCKOFF_ORDINAL_SAMPLER_H

#include "base/random.h"
#include "base/task.h"

// The distribution whose conditionals are adjacent-category regressions. With K = n_levels - 1,
// log P(x_s = j) / P(x_s = j + 1) = intercepts[j, s] + sum over t of coupling[t, s] (K - x_t).
typedef struct {
  size_t n_nodes, n_levels, sweeps;
  const double *intercepts;     // K by n_nodes
  const int *start, *neighbour; // the couplings, as compressed columns
  const double *coupling;
} OrdinalModel;

// Writes the last state of one Gibbs chain, from a uniform start.
void draw_ordinal_sample(Task *task, const OrdinalModel *model, Random *random, int *x);

#endif

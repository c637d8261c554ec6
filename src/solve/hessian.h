// Each taxon's conditional Hessian over its links, with the unpenalised coefficients eliminated.
// Hessians only affect the search direction, so they are stored in single precision and reused
// until they are stale.
#ifndef ZIPGM_SOLVE_HESSIAN_H
#define ZIPGM_SOLVE_HESSIAN_H

#include "solve/gram.h"

typedef struct {
  size_t size, stride;          // the taxon's penalised coefficients, and that number padded
  double *factor;               // L, packed, where L L' is the unpenalised block
  float *coupling;              // C = L^-1 times the block between unpenalised and penalised
  float *reduced;               // the penalised block minus C'C
  float *change;                // of the reduced gradient, over the step being built
  double *previous_gradient;    // the taxon's gradient before the step
  double loss;                  // and its loss
  double *unpenalised_gradient; // the unpenalised gradient that the step should cancel
  double damping; // added to the diagonal, as a fraction of the curvature under independence
  bool is_fresh, is_stale; // computed just before the last step; must be recomputed
} Hessian;

typedef struct {
  Hessian *by_taxon;
  Grams grams;
  float *scratch;       // workspace for any taxon's local coefficients
  Lambda lambda;        // of the last step
  size_t n_edges;       // in its working set
  double residual;      // before it
  double skip_fraction; // the fraction of the tolerance under which a taxon is not updated
} Hessians;

Hessians *new_hessians(Model *model);
// Recomputes, at the model's coefficients, those that are stale or whose links changed.
void refresh_hessians(Model *model, Hessians *hessians);

// The curvature under independence of a whitened local coefficient.
static inline double get_null_curvature(const Problem *problem, size_t taxon, size_t index) {
  return problem->curvature[2 * taxon + (index == 0 ? 0 : (index + 1) % 2)];
}

#endif

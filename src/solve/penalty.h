// The two penalties with the sign constraint: value, exact proximal step and optimality residual.
// These read the model's edges but not its links, so they also work on edges just appended.
#ifndef ZIPGM_SOLVE_PENALTY_H
#define ZIPGM_SOLVE_PENALTY_H

#include "solve/model.h"

static inline bool has_overlapping_rows(const Model *model, Lambda lambda) {
  return model->problem->hierarchical && lambda.taxa > 0;
}

static inline bool has_sign_constraint(const Model *model) {
  return model->problem->family->interactions == INTERACTIONS_NOT_POSITIVE;
}

// The penalty at `current` minus that at `previous`, accurate even when they are close. A NULL
// `previous` means zero.
double compute_penalty_change(const Model *model, Lambda lambda, const double *previous,
                              const double *current);

// Each block's curvature under independence.
void fill_block_curvatures(const Model *model, double *metric);

// A proximal gradient step on the blocks, into `proposal`. Each block's step length is the inverse
// of its `metric`. `tolerance` is the optimality residual that the caller needs.
void take_proximal_step(const Model *model, Lambda lambda, const double *gradient,
                        const double *metric, double tolerance, double *proposal);

// The largest norm, over blocks from `first` on, of the standardised gradient mapping of a proximal
// step. Unless NULL, each taxon's entry of `squares` is raised to the squared norms of its blocks.
double compute_mapping_norm(const Model *model, const double *metric, const double *proposal,
                            size_t first, double *squares);

// That norm at the model's gradient, in the metric under independence. It is zero only at a
// minimum.
double compute_block_residual(const Model *model, Lambda lambda, size_t first, double tolerance,
                              double *squares);

// The same over all coefficients. `by_taxon` is NULL, or zeros that get
// the residual over each taxon's coefficients and edges.
double compute_kkt_residual(const Model *model, Lambda lambda, double tolerance, double *by_taxon);

#endif

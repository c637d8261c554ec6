// One taxon's term of the loss: its mean score given the others, and its ridges.
#ifndef ZIPGM_SOLVE_TAXON_SCORE_H
#define ZIPGM_SOLVE_TAXON_SCORE_H

#include "solve/model.h"

// Whether the problem's score has a version in single precision that can reach `tolerance`.
bool allows_single_precision(const Problem *problem, double tolerance);

// Sets one node's loss and gradient, and leaves its samples' derivatives in the model.
void evaluate_taxon(Model *model, size_t taxon, bool needs_hessian);

// The ridge on a whitened local coefficient.
double get_local_ridge(const Model *model, size_t taxon, size_t index);

// Fixes the presence offsets of the count families from coefficients laid out as `null_coef`.
void set_offsets(Model *model, const double *offset_coef);

#endif

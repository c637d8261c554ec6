// The fit under independence (5.7), which gives the solver its start and its scales.
#ifndef ZIPGM_SOLVE_NULL_H
#define ZIPGM_SOLVE_NULL_H

#include "solve/model.h"

// Output buffers for the fields of the same names in Problem.
typedef struct {
  double *null_coef, *offset_coef, *curvature, *score_sd;
} NullFit;

bool needs_offsets(const Problem *problem);

// Reads only the table and the family from `problem`. `tolerance` is that of the fits to come.
void fit_null_model(Task *task, const Problem *problem, double tolerance, NullFit out);

// The smallest penalties at which B, and at which the edges, are zero under the separate penalty.
// Under the hierarchical one, `taxa` is the smallest that empties the model when the edges' penalty
// is `lambda_edges`.
Lambda compute_max_penalties(Task *task, const Problem *problem, double lambda_edges);

// A model at the problem's null fit, not yet evaluated, and ready to screen pairs if `is_screened`.
Model *build_null_model(Task *task, const Problem *problem, bool is_screened);

#endif

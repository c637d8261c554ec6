// The overlapping groups ("rows") of the hierarchical penalty. A row contains a taxon's B and all
// its edges, so each edge lies in two rows.
#ifndef ZIPGM_SOLVE_ROWS_H
#define ZIPGM_SOLVE_ROWS_H

#include "solve/model.h"

// The squared norm of each row.
void sum_row_squares(const Model *model, const double *coef, double *squares);

// The proximal operator of lambda times the sum of the row norms, on block norms. `magnitude`
// contains metric * norm for each block, before and after. The model's coefficients are the warm
// start.
void apply_row_prox(const Model *model, double lambda, const double *metric, double tolerance,
                    double *magnitude);

// The dual norm of the sum of the row norms: the smallest lambda at which the proximal operator
// maps `magnitude` to zero. The result is an upper bound.
double compute_row_dual_norm(const Model *model, const double *magnitude);

#endif

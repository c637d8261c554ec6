// A group lasso whose penalty is a multiple of the residuals' standard error.
#ifndef ZIPGM_KNOCKOFF_GROUP_LASSO_H
#define ZIPGM_KNOCKOFF_GROUP_LASSO_H

#include "knockoff/terms.h"

typedef struct {
  size_t n_groups;
  const size_t *group; // of each column; a group spans every linear predictor
  double penalty_multiplier;
  double tolerance; // of the optimality conditions, relative to the penalty
} Grouping;

typedef struct {
  double *coefficients; // by the terms' ids
  double *norms;        // by group
  double penalty;
  bool converged;
} GroupFit;

GroupFit fit_group_lasso(Task *task, Regression *regression, const Grouping *grouping);

#endif

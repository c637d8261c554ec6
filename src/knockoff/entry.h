// Entry statistics (Karmann et al. 2019): the penalty at which a variable or its copy first enters
// the lasso, signed by which one it is.
#ifndef ZIPGM_KNOCKOFF_ENTRY_H
#define ZIPGM_KNOCKOFF_ENTRY_H

#include "knockoff/terms.h"

typedef struct {
  double tolerance;
  double min_penalty_ratio; // the path ends at this fraction of its first penalty
  double min_penalty;       // or at this penalty
  // It also ends once (offset + #{W < 0}) / #{W > 0} must exceed `fdr` at every lower threshold.
  double fdr, offset;
} StoppingRules;

// The regression's columns are the variables, then their copies. Writes each variable's W, which is
// 0 if neither it nor its copy entered, and the sign with which it entered. Returns false if the
// path did not converge.
bool compute_entry_statistics(Task *task, Regression *regression, const StoppingRules *rules,
                              double *w, double *sign);

#endif

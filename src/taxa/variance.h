// Two estimates of the variance of each taxon's score: its two residuals times the outcome's.
#ifndef ZIPGM_TAXA_VARIANCE_H
#define ZIPGM_TAXA_VARIANCE_H

#include "base/task.h"

// A symmetric 2 by 2 matrix.
typedef struct {
  double first, cross, second;
} Symmetric;

typedef struct {
  size_t n, n_groups;
  const int *group;         // from 0; each sample has its own if samples are independent
  const double *outcome;    // its residuals
  const double *outcome_sd; // each one's standard deviation under a working model, up to a factor
  double min_noise;         // a variance that the model adds to each
} ScoreSamples;

// `residuals` is n by 2. The outcome's residual is taken to be outcome + residuals *
// taxon_coefficients, which puts back what the taxon explained. `sandwich` sums the squares of the
// groups' scores; `model` assumes that the outcome's residuals are exchangeable within groups.
// Returns the variance of that residual.
double compute_score_variances(Task *task, const ScoreSamples *samples, const double *residuals,
                               const double *taxon_coefficients, Symmetric *sandwich,
                               Symmetric *model);

#endif

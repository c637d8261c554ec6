// The null cumulants of each score: the strata's sums, each raised by its design effect. Unequal
// variances, autocorrelation and random slopes make a score more variable than permutation does.
// The sandwich estimator measures that, less the part that the score itself predicts.
#ifndef ZIPGM_SCORE_CUMULANTS_H
#define ZIPGM_SCORE_CUMULANTS_H

#include "score/score.h"

// Each is contrasts by features.
typedef struct {
  double *score, *variance, *skewness, *kurtosis;
  double *df;   // of the variance
  double *norm; // the score over it is a correlation
} ScoreCumulants;

typedef struct {
  const ScoreDesign *design;
  const ScoreSums *sums;     // for each stratum
  const double *residual_df; // for each stratum
  size_t n_features;
  bool are_ranks; // whether each feature is a function of its own ranks
} CumulantProblem;

// Fills the rows of `result`, which must be zero, for the contrasts from `first` to before `end`.
void compute_cumulants(Task *task, const CumulantProblem *problem, size_t first, size_t end,
                       const ScoreCumulants *result);

#endif

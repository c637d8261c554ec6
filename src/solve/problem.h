// One training table and its penalty, read-only and shared by the tasks that fit it.
#ifndef ZIPGM_SOLVE_PROBLEM_H
#define ZIPGM_SOLVE_PROBLEM_H

#include "family/family.h"
#include "solve/kernels.h"

// Arrays of 2p contain the abundance and the presence of each taxon in turn.
typedef struct {
  size_t n, p, n_covariates, n_basis;
  // Non-zero entries by taxon. A taxon's whitened statistics are scale * ((value, 1) - centre) in a
  // stored entry and -scale * centre elsewhere. A component that the taxon lacks has scale 0.
  const int *start, *row;
  const double *value;
  const double *shift, *centre, *scale;
  const double *covariates, *basis; // centred columns
  const double *reference;          // n by 2: `reference` and `total` of Observed; or NULL
  const Family *family;
  const char *distribution; // the name of the one whose parameters the family's score estimates
  double truncation;
  bool zero_inflated;
  bool joint_likelihood; // the normal likelihood replaces the family's score

  // From the fit under independence.
  const double *null_coef;   // the unpenalised coefficients
  const double *offset_coef; // the non-zero counts' fit on the covariates, or NULL
  const double *curvature;   // 2p: the score's second derivatives in whitened units
  const double *score_sd;    // p: the size of a sample's whitened gradient; 1 for a likelihood
  double covariate_ridge;

  // The diagonals of H and M in whitened units, for the norms of B and W.
  const double *effect_metric, *response_metric, *regressor_metric;
  // The cosine and sine, for each taxon, of the axes in which `effect_metric` is diagonal; or NULL.
  const double *effect_axes;
  const double *fixed_effects; // NULL, or a fixed whitened B that replaces the fitted one
  bool hierarchical;
  double outcome_weight;
} Problem;

// The whitened features common to all taxa: the constant, the covariates, then the basis.
static inline size_t count_fixed_features(const Problem *problem) {
  return 1 + problem->n_covariates;
}

static inline size_t count_dense_features(const Problem *problem) {
  return count_fixed_features(problem) + problem->n_basis;
}

// The dense features whose coefficients can change.
static inline size_t count_fitted_features(const Problem *problem) {
  return problem->fixed_effects != NULL ? count_fixed_features(problem)
                                        : count_dense_features(problem);
}

// A taxon's unpenalised coefficients: theta, then a pair for each fixed feature.
static inline size_t count_unpenalised(const Problem *problem) {
  return 1 + 2 * count_fixed_features(problem);
}

static inline size_t count_nonzero(const Problem *problem, size_t taxon) {
  return (size_t)(problem->start[taxon + 1] - problem->start[taxon]);
}

static inline Column get_taxon_column(const Problem *problem, size_t taxon) {
  const size_t first = (size_t)problem->start[taxon];
  return (Column){count_nonzero(problem, taxon), problem->row + first, problem->value + first};
}

#endif

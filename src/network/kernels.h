// The network's inner loops. Lengths are multiples of SIMD_PADDING.
#ifndef ZIPGM_NETWORK_KERNELS_H
#define ZIPGM_NETWORK_KERNELS_H

#include "base/cpu.h"
#include "network/table.h"

// One sample's residuals under a node's model, and their variances.
typedef struct {
  double residual[N_COMPONENTS], variance[N_COMPONENTS];
} SampleScore;

// The cumulant function of a sum of weighted Bernoulli variables, up to a constant, and its
// first two derivatives.
typedef struct {
  double value, derivative, curvature;
} Cumulant;

// Sums over samples for a partner's two columns a and b. The squares are of a a, a b and b b:
// unweighted, times the regression's weights, and times the squared residuals.
typedef struct {
  double score[N_COMPONENTS], unweighted[3], weighted[3], sandwich[3];
} PairMoments;

// For residuals x and y with variances v and w, by sample: x y; (x^2 w + y^2 v) / 2, of which the
// mean of x y is a fixed multiple while the pair's dependence is fixed; and v w.
typedef struct {
  double *product, *scale, *information;
} ResidualProducts;

typedef struct {
  double product, scale, norms; // the last is the product of the two taxa's squared norms
} ProductTotals;

typedef struct {
  double score, variance;
} LabelScore;

typedef struct {
  // Sums the scores over a taxon's non-zero entries, times the powers 0, 1 and 2 of its abundance.
  void (*sum_taxon_scores)(const TaxonTable *table, size_t taxon, const SampleScore *scores,
                           SampleScore sums[3]);
  // Fills the last three arrays, and returns the sum of log(1 + exp(logit)).
  double (*evaluate_logistic)(size_t length, const double *logit, const double *response,
                              double *probability, double *residual, double *weight);
  Cumulant (*evaluate_cumulant)(size_t length, const double *logit, const double *weight,
                                double tilt);
  PairMoments (*sum_pair_moments)(size_t length, const double *pair, const double *weight,
                                  const double *residual);
  // Sums those products over the pairs of components of two taxa, with weights a[j] * b[k]. The
  // abundance-presence pairs are included only with `has_mixed`.
  ProductTotals (*multiply_residuals)(size_t length, const double *a, const double *b,
                                      bool has_mixed, const double *first, const double *second,
                                      ResidualProducts result);
  // The sum of value * (member - probability) and its variance, after the odds are multiplied by
  // `odds_ratio` where `mask` is 1. Writes the summands to `terms`.
  LabelScore (*score_labels)(size_t length, const double *value, const double *member,
                             const double *probability, const double *mask, double odds_ratio,
                             double *terms);
} NetworkKernels;

SIMD_DECLARE(NetworkKernels, network_kernels);
#define NETWORK SIMD_PICK(network_kernels)

#endif

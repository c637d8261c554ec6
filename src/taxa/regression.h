// Generalised least squares of one taxon at a time on one model matrix, with a random intercept for
// each cluster and with cluster-robust variances.
#ifndef ZIPGM_TAXA_REGRESSION_H
#define ZIPGM_TAXA_REGRESSION_H

#include "base/task.h"

typedef struct {
  size_t n, n_columns, n_patterns, n_clusters;
  const int *pattern, *cluster; // each sample's row of `x` and its cluster, from 0
  const double *x;              // the distinct rows, one after another; the constant is first
  const double *ridge;          // each column's prior precision, in units of weight
  double cluster_variance;      // of the random intercept, over the variance at unit weight
  bool is_within;               // whether the tested term varies mostly within clusters
} ModelMatrix;

typedef struct {
  const ModelMatrix *model;
  const double **sample_rows; // each sample's row of the model matrix
  const double *weight;       // those that `factor` was formed with
  bool has_intercepts;        // whether the clusters' means are shrunk out
  double tolerance;           // a ridge that only tells which coefficients are undefined
  double *gram, *factor, *inverse_pivot, *coef, *solution, *pattern_weight, *by_pattern,
      *scaled_rows;
  double *shrinkage, *cluster_mean, *by_cluster, *information;
  // Each sample's residual, and the same less the shrunken mean of its cluster.
  double *residual, *adjusted;
  double *influence; // times the weight, it is each sample's weight in the last coefficient
} WeightedFit;

typedef struct {
  double estimate, variance, df;
} Coefficient;

WeightedFit new_regression(Task *task, const ModelMatrix *model);

// Forms and factors the Gram matrix. An infinite `cluster_variance` gives fixed intercepts.
void set_regression_weights(WeightedFit *fit, const double *weight, double cluster_variance);

// Fills `coef`, `residual` and `adjusted`. The ridge acts on `coef` plus `current`, or NULL for 0.
void solve_regression(WeightedFit *fit, const double *response, const double *current);

// The variance of a column's coefficient at unit dispersion, or NaN if it is undefined.
double compute_unit_variance(WeightedFit *fit, size_t column);

// Returns the same, and fills `influence` and `information`, which is each cluster's fraction of
// that on the column.
double compute_regression_influence(WeightedFit *fit, size_t column);

// The coefficient of `column` for a response, after compute_regression_influence() has returned
// `unit_variance`. Each cluster's contribution to its error is left in `by_cluster`.
Coefficient estimate_coefficient(WeightedFit *fit, const double *response, size_t column,
                                 double unit_variance);

// Solves the estimating equations of a log-linear mean whose variance is proportional to it.
// `mean` holds exp(offset) at first, and the fitted means at the end. Fills `weight`, the
// `working` residuals and `coef`.
void fit_log_linear(WeightedFit *fit, const double *prior, double cluster_variance,
                    const double *response, double *mean, double *weight, double *working,
                    double *coef);

// The score of `response` on a further column, in `by_cluster`. Returns its jackknife variance, or
// at least that of independent errors of variance `dispersion` / weight.
double compute_regression_score(WeightedFit *fit, const double *response, const double *column,
                                double dispersion, double *by_cluster);

#endif

// The parameters and moments of one taxon's distribution given the rest.
#ifndef ZIPGM_SAMPLE_CONDITIONAL_H
#define ZIPGM_SAMPLE_CONDITIONAL_H

// With SHAPE_SQUARE_ROOT, T(x) is sqrt(x) and not x. With SHAPE_FIXED_LENGTH, the taxa and a
// reference add up to a given total.
typedef enum { SHAPE_POISSON, SHAPE_SQUARE_ROOT, SHAPE_FIXED_LENGTH } Shape;

// The weight of x is exp(eta T + theta U + h(x)), with T = T(x) and U = T (T - total) / 2.
typedef struct {
  Shape shape;
  double eta, theta;
  double total;                // the library size in the fixed-length model, and otherwise 0
  double min_count, max_count; // the range of a count
  double sd, log_sd;           // normal only: 1 / sqrt(-theta) and its logarithm
} Conditional;

typedef struct {
  double log_total; // of the weights
  double mean_t, mean_u, var_t, cov_tu, var_u;
} Moments;

#endif

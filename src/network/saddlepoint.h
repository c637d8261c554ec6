// The tail of a weighted sum of centred Bernoulli variables and a normal one.
#ifndef ZIPGM_NETWORK_SADDLEPOINT_H
#define ZIPGM_NETWORK_SADDLEPOINT_H

#include <stddef.h>

// Below this |z| the normal approximation is used.
#define MIN_SADDLEPOINT_Z 1.5

typedef struct {
  size_t length; // a multiple of SIMD_PADDING
  const double *weight, *logit, *probability;
  double softplus; // the sum of log(1 + exp(logit))
  double bernoulli_variance, normal_variance;
} BernoulliSum;

// Returns the |z| whose normal tail probability is that of the sum beyond `score`. One
// co-occurrence of two rare taxa has a very large standardised score, but a moderate |z| here.
double compute_saddlepoint_z(const BernoulliSum *sum, double score);

#endif

// The normal hurdle's score in single precision, which is exact enough for cross-validation and
// several times faster. It works in whitened units, so any table's values fit in a float.
#ifndef ZIPGM_FAMILY_SINGLE_H
#define ZIPGM_FAMILY_SINGLE_H

#include "base/cpu.h"

// Second derivatives, in the order in which they are stored.
enum { ETA_ETA, ETA_XI, XI_XI, ETA_THETA, XI_THETA, N_WEIGHTS };

typedef struct {
  size_t padded;
  const float *mask, *abundance,
      *present;                // `present` is NULL for a taxon with no presence component
  float variance;              // given presence; 0 with no abundance component
  float xi_scale, theta_scale; // of the derivatives
  // On entry the natural parameters, with the constant of Z+ in xi. On return their derivatives.
  float *eta, *xi;
  float *weights; // NULL, or N_WEIGHTS columns for the second derivatives
} SingleTaxon;

// Sums over the samples. The loss leaves out the constant of Z+.
typedef struct {
  double loss, theta, theta_theta;
} SingleSums;

typedef struct {
  SingleSums (*compute_score)(const SingleTaxon *taxon);
} SingleFamily;

SIMD_DECLARE(SingleFamily, single_family);

#endif

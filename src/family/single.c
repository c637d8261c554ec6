#include "family/single.h"
#include "base/simd.h"

#include <math.h>

// Sums move to double precision after this many vectors, before their factors can overflow.
enum { VECTORS_PER_SUM = 64 };

// exp(x) for x <= 0, to a relative 2e-7. The clamp keeps products normal numbers.
SIMD_INLINE vfloat compute_negative_exp(vfloat x) {
  const float rounder = 0x1.8p23F;
  x = vselect_float(x < -30.0F, -30.0F - (vfloat){0}, x) * 1.44269504F;
  const vfloat shifted = x + rounder;
  const vfloat r = x - (shifted - rounder), r2 = r * r;
  const vfloat series =
      (1.00000007F + r * 0.693146967F) +
      r2 * ((0.240221197F + r * 0.0555071327F) + r2 * (0.00967554133F + r * 0.00132764720F));
  return (vfloat)((vfloat_bits)series + ((vfloat_bits)shifted << 23));
}

SIMD_INLINE SingleSums score_segment(const SingleTaxon *taxon, size_t from, size_t to,
                                     bool has_presence, bool needs_hessian) {
  const SingleTaxon inputs = *taxon;
  const float precision = inputs.variance > 0 ? 1 / inputs.variance : 0;
  vfloat squares = {0}, ramps = {0}, d_theta = {0}, d_theta_theta = {0};
  vfloat factors = 1.0F - (vfloat){0};
  for (size_t i = from; i < to; i += FLOAT_LANES) {
    const vfloat mask = vload_float(inputs.mask + i), u = vload_float(inputs.abundance + i);
    const vfloat nu = has_presence ? vload_float(inputs.present + i) : mask;
    const vfloat mean = vload_float(inputs.eta + i) * inputs.variance;
    const vfloat square = mean * mean + inputs.variance;
    vfloat probability = mask, nu_variance = {0};
    squares += nu * (u - mean) * (u - mean);
    if (has_presence) {
      const vfloat logit = vload_float(inputs.xi + i) + 0.5F * vload_float(inputs.eta + i) * mean;
      const vfloat tail = mask * compute_negative_exp((vfloat)((vfloat_bits)logit | 0x80000000U));
      const vfloat_mask negative = logit < 0.0F;
      const vfloat larger = mask / (1.0F + tail), smaller = tail * larger;
      probability = vselect_float(negative, smaller, larger);
      nu_variance = smaller * larger;
      ramps += ((vfloat)(~negative & (vfloat_mask)mask) - nu) * logit;
      factors += factors * tail;
    }
    vstore_float(inputs.eta + i, probability * mean - u);
    vstore_float(inputs.xi + i, (probability - nu) * inputs.xi_scale);
    d_theta += probability * square - u * u;
    if (needs_hessian) {
      const vfloat eta_xi = nu_variance * mean, xi_theta = 0.5F * nu_variance * square;
      float *weights = inputs.weights + i;
      vstore_float(weights + ETA_ETA * inputs.padded,
                   probability * inputs.variance + eta_xi * mean);
      vstore_float(weights + ETA_XI * inputs.padded, eta_xi * inputs.xi_scale);
      vstore_float(weights + XI_XI * inputs.padded,
                   nu_variance * (inputs.xi_scale * inputs.xi_scale));
      vstore_float(weights + ETA_THETA * inputs.padded,
                   (probability * inputs.variance + xi_theta) * mean * inputs.theta_scale);
      vstore_float(weights + XI_THETA * inputs.padded,
                   xi_theta * (inputs.xi_scale * inputs.theta_scale));
      d_theta_theta += probability * inputs.variance * (square - 0.5F * inputs.variance) +
                       0.5F * xi_theta * square;
    }
  }
  double product = 1;
  for (size_t lane = 0; lane < FLOAT_LANES; lane++)
    product *= factors[lane];
  return (SingleSums){vsum_float(0.5F * precision * squares + ramps) + log(product),
                      0.5 * inputs.theta_scale * vsum_float(d_theta),
                      (double)inputs.theta_scale * inputs.theta_scale * vsum_float(d_theta_theta)};
}

SIMD_FN SingleSums compute_score(const SingleTaxon *taxon) {
  const size_t segment = (size_t)VECTORS_PER_SUM * FLOAT_LANES;
  const bool has_presence = taxon->present != NULL;
  SingleSums total = {0, 0, 0};
  for (size_t from = 0; from < taxon->padded; from += segment) {
    const size_t to = from + segment < taxon->padded ? from + segment : taxon->padded;
    const SingleSums sums = taxon->weights != NULL
                                ? score_segment(taxon, from, to, has_presence, true)
                            : has_presence ? score_segment(taxon, from, to, true, false)
                                           : score_segment(taxon, from, to, false, false);
    total.loss += sums.loss;
    total.theta += sums.theta;
    total.theta_theta += sums.theta_theta;
  }
  return total;
}

const SingleFamily SIMD_NAME(single_family) = {compute_score};

// The negative log-likelihood (2.18) of a hurdle over any distribution of the non-zero values,
// fused with its derivatives (E.2.2). Include base/simd.h first.
#ifndef ZIPGM_FAMILY_HURDLE_H
#define ZIPGM_FAMILY_HURDLE_H

#include "family/family.h"

// Z+ and its derivatives: the moments of u and of u^2 / 2 given presence.
typedef struct {
  vdouble log_partition, mean, variance, half_square, mean_half_square, half_square_variance;
} Cumulants;

// `params` points to the family's per-taxon constants.
typedef Cumulants (*CumulantFunction)(vdouble eta, const void *params);

// Each factor is at most 2, so this many vectors of them multiply without overflow.
enum { FACTORS_PER_LOG = 512 };

SIMD_INLINE double sum_hurdle_scores(const Observed *taxon, const Natural *natural,
                                     Derivatives *out, CumulantFunction cumulants,
                                     const void *params, bool has_presence, bool needs_hessian) {
  const Observed observed = *taxon;
  const Natural parameters = *natural;
  const Derivatives buffers = *out;
  vdouble loss = {0}, factors = vset(1);
  for (size_t i = 0, step = 1; i < observed.padded; i += DOUBLE_LANES, step++) {
    const vdouble mask = vload(observed.mask + i);
    const vdouble u = vload(observed.abundance + i);
    const vdouble nu = vload(observed.present + i);
    const vdouble eta = vload(parameters.eta + i);
    const Cumulants moments = cumulants(eta, params);
    const vdouble half_square = 0.5 * u * u;
    vdouble probability = mask, nu_variance = {0};
    loss += nu * (moments.log_partition - eta * u - parameters.theta * half_square);
    if (has_presence) {
      vdouble logit = vload(parameters.xi + i) + moments.log_partition;
      if (observed.offset != NULL)
        logit += vload(observed.offset + i);
      const VLogistic presence = vlogistic(logit);
      probability = mask * presence.probability;
      nu_variance = probability * presence.complement;
      loss += mask * presence.ramp - nu * logit;
      factors *= 1.0 + mask * (presence.factor - 1.0);
      if (step % FACTORS_PER_LOG == 0) {
        loss += vlog(factors);
        factors = vset(1);
      }
    }
    vstore(buffers.eta + i, probability * moments.mean - nu * u);
    vstore(buffers.xi + i, probability - nu);
    vstore(buffers.theta + i, probability * moments.half_square - nu * half_square);
    if (needs_hessian) {
      const vdouble eta_xi = nu_variance * moments.mean;
      const vdouble xi_theta = nu_variance * moments.half_square;
      vstore(buffers.xi_xi + i, nu_variance);
      vstore(buffers.eta_xi + i, eta_xi);
      vstore(buffers.xi_theta + i, xi_theta);
      vstore(buffers.eta_eta + i, probability * moments.variance + eta_xi * moments.mean);
      vstore(buffers.eta_theta + i,
             probability * moments.mean_half_square + xi_theta * moments.mean);
      vstore(buffers.theta_theta + i,
             probability * moments.half_square_variance + xi_theta * moments.half_square);
    }
  }
  return vsum(loss + vlog(factors));
}

SIMD_INLINE double compute_hurdle_score(const Observed *taxon, const Natural *natural,
                                        Derivatives *out, CumulantFunction cumulants,
                                        const void *params) {
  if (out->needs_hessian)
    return sum_hurdle_scores(taxon, natural, out, cumulants, params, taxon->has_presence, true);
  return taxon->has_presence
             ? sum_hurdle_scores(taxon, natural, out, cumulants, params, true, false)
             : sum_hurdle_scores(taxon, natural, out, cumulants, params, false, false);
}

// The xi at which the probability of presence is the taxon's prevalence.
SIMD_INLINE double compute_initial_xi(const Observed *taxon, double eta, CumulantFunction cumulants,
                                      const void *params) {
  if (!taxon->has_presence)
    return 0;
  return log(taxon->prevalence / (1 - taxon->prevalence)) -
         cumulants(vset(eta), params).log_partition[0];
}

#endif

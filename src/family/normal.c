// The normal conditional (2.23), with or without a hurdle, and its score matching (4.47).
#include "base/simd.h"
#include "family/hurdle.h"

typedef struct {
  double variance, log_constant;
} Normal;

SIMD_INLINE Normal build_normal(double theta) {
  const double two_pi = 6.283185307179586477;
  return (Normal){-1 / theta, 0.5 * log(-two_pi / theta)};
}

SIMD_INLINE Cumulants compute_normal_cumulants(vdouble eta, const void *params) {
  const Normal *normal = params;
  const double variance = normal->variance;
  const vdouble mean = eta * variance;
  return (Cumulants){.log_partition = 0.5 * eta * mean + normal->log_constant,
                     .mean = mean,
                     .variance = vset(variance),
                     .half_square = 0.5 * (mean * mean + variance),
                     .mean_half_square = mean * variance,
                     .half_square_variance = variance * (mean * mean + 0.5 * variance)};
}

SIMD_FN double compute_likelihood_score(const Observed *taxon, const Natural *natural,
                                        Derivatives *out) {
  if (!(natural->theta < 0))
    return INFINITY;
  const Normal params = build_normal(natural->theta);
  return compute_hurdle_score(taxon, natural, out, compute_normal_cumulants, &params);
}

SIMD_FN double compute_hyvarinen_score(const Observed *taxon, const Natural *natural,
                                       Derivatives *out) {
  vdouble loss = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble mask = vload(taxon->mask + i);
    const vdouble u = vload(taxon->abundance + i);
    const vdouble derivative = mask * (vload(natural->eta + i) + natural->theta * u);
    loss += mask * natural->theta + 0.5 * derivative * derivative;
    vstore(out->theta + i, mask + derivative * u);
    vstore(out->eta + i, derivative);
    if (out->needs_hessian) {
      vstore(out->eta_eta + i, mask);
      vstore(out->eta_theta + i, u);
      vstore(out->theta_theta + i, u * u);
    }
  }
  return natural->theta < 0 ? vsum(loss) : INFINITY;
}

SIMD_FN void initialise_parameters(const Observed *taxon, double natural[3]) {
  const Normal params = build_normal(-1 / taxon->variance);
  natural[0] = taxon->mean / taxon->variance;
  natural[1] = compute_initial_xi(taxon, natural[0], compute_normal_cumulants, &params);
  natural[2] = -1 / taxon->variance;
}

const Family SIMD_NAME(normal_family) = {compute_likelihood_score, initialise_parameters, NULL,
                                         true, INTERACTIONS_NEGATIVE_DEFINITE};
const Family SIMD_NAME(normal_score_matching_family) = {
    compute_hyvarinen_score, initialise_parameters, NULL, true, INTERACTIONS_NEGATIVE_DEFINITE};

// Presence alone (4.48): the Ising model, and any taxon with no abundance component.
#include "base/simd.h"
#include "family/hurdle.h"

SIMD_INLINE Cumulants get_point_mass_cumulants(vdouble eta, const void *params) {
  (void)eta;
  (void)params;
  return (Cumulants){.mean = vset(0)};
}

SIMD_FN double compute_score(const Observed *taxon, const Natural *natural, Derivatives *out) {
  return compute_hurdle_score(taxon, natural, out, get_point_mass_cumulants, NULL);
}

// Ratio matching (4.49): Brier's score for each taxon's probability of presence.
SIMD_FN double compute_brier_score(const Observed *taxon, const Natural *natural,
                                   Derivatives *out) {
  vdouble loss = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble mask = vload(taxon->mask + i);
    const VLogistic presence = vlogistic(vload(natural->xi + i));
    const vdouble error = mask * presence.probability - vload(taxon->present + i);
    const vdouble derivative = mask * presence.probability * presence.complement;
    loss += error * error;
    vstore(out->xi + i, 2 * error * derivative);
    // The second derivative has a further term, of either sign, whose mean is zero.
    if (out->needs_hessian)
      vstore(out->xi_xi + i, 2 * derivative * derivative);
  }
  return vsum(loss);
}

SIMD_FN void initialise_parameters(const Observed *taxon, double natural[3]) {
  natural[1] = compute_initial_xi(taxon, 0, get_point_mass_cumulants, NULL);
}

const Family SIMD_NAME(bernoulli_family) = {.compute_score = compute_score,
                                            .initialise = initialise_parameters};
const Family SIMD_NAME(ratio_matching_family) = {.compute_score = compute_brier_score,
                                                 .initialise = initialise_parameters};

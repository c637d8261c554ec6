// The local scores (4.51), (4.57) and (4.62), which need no normalising sum. With
// r(x) = (x + 1) p(x + 1) / p(x), a count x scores r(x)^2 / 2 - x r(x - 1).
//
// They are not convex, so the expected second derivatives replace the observed ones.
#include "base/simd.h"
#include "family/family.h"

// A rate that matches its count scores -x^2 / 2. This many times that means a divergent rate.
#define DIVERGENCE_FACTOR 1e3

SIMD_INLINE vdouble compute_capped_rate(vdouble log_rate) {
  return vexp(vmin(log_rate, vset(200)));
}

SIMD_INLINE vdouble vsqrt(vdouble x) {
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    x[lane] = sqrt(x[lane]);
  return x;
}

SIMD_INLINE double sum_and_check_loss(vdouble loss, vdouble squares, Derivatives *out) {
  out->has_diverged = vsum(loss) < -DIVERGENCE_FACTOR * vsum(squares) / 2;
  return vsum(loss);
}

// The Poisson r is exp(eta), and 0 at the truncation.
SIMD_FN double compute_poisson_score(const Observed *taxon, const Natural *natural,
                                     Derivatives *out) {
  vdouble loss = {0}, squares = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble mask = vload(taxon->mask + i);
    const vdouble x = mask * (vload(taxon->abundance + i) + taxon->shift);
    const vdouble rate = mask * compute_capped_rate(vload(natural->eta + i));
    const vdouble squared_rate =
        vselect(vless(x, vset(taxon->truncation - 0.5)), rate * rate, vset(0));
    loss += 0.5 * squared_rate - x * rate;
    squares += x * x;
    vstore(out->eta + i, squared_rate - x * rate);
    if (out->needs_hessian)
      vstore(out->eta_eta + i, squared_rate);
  }
  return sum_and_check_loss(loss, squares, out);
}

// From root t to root t + h, log r is h (eta + theta (u + h / 2)), where u = t - shift.
SIMD_FN double compute_square_root_score(const Observed *taxon, const Natural *natural,
                                         Derivatives *out) {
  vdouble loss = {0}, squares = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble mask = vload(taxon->mask + i), eta = vload(natural->eta + i);
    const vdouble u = vload(taxon->abundance + i), root = u + taxon->shift, x = mask * root * root;
    const vdouble next_increment = 1.0 / (vsqrt(x + 1.0) + root);
    const vdouble last_increment =
        1.0 / vmax(vsqrt(vselect(vless(x, vset(1.5)), vset(0), x - 1.0)) + root, vset(1));
    const vdouble next_theta_increment = next_increment * (u + 0.5 * next_increment),
                  last_theta_increment = last_increment * (u - 0.5 * last_increment);
    const vdouble rate = mask * compute_capped_rate(next_increment * eta +
                                                    next_theta_increment * natural->theta),
                  squared_rate = rate * rate;
    const vdouble cross_term =
        x * compute_capped_rate(last_increment * eta + last_theta_increment * natural->theta);
    loss += 0.5 * squared_rate - cross_term;
    squares += x * x;
    vstore(out->eta + i, squared_rate * next_increment - cross_term * last_increment);
    vstore(out->theta + i, squared_rate * next_theta_increment - cross_term * last_theta_increment);
    if (out->needs_hessian) {
      vstore(out->eta_eta + i, squared_rate * next_increment * next_increment);
      vstore(out->eta_theta + i, squared_rate * next_increment * next_theta_increment);
      vstore(out->theta_theta + i, squared_rate * next_theta_increment * next_theta_increment);
    }
  }
  return sum_and_check_loss(loss, squares, out);
}

const Family SIMD_NAME(poisson_local_family) = {.compute_score = compute_poisson_score,
                                                .initialise = initialise_poisson,
                                                .interactions = INTERACTIONS_NOT_POSITIVE};
const Family SIMD_NAME(tpoisson_local_family) = {.compute_score = compute_poisson_score,
                                                 .initialise = initialise_poisson};
const Family SIMD_NAME(sqpoisson_local_family) = {.compute_score = compute_square_root_score,
                                                  .initialise = initialise_square_root,
                                                  .has_theta = true};

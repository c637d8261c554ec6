// Poisson conditionals on the counts from 0 or 1 up to T* or infinity: (2.26), (2.27), (4.50)
// and (4.55).
#include "base/random.h"
#include "base/simd.h"
#include "family/hurdle.h"

#include <Rmath.h>

// Up to this truncation, summing over the counts is quicker than the distribution function.
enum { MAX_SUMMED_TRUNCATION = 64 };
// The continued fraction reaches double precision at this depth, from 3 standard deviations on.
enum { FRACTION_DEPTH = 60 };

typedef struct {
  double shift, truncation;
  double max_untruncated_rate; // below it the mass above T* is below the rounding error
  bool is_zero_truncated;
} CountParams;

SIMD_INLINE CountParams build_count_distribution(const Observed *taxon, bool is_zero_truncated) {
  const double max_count = taxon->truncation;
  // Chernoff's bound on the upper tail is under exp(-40) for either rate.
  const double max_untruncated_rate = isinf(max_count) ? INFINITY
                                                       : fmax(max_count - sqrt(80 * max_count),
                                                              max_count * exp(-1 - 40 / max_count));
  return (CountParams){taxon->shift, max_count, max_untruncated_rate, is_zero_truncated};
}

typedef struct {
  double log_partition, mean, variance;
} TruncatedMoments;

// The moments on the counts from 0 to T, at a cost that is bounded in T.
SIMD_FN TruncatedMoments compute_truncated_moments(double eta, double rate, double max_count) {
  if (rate > max_count + 3 * sqrt(max_count)) {
    // The ratios of successive factorial moments of T - x form a continued fraction. Unlike the
    // distribution function, it does not cancel when nearly all the mass is at T.
    double ratio = 0, next_ratio = 0;
    for (size_t depth = (size_t)fmin(max_count, FRACTION_DEPTH); depth > 0; depth--) {
      const double m = (double)depth;
      next_ratio = ratio;
      ratio = m * (max_count - m + 1) / (rate - max_count + 2 * m + ratio);
    }
    return (TruncatedMoments){eta * max_count - get_log_factorial(max_count) -
                                  log1p((ratio - max_count) / rate),
                              max_count - ratio, ratio * (1 + next_ratio - ratio)};
  }
  double log_partition, last_mass;
  if (max_count <= MAX_SUMMED_TRUNCATION) {
    double term = 1, sum = 0;
    for (size_t x = 1; x <= (size_t)max_count; x++)
      sum += term *= rate / (double)x;
    log_partition = log1p(sum);
    last_mass = term / (1 + sum);
  } else {
    const double log_mass = Rf_ppois(max_count, rate, 1, 1);
    log_partition = rate + log_mass;
    last_mass = exp(Rf_dpois(max_count, rate, 1) - log_mass);
  }
  const double mean = rate * (1 - last_mass);
  return (TruncatedMoments){log_partition, mean, mean - rate * last_mass * (max_count - mean)};
}

SIMD_INLINE Cumulants compute_count_cumulants(vdouble eta, const void *counts) {
  const CountParams *params = counts;
  // The cap keeps squares finite; a loss that large is rejected by every line search.
  const vdouble rate = vexp(vmin(eta, vset(200)));
  Cumulants moments = {.log_partition = rate, .mean = rate, .variance = rate};
  for (size_t lane = 0; lane < DOUBLE_LANES && params->max_untruncated_rate < INFINITY; lane++)
    if (rate[lane] > params->max_untruncated_rate) {
      const TruncatedMoments exact =
          compute_truncated_moments(eta[lane], rate[lane], params->truncation);
      moments.log_partition[lane] = exact.log_partition;
      moments.mean[lane] = exact.mean;
      moments.variance[lane] = exact.variance;
    }
  if (params->is_zero_truncated) {
    // The mass off zero, 1 - exp(-Z), cancels for a small Z, where its series takes over.
    const vbits is_small = vless(moments.log_partition, vset(0.01));
    const vdouble z = vmin(moments.log_partition, vset(0.01));
    const vdouble series =
        z * (1.0 - z / 2 * (1.0 - z / 3 * (1.0 - z / 4 * (1.0 - z / 5 * (1.0 - z / 6)))));
    const vdouble nonzero = vselect(is_small, series, 1.0 - vexp(-moments.log_partition));
    const vdouble mean = moments.mean / nonzero;
    moments.log_partition += vlog(nonzero) + vmin(eta + 600.0, vset(0));
    moments.variance = vselect(is_small, mean * z * (0.5 - z / 12),
                               moments.variance / nonzero - mean * (mean - moments.mean));
    moments.mean = mean;
  }
  moments.log_partition -= params->shift * eta;
  moments.mean -= params->shift;
  return moments;
}

SIMD_FN double compute_poisson_score(const Observed *taxon, const Natural *natural,
                                     Derivatives *out) {
  const CountParams params = build_count_distribution(taxon, false);
  return sum_hurdle_scores(taxon, natural, out, compute_count_cumulants, &params, false,
                           out->needs_hessian);
}

SIMD_FN double compute_inflated_score(const Observed *taxon, const Natural *natural,
                                      Derivatives *out) {
  const CountParams params = build_count_distribution(taxon, true);
  return compute_hurdle_score(taxon, natural, out, compute_count_cumulants, &params);
}

SIMD_FN void initialise_inflated(const Observed *taxon, double natural[3]) {
  const CountParams params = build_count_distribution(taxon, true);
  // Close to the rate whose zero-truncated mean is the taxon's, for small means and for large.
  natural[0] = log(taxon->shift - exp(1 - taxon->shift));
  natural[1] = compute_initial_xi(taxon, natural[0], compute_count_cumulants, &params);
}

SIMD_FN void compute_inflated_offsets(const Observed *taxon, const double *eta, double *offset) {
  const CountParams params = build_count_distribution(taxon, true);
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES)
    vstore(offset + i, -compute_count_cumulants(vload(eta + i), &params).log_partition);
}

const Family SIMD_NAME(poisson_family) = {compute_poisson_score, initialise_poisson, NULL, false,
                                          INTERACTIONS_NOT_POSITIVE};
const Family SIMD_NAME(tpoisson_family) = {compute_poisson_score, initialise_poisson, NULL, false,
                                           INTERACTIONS_UNCONSTRAINED};
const Family SIMD_NAME(zero_inflated_poisson_family) = {compute_inflated_score, initialise_inflated,
                                                        compute_inflated_offsets, false,
                                                        INTERACTIONS_NOT_POSITIVE};
const Family SIMD_NAME(zero_inflated_tpoisson_family) = {
    compute_inflated_score, initialise_inflated, compute_inflated_offsets, false,
    INTERACTIONS_UNCONSTRAINED};

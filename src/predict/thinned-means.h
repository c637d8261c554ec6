// The expectations of one count under thinning, at a vector of a block's rates.
#ifndef ZIPGM_PREDICT_THINNED_MEANS_H
#define ZIPGM_PREDICT_THINNED_MEANS_H

#include "base/simd.h"
#include "predict/depth-reduction.h"

#include <Rmath.h>
#include <math.h>

// A sum over the binomial distribution ends when this mass is left, under the error of the series.
static const double NEGLIGIBLE_MASS = 1e-4;

// The expectations of one entry, at a vector of rates.
typedef struct {
  vdouble value, presence;
} EntryMeans;

struct SampleBlock {
  DepthReduction reduction;
  // From this mean on, a count is undetected with probability under 1e-4, and three terms of a
  // series in its moments give the mean of its logarithm to 0.002.
  double min_series_mean;
  size_t n_terms;
  double *statistics, *reciprocals; // of the counts under n_terms
  // These have a slot for each rate of each sample: `length` in all, and `stride` with padding.
  size_t length, stride;
  double *rate, *offset, *log_rate, *inverse, *odds, *log_complement;
  // Such a row for each count up to `max_count`, once they are tabulated.
  size_t max_count;
  double *values, *presences;
  bool is_tabulated;
  // The workspace of one taxon, for the entries that are not tabulated.
  int *pending, *summed;
  double *logs, *inverses;
  vdouble *masses;
  EntryMeans *means;
};

// The normal approximation to the mean of a truncated count.
SIMD_FN double compute_truncated_mean(double mean, double sd, double truncation) {
  const double z = (mean - truncation) / sd;
  if (!(fabs(z) < 8))
    return fmin(mean, truncation);
  return mean - sd * (z * erfc(-z / sqrt(2)) / 2 + exp(-z * z / 2) * M_1_SQRT_2PI);
}

// The delta method to fourth order, at the rates from `index`.
SIMD_INLINE EntryMeans expand_in_moments(const SampleBlock *block, double reads, double log_reads,
                                         double inverse_reads, size_t index) {
  const vdouble rate = vload(block->rate + index), mean = reads * rate;
  const vdouble inverse = inverse_reads * vload(block->inverse + index);
  // The central moments of count / mean.
  const vdouble second = (1.0 - rate) * inverse, third = second * (1.0 - 2.0 * rate) * inverse;
  if (block->reduction.statistic == STATISTIC_LOG)
    return (EntryMeans){log_reads + vload(block->log_rate + index) - second * 0.5 +
                            third * (1.0 / 3) - 0.75 * second * second,
                        vset(1)};
  vdouble value = 1.0 - second / 8 + third / 16 - 15.0 / 128 * second * second;
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    value[lane] = block->reduction.statistic == STATISTIC_ROOT
                      ? value[lane] * sqrt(mean[lane])
                      : compute_truncated_mean(mean[lane], mean[lane] * sqrt(second[lane]),
                                               block->reduction.truncation);
  return (EntryMeans){value, vset(1)};
}

// The lanes in which that series is not accurate.
SIMD_INLINE vbits find_small_means(const SampleBlock *block, double reads, size_t index) {
  const vdouble rate = vload(block->rate + index);
  return vless(reads * rate, vset(block->min_series_mean)) & vless(rate, vset(1 - 1e-9));
}

// Replaces the `series` in the lanes of `mask` by sums over the binomial distribution, whose
// probability of 0 is `mass`. Without `exits_early` the loop's length is predictable.
SIMD_INLINE EntryMeans sum_binomial_terms(const SampleBlock *block, double size, size_t index,
                                          vdouble mass, vbits mask, EntryMeans series,
                                          bool exits_early) {
  const size_t min_count = (size_t)block->reduction.min_count;
  const size_t end = exits_early ? block->n_terms : (size_t)size + 1;
  const vdouble odds = vload(block->odds + index);
  // The mass at 0 nears underflow only if almost every read is retained.
  mask &= vless(vset(1e-250), mass);
  vdouble remaining = 1.0 - mass, trials = size * odds;
  EntryMeans sums = {vset(0), remaining};
  for (size_t count = 1; count < end; count++) {
    const vbits is_open = vless(vset(NEGLIGIBLE_MASS), remaining);
    if (exits_early && !vany(mask & is_open))
      break;
    mass *= trials * block->reciprocals[count];
    trials -= odds;
    remaining -= mass;
    if (count < min_count)
      sums.presence = vselect(is_open, vmax(remaining, vset(0)), sums.presence);
    else
      sums.value += (vdouble)(is_open & (vbits)mass) * block->statistics[count];
  }
  return (EntryMeans){vselect(mask, sums.value, series.value),
                      vselect(mask, sums.presence, series.presence)};
}

#endif

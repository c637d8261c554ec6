#include "network/kernels.h"

#include "base/simd.h"

enum { SCORE_VECTORS = sizeof(SampleScore) / sizeof(vdouble) };
// Factors of at most 2 are multiplied over this many samples before one logarithm is taken.
enum { LOG_STRIDE = 1024 };

SIMD_FN void sum_taxon_scores(const TaxonTable *table, size_t taxon, const SampleScore *scores,
                              SampleScore sums[3]) {
  vdouble unweighted[SCORE_VECTORS] = {0}, linear[SCORE_VECTORS] = {0}, square[SCORE_VECTORS] = {0};
  for (int entry = table->start[taxon]; entry < table->start[taxon + 1]; entry++) {
    const double abundance = table->abundance[entry];
    const double *score = (const double *)(scores + table->row[entry]);
    for (size_t k = 0; k < SCORE_VECTORS; k++) {
      const vdouble term = vload(score + k * DOUBLE_LANES);
      const vdouble product = term * abundance;
      unweighted[k] += term;
      linear[k] += product;
      square[k] += product * abundance;
    }
  }
  memcpy(sums, unweighted, sizeof *sums);
  memcpy(sums + 1, linear, sizeof *sums);
  memcpy(sums + 2, square, sizeof *sums);
}

typedef struct {
  vdouble sum, product;
} Softplus;

SIMD_INLINE void accumulate_softplus(Softplus *total, VLogistic term, size_t index) {
  total->sum += term.ramp;
  total->product *= term.factor;
  if (index % LOG_STRIDE == LOG_STRIDE - DOUBLE_LANES)
    *total = (Softplus){total->sum + vlog(total->product), vset(1)};
}

SIMD_INLINE double reduce_softplus(Softplus total) {
  return vsum(total.sum + vlog(total.product));
}

SIMD_FN double evaluate_logistic(size_t length, const double *logit, const double *response,
                                 double *probability, double *residual, double *weight) {
  Softplus total = {vset(0), vset(1)};
  for (size_t i = 0; i < length; i += DOUBLE_LANES) {
    const VLogistic term = vlogistic(vload(logit + i));
    vstore(probability + i, term.probability);
    vstore(residual + i, vload(response + i) - term.probability);
    vstore(weight + i, term.probability * term.complement);
    accumulate_softplus(&total, term, i);
  }
  return reduce_softplus(total);
}

SIMD_FN Cumulant evaluate_cumulant(size_t length, const double *logit, const double *weight,
                                   double tilt) {
  Softplus total = {vset(0), vset(1)};
  vdouble derivative = vset(0), curvature = vset(0);
  for (size_t i = 0; i < length; i += DOUBLE_LANES) {
    const vdouble x = vload(weight + i);
    const VLogistic term = vlogistic(vload(logit + i) + tilt * x);
    const vdouble mean = term.probability * x;
    derivative += mean;
    curvature += mean * term.complement * x;
    accumulate_softplus(&total, term, i);
  }
  return (Cumulant){reduce_softplus(total), vsum(derivative), vsum(curvature)};
}

SIMD_FN PairMoments sum_pair_moments(size_t length, const double *pair, const double *weight,
                                     const double *residual) {
  vdouble score[N_COMPONENTS] = {0}, unweighted[3] = {0}, weighted[3] = {0}, sandwich[3] = {0};
  for (size_t i = 0; i < length; i += DOUBLE_LANES) {
    const vdouble a = vload(pair + i), b = vload(pair + length + i);
    const vdouble w = vload(weight + i), r = vload(residual + i);
    const vdouble squares[3] = {a * a, a * b, b * b};
    score[0] += a * r;
    score[1] += b * r;
#pragma GCC unroll 3
    for (size_t k = 0; k < 3; k++) {
      unweighted[k] += squares[k];
      weighted[k] += squares[k] * w;
      sandwich[k] += squares[k] * (r * r);
    }
  }
  return (PairMoments){{vsum(score[0]), vsum(score[1])},
                       {vsum(unweighted[0]), vsum(unweighted[1]), vsum(unweighted[2])},
                       {vsum(weighted[0]), vsum(weighted[1]), vsum(weighted[2])},
                       {vsum(sandwich[0]), vsum(sandwich[1]), vsum(sandwich[2])}};
}

// A presence's square is replaced by its mean in the scale. Otherwise the few samples that contain
// two rare taxa would be fitted exactly, and leave no variance.
SIMD_FN ProductTotals multiply_residuals(size_t length, const double *restrict a,
                                         const double *restrict b, bool has_mixed,
                                         const double *first, const double *second,
                                         ResidualProducts result) {
  const double c[] = {a[0] * b[0], has_mixed * a[0] * b[1], has_mixed * a[1] * b[0], a[1] * b[1]};
  const double d[] = {c[0] * c[0], c[1] * c[1], c[2] * c[2], c[3] * c[3]};
  vdouble total_product = vset(0), total_scale = vset(0), first_norm = vset(0),
          second_norm = vset(0);
  for (size_t i = 0; i < length; i += DOUBLE_LANES) {
    vdouble x[2 * N_COMPONENTS], y[2 * N_COMPONENTS];
    FOR_EACH (k, 4) {
      x[k] = vload(first + k * length + i);
      y[k] = vload(second + k * length + i);
    }
    const vdouble product = x[0] * (c[0] * y[0] + c[1] * y[1]) + x[1] * (c[2] * y[0] + c[3] * y[1]);
    const vdouble with_abundance = d[0] * y[2] + d[1] * y[3];
    const vdouble information = x[2] * with_abundance + x[3] * (d[2] * y[2] + d[3] * y[3]);
    const vdouble scale = information + 0.5 * ((x[0] * x[0] - x[2]) * with_abundance +
                                               (y[0] * y[0] - y[2]) * (d[0] * x[2] + d[2] * x[3]));
    vstore(result.product + i, product);
    vstore(result.scale + i, scale);
    vstore(result.information + i, information);
    total_product += product;
    total_scale += scale;
    first_norm += a[0] * a[0] * x[0] * x[0] + a[1] * a[1] * x[1] * x[1];
    second_norm += b[0] * b[0] * y[0] * y[0] + b[1] * b[1] * y[1] * y[1];
  }
  return (ProductTotals){vsum(total_product), vsum(total_scale),
                         vsum(first_norm) * vsum(second_norm)};
}

SIMD_FN LabelScore score_labels(size_t length, const double *value, const double *member,
                                const double *probability, const double *mask, double odds_ratio,
                                double *terms) {
  vdouble score = vset(0), variance = vset(0);
  for (size_t i = 0; i < length; i += DOUBLE_LANES) {
    const vdouble x = vload(value + i), base = vload(probability + i);
    const vdouble change = (odds_ratio - 1) * vload(mask + i) * base;
    const vdouble shifted = (base + change) / (1.0 + change);
    const vdouble term = x * (vload(member + i) - shifted);
    vstore(terms + i, term);
    score += term;
    variance += x * x * (shifted - shifted * shifted);
  }
  return (LabelScore){vsum(score), vsum(variance)};
}

const NetworkKernels SIMD_NAME(network_kernels) = {sum_taxon_scores,   evaluate_logistic,
                                                   evaluate_cumulant,  sum_pair_moments,
                                                   multiply_residuals, score_labels};

#include "score/cumulants.h"

#include "base/cpu.h"
#include "base/vector.h"

#include <R_ext/Utils.h>
#include <math.h>

// A sandwich whose relative variance is under this cannot differ from the permutation variance.
static const double min_noise = 1e-6;
// A variance under this fraction of the product of the squared norms is rounding error: the feature
// varies only in blocks where the contrast does not.
static const double min_variance_fraction = 1e-20;
// Agreements that differ by less than this fraction are tied, so rounding error cannot order them.
static const double tie_tolerance = 1e-10;

// One feature's sandwich variance over that of permutation.
typedef struct {
  double ratio;
  double noise;     // the null variance of the ratio; NaN where it cannot vary
  double agreement; // the squared score over its sandwich variance
} VarianceRatio;

// The distribution of the ratios of one contrast, in units of their null standard deviations.
typedef struct {
  double mean, variance;
} RatioPrior;

typedef struct {
  double size; // at least 1
  double df;   // with which the feature's own data estimate it
} DesignEffect;

static VarianceRatio compute_variance_ratio(const ScoreSums *sums, size_t index,
                                            double noise_offset, double squared_norms) {
  const double inverse = 1 / sums->variance[index], score = sums->score[index];
  const double coefficient = sums->third[index] * inverse;
  const double noise =
      (sums->noise[index] - sums->third[index] * coefficient) * inverse * inverse + noise_offset;
  if (!(sums->variance[index] > min_variance_fraction * squared_norms && noise >= min_noise))
    return (VarianceRatio){NAN, NAN, NAN};
  return (VarianceRatio){(sums->sandwich[index] - coefficient * score) * inverse, noise,
                         score * score / sums->sandwich[index]};
}

static inline double get_prior_ratio(const VarianceRatio *x, double mean_deviation) {
  return max_double(1 + sqrt(x->noise) * mean_deviation, 1);
}

// A true effect inflates the sandwich. So the prior comes from the half of the features whose units
// agree least in direction, which under the null says nothing of the sandwich's size.
static RatioPrior estimate_ratio_prior(size_t n, const VarianceRatio *ratios, double *workspace) {
  size_t count = 0;
  for (size_t j = 0; j < n; j++)
    if (!isnan(ratios[j].agreement))
      workspace[count++] = ratios[j].agreement;
  if (count == 0)
    return (RatioPrior){NAN, NAN};
  rPsort(workspace, (int)count, (int)(count - 1) / 2);
  const double median = workspace[(count - 1) / 2] * (1 + tie_tolerance);
  double mean = 0, variance = 0, training_count = 0;
  for (size_t j = 0; j < n; j++)
    if (ratios[j].agreement <= median) {
      mean += workspace[j] = (ratios[j].ratio - 1) / sqrt(ratios[j].noise);
      training_count++;
    }
  mean /= training_count;
  for (size_t j = 0; j < n; j++)
    if (ratios[j].agreement <= median) {
      const double expected = get_prior_ratio(ratios + j, mean);
      variance += (workspace[j] - mean) * (workspace[j] - mean) - expected * expected;
    }
  return (RatioPrior){mean, max_double(variance / training_count, 0)};
}

// The empirical Bayes estimate.
static DesignEffect shrink_design_effect(const VarianceRatio *x, RatioPrior prior) {
  if (isnan(x->noise) || isnan(prior.mean))
    return (DesignEffect){1, INFINITY};
  const double expected = get_prior_ratio(x, prior.mean);
  const double data_weight = prior.variance / (prior.variance + expected * expected);
  return (DesignEffect){max_double(expected + data_weight * (x->ratio - expected), 1),
                        2 / (data_weight * x->noise)};
}

// The sandwich treats ranks as independent, which is right only if the contrast leaves their
// dispersion unchanged (Brunner and Munzel 2000). To second order, it misses 4/7 of the squared
// correlation between the contrast and the squared ranks.
static double estimate_rank_dependence(const ScoreSums *sums, size_t index, const double *powers,
                                       double contrast_squares, double n, double df) {
  const double coefficient = powers[1] / powers[0];
  // What remains of the squares, given their mean and the ranks themselves.
  const double remainder = powers[2] - powers[0] * powers[0] / n - coefficient * powers[1];
  if (!(remainder > 1e-9 * powers[2] && contrast_squares > 0))
    return 0;
  const double covariance = sums->dispersion[index] - coefficient * sums->score[index];
  const double squared = covariance * covariance / (contrast_squares * remainder);
  return 4.0 / 7 * ((squared < 1 ? squared : 1) - 1 / (df + 1));
}

// Adds one stratum to the row of contrast k. Until standardise_cumulants(), `skewness` and
// `kurtosis` hold cumulants, and `df` the denominator of Satterthwaite's formula.
static void add_stratum(const CumulantProblem *problem, size_t s, size_t k, VarianceRatio *ratios,
                        double *workspace, const ScoreCumulants *result) {
  const Stratum *stratum = problem->design->strata + s;
  const ScoreCoefficients *a = problem->design->coefficients + s;
  const ScoreSums *sums = problem->sums + s;
  const size_t m = problem->design->n_contrasts, n = stratum->n_members;
  const bool is_last = stratum->block == NULL;
  const double df = problem->residual_df[s], fourth_offset = is_last ? a->fourth_offset[k] : 0;
  const double contrast_squares = VECTOR->dot(n, a->contrast + k * n, a->contrast + k * n);
  for (size_t j = 0; j < problem->n_features; j++) {
    double feature_squares = 0;
    for (size_t other = 0; other < problem->design->n_strata; other++)
      feature_squares += problem->sums[other].powers[3 * j];
    ratios[j] = compute_variance_ratio(sums, j * m + k, is_last ? a->noise_offset[k] : 0,
                                       contrast_squares * feature_squares);
  }
  const RatioPrior prior = estimate_ratio_prior(problem->n_features, ratios, workspace);
  for (size_t j = 0, index = k; j < problem->n_features; j++, index += m) {
    const double *powers = sums->powers + 3 * j;
    DesignEffect effect = shrink_design_effect(ratios + j, prior);
    if (problem->are_ranks && is_last)
      effect.size += estimate_rank_dependence(sums, index, powers, contrast_squares, (double)n, df);
    const double variance = sums->variance[index] * effect.size, squared = variance * variance;
    result->score[index] += sums->score[index];
    result->variance[index] += variance;
    result->skewness[index] += sums->third[index] * effect.size * sqrt(effect.size);
    result->kurtosis[index] += sums->fourth[index] * effect.size * effect.size +
                               (fourth_offset - 6 / (effect.df + 2)) * squared;
    result->df[index] += squared / (effect.df < df ? effect.df : df);
    result->norm[index] += sqrt(contrast_squares * powers[0]);
  }
}

// A score that cannot vary gets an infinite variance, and so a deviate of 0.
static void standardise_cumulants(const ScoreCumulants *result, size_t index) {
  const double variance = result->variance[index] > 0 ? result->variance[index] : INFINITY;
  result->variance[index] = variance;
  result->skewness[index] /= variance * sqrt(variance);
  result->kurtosis[index] /= variance * variance;
  result->df[index] = max_double(variance * variance / result->df[index], 1);
}

void compute_cumulants(Task *task, const CumulantProblem *problem, size_t first, size_t end,
                       const ScoreCumulants *result) {
  VarianceRatio *ratios = TASK_NEW(task, VarianceRatio, problem->n_features);
  double *workspace = TASK_NEW(task, double, problem->n_features);
  for (size_t k = first; k < end; k++) {
    for (size_t s = 0; s < problem->design->n_strata; s++)
      add_stratum(problem, s, k, ratios, workspace, result);
    for (size_t j = 0; j < problem->n_features; j++)
      standardise_cumulants(result, j * problem->design->n_contrasts + k);
    task_checkpoint(task);
  }
}

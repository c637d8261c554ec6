#include "taxa/effects.h"

#include "base/cpu.h"
#include "base/small.h"

#include <math.h>
#include <string.h>

// Each class gets this many further samples that have the taxon, at its mean abundance. That is
// Kerman's (2011) neutral prior, and makes the estimate finite where a class lacks the taxon.
static const double pseudo_samples = 1.0 / 3;
// The correction for the detection limit is noisy where nearly all counts are at that limit.
static const double max_limit_correction = 2;
// A test needs a mean that is never 0, but nothing that could pass for data.
static const double negligible_read = 1e-4;

EffectWorkspace new_effect_workspace(Task *task, const ModelMatrix *model, const double *offset,
                                     const double *leverage, double min_count) {
  double *size = TASK_NEW(task, double, model->n_clusters);
  double *cluster_weight = TASK_NEW(task, double, model->n);
  for (size_t i = 0; i < model->n; i++)
    size[model->cluster[i]]++;
  const double variance = model->is_within ? 0 : model->cluster_variance;
  double *pseudo_presence = TASK_NEW(task, double, model->n);
  for (size_t i = 0; i < model->n; i++) {
    cluster_weight[i] = (1 + variance) / (1 + variance * size[model->cluster[i]]);
    // Pseudo-samples count as independent ones.
    const double pseudo_weight = pseudo_samples * fmin(leverage[i] / cluster_weight[i], 1);
    pseudo_presence[i] = pseudo_weight / (1 + pseudo_weight);
  }
  return (EffectWorkspace){.fit = new_regression(task, model),
                           .measured_fit = new_regression(task, model),
                           .pseudo_presence = pseudo_presence,
                           .offset = offset,
                           .leverage = leverage,
                           .min_count = min_count,
                           .cluster_weight = cluster_weight,
                           .response = TASK_NEW(task, double, model->n),
                           .mean = TASK_NEW(task, double, model->n),
                           .weight = TASK_NEW(task, double, model->n),
                           .working = TASK_NEW(task, double, model->n),
                           .coef = TASK_NEW(task, double, model->n_columns),
                           .presence_errors = size};
}

// Sets `values` to 1 in the samples that have the taxon.
static void mark_present_samples(const TaxonColumn *taxon, double *values) {
  for (size_t k = 0; k < taxon->n_present; k++)
    values[taxon->present[k]] = 1;
}

// The log ratio of prevalences. Each cluster's contribution to its error is left in
// `presence_errors`.
static Coefficient estimate_prevalence_ratio(EffectWorkspace *work, const TaxonColumn *taxon,
                                             size_t column) {
  WeightedFit *fit = &work->fit;
  const ModelMatrix *model = fit->model;
  for (size_t i = 0; i < model->n; i++) {
    work->response[i] = work->pseudo_presence[i];
    work->mean[i] = 1;
  }
  mark_present_samples(taxon, work->response);
  fit_log_linear(fit, taxon->is_measured, model->cluster_variance, work->response, work->mean,
                 work->weight, work->working, work->coef);
  if (isnan(compute_regression_influence(fit, column)))
    return (Coefficient){NAN, NAN, NAN};
  memset(work->presence_errors, 0, model->n_clusters * sizeof(double));
  double variance = 0;
  for (size_t i = 0; i < model->n; i++) {
    const double influence = taxon->is_measured[i] * fit->influence[i];
    work->presence_errors[model->cluster[i]] += influence * (work->response[i] - work->mean[i]);
    // The pseudo-samples are as uncertain as real ones.
    variance += (double)(taxon->values[i] == 0) * influence * influence * work->response[i] *
                max_double(1 - work->mean[i], 0) / work->cluster_weight[i];
  }
  const double clusters = (double)model->n_clusters, df = max_double(clusters - 2, 1);
  variance +=
      compute_dot(model->n_clusters, work->presence_errors, work->presence_errors) * clusters / df;
  return (Coefficient){work->coef[column], variance, df};
}

typedef struct {
  double factor, variance;
} LimitCorrection;

// Lowering an abundance removes the smallest counts, so the mean log of the others falls by less.
// This is the factor that makes the two components add up, from their derivatives under thinning.
// It is a ratio of two sums over the samples, whose variance is that of the delta method.
static LimitCorrection compute_limit_correction(const EffectWorkspace *work,
                                                const TaxonColumn *taxon) {
  const WeightedFit *fit = &work->fit;
  double retained = 0, derivative = 0, squares = 0;
  for (size_t k = 0; k < taxon->n_present; k++) {
    const int i = taxon->present[k];
    const double count = taxon->values[i], weight = fabs(fit->influence[i]);
    const bool is_at_limit = count < work->min_count + 1;
    const double retained_term = weight * (is_at_limit ? 1 - count : 1);
    // The second is within 2% of count * log(count / (count - 1)).
    const double derivative_term =
        weight * count * (is_at_limit ? fit->residual[i] : 1 / (count - 0.55));
    retained += retained_term;
    derivative += derivative_term;
    squares += (retained_term - derivative_term) * (retained_term - derivative_term);
  }
  const double zero_count =
      compute_dot(fit->model->n, taxon->is_measured, taxon->is_measured) - (double)taxon->n_present;
  if (!(zero_count > 0 && derivative > 0))
    return (LimitCorrection){1, 0};
  const double factor = fmin(max_double(retained / derivative, 1), max_limit_correction);
  // A factor that is confined to a range has a standard deviation of at most half of it.
  const double max_sd = (max_limit_correction - 1) / 2;
  return (LimitCorrection){
      factor, fmin(factor * factor * squares / (derivative * derivative), max_sd * max_sd)};
}

// Centres the response of the samples that have the taxon. The pseudo-samples lie at that mean.
static void centre_present_samples(EffectWorkspace *work, const TaxonColumn *taxon) {
  double sum = 0;
  for (size_t k = 0; k < taxon->n_present; k++)
    sum += work->response[taxon->present[k]];
  const double mean = sum / (double)taxon->n_present;
  for (size_t k = 0; k < taxon->n_present; k++)
    work->response[taxon->present[k]] -= mean;
}

// The coefficient of the log abundance where present, and in `correction` its factor.
static Coefficient estimate_log_abundance(EffectWorkspace *work, const TaxonColumn *taxon,
                                          size_t column, LimitCorrection *correction) {
  WeightedFit *fit = &work->fit;
  const size_t n = fit->model->n;
  for (size_t i = 0; i < n; i++) {
    work->weight[i] = taxon->is_measured[i] * pseudo_samples * work->leverage[i];
    work->response[i] = 0;
  }
  mark_present_samples(taxon, work->weight);
  for (size_t k = 0; k < taxon->n_present; k++)
    work->response[taxon->present[k]] = log(taxon->values[taxon->present[k]]);
  set_regression_weights(fit, work->weight, fit->model->cluster_variance);
  const double unit_variance = compute_regression_influence(fit, column);
  centre_present_samples(work, taxon);
  solve_regression(fit, work->response, NULL);
  *correction = compute_limit_correction(work, taxon);
  for (size_t k = 0; k < taxon->n_present; k++)
    work->response[taxon->present[k]] -= work->offset[taxon->present[k]] / correction->factor;
  centre_present_samples(work, taxon);
  return estimate_coefficient(fit, work->response, column, unit_variance);
}

static Coefficient add_components(const EffectWorkspace *work, Coefficient prevalence,
                                  Coefficient abundance, LimitCorrection correction) {
  const size_t clusters = work->fit.model->n_clusters;
  const double second = correction.factor * correction.factor * abundance.variance +
                        correction.variance * abundance.estimate * abundance.estimate;
  const double covariance =
      correction.factor * compute_dot(clusters, work->presence_errors, work->fit.by_cluster);
  const double sum = prevalence.variance + second;
  const double df =
      sum * sum /
      (prevalence.variance * prevalence.variance / prevalence.df + second * second / abundance.df);
  return (Coefficient){prevalence.estimate + correction.factor * abundance.estimate,
                       sum + 2 * covariance, fmin(df, prevalence.df)};
}

TaxonEffects estimate_taxon_effects(EffectWorkspace *work, const TaxonColumn *taxon,
                                    size_t column) {
  WeightedFit *fit = &work->fit;
  const ModelMatrix *model = fit->model;
  const Coefficient none = {NAN, NAN, NAN};
  TaxonEffects effects = {none, none, none};
  WeightedFit *measured = &work->measured_fit;
  if (taxon->has_new_measured) {
    set_regression_weights(measured, taxon->is_measured, model->cluster_variance);
    work->measured_variance = compute_regression_influence(measured, column);
  }
  if (taxon->n_present == 0)
    return effects;
  mark_present_samples(taxon, memset(work->working, 0, model->n * sizeof *work->working));
  effects.presence = estimate_coefficient(measured, work->working, column, work->measured_variance);
  if (work->offset == NULL) {
    effects.overall =
        estimate_coefficient(measured, taxon->values, column, work->measured_variance);
    set_regression_weights(fit, work->working, model->cluster_variance);
    effects.abundance =
        estimate_coefficient(fit, taxon->values, column, compute_regression_influence(fit, column));
    return effects;
  }
  set_regression_weights(fit, work->working, 0);
  const bool has_abundance = !isnan(compute_unit_variance(fit, column));
  const Coefficient prevalence = effects.overall = estimate_prevalence_ratio(work, taxon, column);
  if (!has_abundance)
    return effects;
  LimitCorrection correction = {1, 0};
  effects.abundance = estimate_log_abundance(work, taxon, column, &correction);
  effects.overall = add_components(work, prevalence, effects.abundance, correction);
  return effects;
}

// The derivative of the expected root of these reads on the log of the thinning rate. That is half
// the root for many reads, but the whole of it for one.
static double compute_root_derivative(double reads) {
  const double fewer = max_double(reads - 1, 0);
  return (reads - fewer) * max_double(reads, 1) / (sqrt(reads) + sqrt(fewer));
}

// Fits the mean root. Returns the smallest root, which is the least dispersion of such reads.
static double fit_roots(EffectWorkspace *work, const TaxonColumn *taxon, double *prior) {
  const size_t n = work->fit.model->n;
  double smallest = INFINITY, roots = 0, derivatives = 0;
  for (size_t k = 0; k < taxon->n_present; k++) {
    const double reads = taxon->values[taxon->present[k]];
    smallest = fmin(smallest, reads);
    roots += sqrt(reads);
    derivatives += compute_root_derivative(reads);
  }
  if (roots == 0)
    return NAN;
  for (size_t i = 0; i < n; i++) {
    work->response[i] =
        sqrt(taxon->values[i]) + negligible_read * work->leverage[i] * sqrt(smallest);
    work->mean[i] = exp(derivatives / roots * work->offset[i]);
  }
  fit_log_linear(&work->fit, prior, 0, work->response, work->mean, work->weight, work->working,
                 work->coef);
  return sqrt(smallest);
}

void score_taxon_interactions(EffectWorkspace *work, const TaxonColumn *taxon, size_t n_columns,
                              const double *columns, double *scores, double *variances) {
  const ModelMatrix *model = work->fit.model;
  double *prior = work->fit.influence;
  for (size_t i = 0; i < model->n; i++)
    work->weight[i] = prior[i] = taxon->is_measured[i] * work->cluster_weight[i];
  const double dispersion = work->offset == NULL ? NAN : fit_roots(work, taxon, prior);
  set_regression_weights(&work->fit, work->weight, model->is_within ? INFINITY : 0);
  for (size_t k = 0; k < n_columns; k++)
    variances[k] = compute_regression_score(
        &work->fit, isnan(dispersion) ? taxon->values : work->working, columns + k * model->n,
        isnan(dispersion) ? 0 : dispersion, scores + k * model->n_clusters);
}

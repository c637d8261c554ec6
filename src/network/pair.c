#include "network/pair.h"

#include "base/vector.h"
#include "network/kernels.h"
#include "network/saddlepoint.h"

#include <math.h>
#include <string.h>

// A statistic with a smaller sum of squares, given the design, is not tested.
static const double MIN_SQUARES = 1e-3, MIN_VARIANCE = 1e-9;
// The correction for the centres' error could otherwise take a correlation past 1.
static const double MAX_R_SQUARED = 0.95;
// The correction for the centres' error assumes normal log counts, and has about this relative
// error. With few taxa and thousands of samples, that exceeds the sampling error.
static const double CORRECTION_RELATIVE_ERROR = 0.15;

// A partner's two statistics, residualised in one of the node's components.
typedef struct {
  double *statistics; // stride by 2
  double *group_sums; // of their products with the node's residuals: 2 by groups
  PairMoments moments;
  double correction; // of its abundance's score, for the centres' error
} Partner;

struct PairScorer {
  const NodeModel *node;
  Partner partner[N_COMPONENTS];
  double *coefficients, *direction;
};

// One component's contribution to a contrast, in which the partner's statistics have `weights`.
typedef struct {
  double score, variance, residual_squares, partner_squares, weights[N_COMPONENTS];
} ComponentScore;

PairScorer *new_pair_scorer(Task *task, const NodeModel *node) {
  const TaxonTable *table = node->table;
  const size_t stride = pad_simd_length(table->n),
               max_columns = table->n_covariates + MAX_NEIGHBOUR_COLUMNS;
  PairScorer *scorer = TASK_NEW(task, PairScorer, 1);
  scorer->node = node;
  for (size_t type = 0; type < N_COMPONENTS; type++) {
    scorer->partner[type].statistics = TASK_NEW(task, double, (N_COMPONENTS * stride));
    scorer->partner[type].group_sums = TASK_NEW(task, double, (N_COMPONENTS * table->n_groups));
  }
  scorer->coefficients = TASK_NEW(task, double, ((max_columns + N_COMPONENTS) * N_COMPONENTS));
  scorer->direction = TASK_NEW(task, double, stride);
  return scorer;
}

static void sum_cluster_scores(const TaxonTable *table, const ComponentModel *model,
                               Partner *partner) {
  memset(partner->group_sums, 0, N_COMPONENTS * table->n_groups * sizeof(double));
  for (size_t i = 0; i < model->rows; i++) {
    double *sums = partner->group_sums + N_COMPONENTS * (size_t)table->group[model->sample[i]];
    sums[ABUNDANCE] += model->residual[i] * partner->statistics[i];
    sums[PRESENCE] += model->residual[i] * partner->statistics[model->stride + i];
  }
}

// The two scores are corrected for the bias that the error of the samples' centres causes.
static void residualise_partner(PairScorer *scorer, size_t type, size_t taxon) {
  const TaxonTable *table = scorer->node->table;
  const ComponentModel *model = &scorer->node->components[type];
  Partner *partner = &scorer->partner[type];
  double *statistics = partner->statistics, *score = partner->moments.score;
  if (model->rows == 0)
    return;
  gather_statistics(model, taxon, statistics);
  const double shared_error =
      VECTOR->dot(model->stride, model->centre_covariance, statistics + PRESENCE * model->stride);
  residualise_statistics(model, taxon, statistics, scorer->coefficients);
  partner->moments =
      NETWORK->sum_pair_moments(model->stride, statistics, model->weight, model->residual);
  partner->correction = table->centre_loading[taxon] * shared_error;
  score[ABUNDANCE] += partner->correction;
  for (size_t k = 0; k < model->columns; k++)
    for (size_t statistic = 0; statistic < N_COMPONENTS; statistic++)
      score[statistic] -=
          model->score_bias[k] * scorer->coefficients[statistic * model->columns + k];
  if (table->n_groups > 0)
    sum_cluster_scores(table, model, partner);
}

static double combine_values(const double weights[N_COMPONENTS],
                             const double values[N_COMPONENTS]) {
  return weights[0] * values[0] + weights[1] * values[1];
}

static double combine_squares(const double weights[N_COMPONENTS], const double squares[3]) {
  return weights[0] * combine_values(weights, squares) +
         weights[1] * combine_values(weights, squares + 1);
}

static ComponentScore compute_component_score(const PairScorer *scorer, size_t type,
                                              Contrast contrast) {
  const ComponentModel *model = &scorer->node->components[type];
  const PairMoments *moments = &scorer->partner[type].moments;
  const double node_weight = node_weights[contrast][type],
               *partner_weight = partner_weights[contrast];
  ComponentScore term = {
      .partner_squares = combine_squares(partner_weight, moments->unweighted),
      .residual_squares = node_weight * node_weight * model->residual_squares,
      .weights = {node_weight * partner_weight[ABUNDANCE], node_weight * partner_weight[PRESENCE]}};
  if (model->rows == 0 || node_weight == 0 || term.partner_squares < MIN_SQUARES)
    return (ComponentScore){0};
  term.score = combine_values(term.weights, moments->score);
  term.variance = model->dispersion * combine_squares(term.weights, moments->weighted);
  const double correction_error =
      CORRECTION_RELATIVE_ERROR * term.weights[ABUNDANCE] * scorer->partner[type].correction;
  if (type == PRESENCE)
    return term;
  // Abundances are not normal, so the sandwich variance is used where it is larger. For a normal
  // pair with correlation r it is 1 + 2 r^2 times the model's, so it is divided by that.
  const double df = (double)model->df;
  const double r_squared =
      fmin(term.score * term.score / (df * term.variance + MIN_VARIANCE), MAX_R_SQUARED);
  const double sandwich =
      combine_squares(term.weights, moments->sandwich) * (double)model->rows / df;
  term.variance = fmax(term.variance, sandwich / (1 + 2 * r_squared));
  // A correlation is bounded, so its tails are lighter than normal ones: z^2 = -df log(1 - r^2).
  const double robust_r_squared =
      fmin(term.score * term.score / (df * term.variance + MIN_VARIANCE), r_squared);
  if (robust_r_squared > MIN_VARIANCE)
    term.variance *= robust_r_squared / -log1p(-robust_r_squared) * df / (df - 0.5);
  term.variance += correction_error * correction_error;
  return term;
}

static void score_contrast(PairScorer *scorer, Contrast contrast, double min_saddlepoint_z,
                           PairScore *result) {
  const ComponentScore abundance = compute_component_score(scorer, ABUNDANCE, contrast);
  const ComponentScore presence = compute_component_score(scorer, PRESENCE, contrast);
  const double score = abundance.score + presence.score;
  const double variance = abundance.variance + presence.variance;
  if (variance < MIN_VARIANCE)
    return;
  double cluster_variance = 0;
  for (size_t g = 0; g < scorer->node->table->n_groups; g++) {
    const double sum =
        combine_values(abundance.weights,
                       scorer->partner[ABUNDANCE].group_sums + N_COMPONENTS * g) +
        combine_values(presence.weights, scorer->partner[PRESENCE].group_sums + N_COMPONENTS * g);
    cluster_variance += sum * sum;
  }
  double z = fabs(score) / sqrt(fmax(variance, cluster_variance));
  if (z > min_saddlepoint_z && presence.variance > 0) {
    const ComponentModel *model = &scorer->node->components[PRESENCE];
    memset(scorer->direction, 0, model->stride * sizeof(double));
    for (size_t statistic = 0; statistic < N_COMPONENTS; statistic++)
      VECTOR->add_scaled(model->stride, presence.weights[statistic],
                         scorer->partner[PRESENCE].statistics + statistic * model->stride,
                         scorer->direction);
    const BernoulliSum sum = {.length = model->stride,
                              .weight = scorer->direction,
                              .logit = model->logit,
                              .probability = model->probability,
                              .softplus = model->softplus,
                              .bernoulli_variance = presence.variance,
                              .normal_variance = abundance.variance};
    z = fmin(z, compute_saddlepoint_z(&sum, score));
  }
  const double max_score = sqrt((abundance.residual_squares + presence.residual_squares) *
                                fmax(abundance.partner_squares, presence.partner_squares));
  result->z[contrast] = copysign(z, score);
  result->correlation[contrast] = score / fmax(max_score, fabs(score) + MIN_VARIANCE);
}

PairScore score_pair(PairScorer *scorer, size_t partner, double min_saddlepoint_z) {
  for (size_t type = 0; type < N_COMPONENTS; type++)
    residualise_partner(scorer, type, partner);
  PairScore result = {0};
  for (Contrast contrast = 0; contrast < N_CONTRASTS; contrast++)
    score_contrast(scorer, contrast, min_saddlepoint_z, &result);
  return result;
}

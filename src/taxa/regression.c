#include "taxa/regression.h"

#include "base/blas.h"
#include "base/cpu.h"
#include "base/small.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

// Columns have unit variance. This ridge, as a fraction of the weight, is far above rounding and
// far below any information, so it tells which coefficients the weights leave undefined.
static const double relative_tolerance = 1e-11, undefined_loading = 1e-3;
// Newton's steps on the log of a mean overshoot when they are longer than the first. After a step
// under the second, the error is of the order of its square.
static const double max_step = 3, converged_step = 1e-4;
enum { MAX_ITERATIONS = 60 };
// With fewer columns, a call to BLAS takes longer than the arithmetic.
enum { MIN_BLAS_COLUMNS = 6 };

WeightedFit new_regression(Task *task, const ModelMatrix *model) {
  const size_t q = model->n_columns, clusters = model->n_clusters;
  const double **sample_rows = TASK_NEW(task, const double *, model->n);
  for (size_t i = 0; i < model->n; i++)
    sample_rows[i] = model->x + model->pattern[i] * q;
  return (WeightedFit){.model = model,
                       .sample_rows = sample_rows,
                       .gram = TASK_NEW(task, double, q *q),
                       .factor = TASK_NEW(task, double, q *q),
                       .inverse_pivot = TASK_NEW(task, double, q),
                       .coef = TASK_NEW(task, double, q),
                       .solution = TASK_NEW(task, double, q),
                       .pattern_weight = TASK_NEW(task, double, model->n_patterns),
                       .by_pattern = TASK_NEW(task, double, model->n_patterns),
                       .scaled_rows = TASK_NEW(task, double, q *(model->n_patterns + clusters)),
                       .shrinkage = TASK_NEW(task, double, clusters),
                       .cluster_mean = TASK_NEW(task, double, 2 * q * clusters),
                       .by_cluster = TASK_NEW(task, double, clusters),
                       .information = TASK_NEW(task, double, clusters),
                       .residual = TASK_NEW(task, double, model->n),
                       .adjusted = TASK_NEW(task, double, model->n),
                       .influence = TASK_NEW(task, double, model->n)};
}

static inline void add_row(size_t q, double scale, const double *row, double *sum) {
  for (size_t a = 0; a < q; a++)
    sum[a] += scale * row[a];
}

// Adds the outer products of `count` rows, times `sign` and their weights, to the Gram matrix.
static void add_outer_products(WeightedFit *fit, size_t count, const double *rows, double sign,
                               const double *weight) {
  const size_t q = fit->model->n_columns;
  size_t scaled_count = 0;
  for (const double *row = rows; row < rows + count * q; row += q, weight++) {
    if (q < MIN_BLAS_COLUMNS) {
      for (size_t a = 0; a < q; a++)
        add_row(a + 1, sign * *weight * row[a], row, fit->gram + a * q);
    } else if (*weight > 0) {
      const double root = sqrt(*weight);
      for (size_t a = 0; a < q; a++)
        fit->scaled_rows[scaled_count * q + a] = root * row[a];
      scaled_count++;
    }
  }
  if (scaled_count > 0)
    syrk("UN", q, scaled_count, sign, fit->scaled_rows, q, fit->gram);
}

// Each cluster's sum of its rows of the model matrix, times `scale`.
static void sum_cluster_rows(const WeightedFit *fit, const double *scale, double *sums) {
  const ModelMatrix *model = fit->model;
  const size_t q = model->n_columns;
  memset(sums, 0, model->n_clusters * q * sizeof *sums);
  // A cluster's samples are usually consecutive.
  for (size_t first = 0, end = 1; first < model->n; first = end++) {
    while (end < model->n && model->cluster[end] == model->cluster[first])
      end++;
    VECTOR->add_double_columns(q, end - first, fit->sample_rows + first, scale + first,
                               sums + model->cluster[first] * q);
  }
}

// Sums of the weight times `values`, or of the weight alone, within each of `count` sets.
static void sum_by_set(const WeightedFit *fit, const double *values, const int *set, size_t count,
                       double *sums) {
  memset(sums, 0, count * sizeof *sums);
  const size_t n = fit->model->n;
  if (count == 2) {
    // Two classes are the common case. Sums in registers avoid a store and a load for each sample.
    double both[2] = {0, 0};
    for (size_t i = 0; i < n; i++) {
      const double term = fit->weight[i] * (values == NULL ? 1 : values[i]), second = term * set[i];
      both[0] += term - second;
      both[1] += second;
    }
    memcpy(sums, both, sizeof both);
    return;
  }
  for (size_t i = 0; i < n; i++)
    sums[set[i]] += fit->weight[i] * (values == NULL ? 1 : values[i]);
}

// Each cluster's weighted sum of a times b.
static void sum_cluster_products(const WeightedFit *fit, const double *a, const double *b,
                                 double *sums) {
  memset(sums, 0, fit->model->n_clusters * sizeof *sums);
  for (size_t i = 0; i < fit->model->n; i++)
    sums[fit->model->cluster[i]] += fit->weight[i] * a[i] * b[i];
}

// The inverse covariance of a cluster is W - shrinkage W 1 1' W, for the diagonal weights W.
void set_regression_weights(WeightedFit *fit, const double *weight, double cluster_variance) {
  const ModelMatrix *model = fit->model;
  const size_t q = model->n_columns;
  fit->weight = weight;
  fit->has_intercepts = cluster_variance > 0;
  sum_by_set(fit, NULL, model->pattern, model->n_patterns, fit->pattern_weight);
  memset(fit->gram, 0, q * q * sizeof *fit->gram);
  add_outer_products(fit, model->n_patterns, model->x, 1, fit->pattern_weight);
  fit->tolerance = relative_tolerance * fit->gram[0];
  if (fit->has_intercepts) {
    sum_cluster_rows(fit, weight, fit->cluster_mean);
    for (size_t g = 0; g < model->n_clusters; g++) {
      const double total = fit->cluster_mean[g * q];
      fit->shrinkage[g] = total > 0 ? 1 / (1 / cluster_variance + total) : 0;
    }
    add_outer_products(fit, model->n_clusters, fit->cluster_mean, -1, fit->shrinkage);
  }
  for (size_t a = 0; a < q; a++)
    fit->gram[a * q + a] += model->ridge[a];
  factor_ldl(q, fit->gram, 1, fit->tolerance, fit->factor, fit->inverse_pivot);
}

// Sets `adjusted` to `values` less the shrunken means of their clusters.
static void subtract_cluster_means(WeightedFit *fit, const double *values, double *adjusted) {
  const ModelMatrix *model = fit->model;
  if (!fit->has_intercepts) {
    memcpy(adjusted, values, model->n * sizeof *values);
    return;
  }
  sum_by_set(fit, values, model->cluster, model->n_clusters, fit->by_cluster);
  for (size_t i = 0; i < model->n; i++)
    adjusted[i] =
        values[i] - fit->shrinkage[model->cluster[i]] * fit->by_cluster[model->cluster[i]];
}

static void predict_patterns(WeightedFit *fit, const double *coef) {
  const size_t q = fit->model->n_columns;
  for (size_t k = 0; k < fit->model->n_patterns; k++)
    fit->by_pattern[k] = compute_dot(q, fit->model->x + k * q, coef);
}

// Fills `coef`, and leaves the fitted value of each pattern in `by_pattern`.
static void solve_coefficients(WeightedFit *fit, const double *response, const double *current) {
  const ModelMatrix *model = fit->model;
  const size_t q = model->n_columns;
  for (size_t a = 0; a < q; a++)
    fit->coef[a] = current == NULL ? 0 : -model->ridge[a] * current[a];
  subtract_cluster_means(fit, response, fit->adjusted);
  sum_by_set(fit, fit->adjusted, model->pattern, model->n_patterns, fit->by_pattern);
  for (size_t k = 0; k < model->n_patterns; k++)
    add_row(q, fit->by_pattern[k], model->x + k * q, fit->coef);
  solve_ldl(q, fit->factor, fit->inverse_pivot, fit->coef);
  predict_patterns(fit, fit->coef);
}

void solve_regression(WeightedFit *fit, const double *response, const double *current) {
  solve_coefficients(fit, response, current);
  for (size_t i = 0; i < fit->model->n; i++)
    fit->residual[i] = response[i] - fit->by_pattern[fit->model->pattern[i]];
  subtract_cluster_means(fit, fit->residual, fit->adjusted);
}

double compute_unit_variance(WeightedFit *fit, size_t column) {
  double *inverse = memset(fit->solution, 0, fit->model->n_columns * sizeof *inverse);
  inverse[column] = 1;
  solve_ldl(fit->model->n_columns, fit->factor, fit->inverse_pivot, inverse);
  const bool is_defined =
      fit->tolerance > 0 && inverse[column] * fit->tolerance <= undefined_loading;
  return is_defined ? inverse[column] : NAN;
}

double compute_regression_influence(WeightedFit *fit, size_t column) {
  const ModelMatrix *model = fit->model;
  const double unit_variance = compute_unit_variance(fit, column);
  if (isnan(unit_variance))
    return NAN;
  predict_patterns(fit, fit->solution);
  for (size_t i = 0; i < model->n; i++)
    fit->residual[i] = fit->by_pattern[model->pattern[i]];
  subtract_cluster_means(fit, fit->residual, fit->influence);
  sum_cluster_products(fit, fit->influence, fit->residual, fit->information);
  for (size_t g = 0; g < model->n_clusters; g++)
    fit->information[g] *= 1 / unit_variance;
  return unit_variance;
}

// The sandwich misses the variance of the residual means that the fit sets to zero: those of two
// classes between clusters, or one mean effect within them. The model's variance supplies that
// part.
Coefficient estimate_coefficient(WeightedFit *fit, const double *response, size_t column,
                                 double unit_variance) {
  const ModelMatrix *model = fit->model;
  if (isnan(unit_variance))
    return (Coefficient){NAN, NAN, NAN};
  solve_regression(fit, response, NULL);
  double squares = 0, residual_df = 0;
  for (size_t i = 0; i < model->n; i++) {
    squares += fit->weight[i] * fit->residual[i] * fit->adjusted[i];
    residual_df += fit->weight[i];
  }
  for (size_t a = 0; a < model->n_columns; a++)
    residual_df -= 1 - fmin((model->ridge[a] + fit->tolerance) * fit->inverse_pivot[a], 1);
  residual_df = max_double(residual_df, 0.5);
  sum_cluster_products(fit, fit->influence, fit->residual, fit->by_cluster);
  const double sandwich = compute_dot(model->n_clusters, fit->by_cluster, fit->by_cluster);
  // Satterthwaite's number of the clusters that inform the coefficient.
  const double clusters = 1 / compute_dot(model->n_clusters, fit->information, fit->information);
  const double fitted_count = model->is_within ? 1 : 2;
  const double model_variance =
      unit_variance * squares / residual_df * fmin(fitted_count / clusters, 1);
  const double variance = sandwich + model_variance;
  const double df = variance * variance /
                    (sandwich * sandwich / max_double(clusters - fitted_count, 1) +
                     model_variance * model_variance / residual_df);
  const double max_df = fmin(residual_df, (double)model->n_clusters - fitted_count);
  return (Coefficient){fit->coef[column], variance, max_double(fmin(df, max_df), 1)};
}

void fit_log_linear(WeightedFit *fit, const double *prior, double cluster_variance,
                    const double *response, double *mean, double *weight, double *working,
                    double *coef) {
  const ModelMatrix *model = fit->model;
  const size_t n = model->n, q = model->n_columns;
  const double level = compute_dot(n, prior, response) / compute_dot(n, prior, mean);
  memset(coef, 0, q * sizeof *coef);
  for (size_t i = 0; i < n; i++)
    mean[i] *= level;
  double largest = INFINITY;
  for (size_t iteration = 0;; iteration++) {
    for (size_t i = 0; i < n; i++) {
      weight[i] = prior[i] * mean[i];
      working[i] = response[i] / mean[i] - 1;
    }
    if (largest < converged_step || iteration == MAX_ITERATIONS)
      return;
    set_regression_weights(fit, weight, cluster_variance / level);
    solve_coefficients(fit, working, coef);
    largest = 0;
    for (size_t k = 0; k < model->n_patterns; k++)
      largest = max_double(largest, fit->pattern_weight[k] > 0 ? fabs(fit->by_pattern[k]) : 0);
    const double length = fmin(1, max_step / largest);
    add_row(q, length, fit->coef, coef);
    for (size_t k = 0; k < model->n_patterns; k++)
      fit->by_pattern[k] = fit->pattern_weight[k] > 0 ? exp(length * fit->by_pattern[k]) : 1;
    for (size_t i = 0; i < n; i++)
      mean[i] *= prior[i] > 0 ? fit->by_pattern[model->pattern[i]] : 1;
  }
}

double compute_regression_score(WeightedFit *fit, const double *response, const double *column,
                                double dispersion, double *by_cluster) {
  const ModelMatrix *model = fit->model;
  const size_t q = model->n_columns, clusters = model->n_clusters;
  solve_regression(fit, response, NULL);
  memcpy(fit->influence, fit->adjusted, model->n * sizeof *fit->influence);
  solve_regression(fit, column, NULL);
  sum_cluster_products(fit, fit->adjusted, fit->influence, by_cluster);
  sum_cluster_products(fit, fit->adjusted, fit->adjusted, fit->information);
  double *gradients = fit->cluster_mean + clusters * q;
  for (size_t i = 0; i < model->n; i++)
    fit->residual[i] = fit->weight[i] * fit->adjusted[i];
  sum_cluster_rows(fit, fit->residual, gradients);
  double jackknife = 0, total = 0, informative = 0;
  for (size_t g = 0; g < clusters; g++) {
    if (!(fit->information[g] > 0))
      continue;
    // A cluster's leverage along the column says how much of its score the fit has absorbed.
    memcpy(fit->solution, gradients + g * q, q * sizeof *gradients);
    solve_ldl(q, fit->factor, fit->inverse_pivot, fit->solution);
    const double leverage = compute_dot(q, fit->solution, gradients + g * q) / fit->information[g];
    const double score = by_cluster[g] / max_double(1 - leverage, 1e-3);
    jackknife += score * score;
    total += fit->information[g];
    informative++;
  }
  const bool is_defined = total * undefined_loading > fit->tolerance;
  return is_defined ? max_double(jackknife * (informative - 1) / informative, dispersion * total)
                    : NAN;
}

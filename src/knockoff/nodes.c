#include "knockoff/nodes.h"

#include "knockoff/group-lasso.h"

#include <math.h>
#include <stdlib.h>

static size_t count_taxon_columns(const RegressionSet *set, size_t taxon) {
  return (size_t)(set->first_column[taxon + 1] - set->first_column[taxon]);
}

// A node's predictors are all taxa but itself.
static size_t count_predictors(const RegressionSet *set) {
  return set->n_taxa - set->is_network;
}

static size_t get_predictor_taxon(const RegressionSet *set, size_t node, size_t predictor) {
  return predictor + (set->is_network && predictor >= node);
}

static const float *build_permuted_copy(Task *task, const RegressionSet *set, size_t node) {
  const size_t rows = pad_simd_length(set->n), width = (size_t)set->first_column[set->n_taxa];
  const int *permutations = set->permutations + node * set->n;
  float *copy = TASK_NEW(task, float, (rows * width));
  for (size_t offset = 0; offset < rows * width; offset += rows)
    for (size_t i = 0; i < set->n; i++)
      copy[offset + i] =
          copysignf(1, (float)permutations[i]) * set->x[offset + (size_t)abs(permutations[i]) - 1];
  return copy;
}

// `columns` lists every column of `x`, and then of each copy.
static void remove_node_from_copies(Task *task, const RegressionSet *set, size_t node,
                                    const float **columns) {
  const size_t rows = pad_simd_length(set->n), width = (size_t)set->first_column[set->n_taxa];
  for (int c = set->first_column[node]; c < set->first_column[node + 1]; c++) {
    const size_t count = (size_t)(set->update_start[c + 1] - set->update_start[c]);
    float *updated = TASK_NEW(task, float, (rows * count * set->n_copies + 1));
    for (int k = set->update_start[c]; k < set->update_start[c + 1]; k++)
      for (size_t copy = 1; copy <= set->n_copies; copy++, updated += rows) {
        const float **column = columns + copy * width + set->update_column[k];
        for (size_t i = 0; i < rows; i++)
          updated[i] = (*column)[i] +
                       (float)set->update_weight[k] * set->resampling_shift[(size_t)c * rows + i];
        *column = updated;
      }
  }
}

static Regression build_node_regression(Task *task, const RegressionSet *set, size_t node) {
  const size_t rows = pad_simd_length(set->n), width = (size_t)set->first_column[set->n_taxa];
  const size_t total = width * (set->n_copies + 1);
  const float *copies = set->permutations ? build_permuted_copy(task, set, node) : set->copies;
  const float **columns = TASK_NEW(task, const float *, total);
  for (size_t c = 0; c < total; c++)
    columns[c] = c < width ? set->x + c * rows : copies + (c - width) * rows;
  if (set->resampling_shift != NULL)
    remove_node_from_copies(task, set, node, columns);
  size_t n_retained = 0;
  for (size_t first = 0; first < total; first += width)
    for (size_t j = 0; j < count_predictors(set); j++) {
      const int *range = set->first_column + get_predictor_taxon(set, node, j);
      for (int c = range[0]; c < range[1]; c++)
        columns[n_retained++] = columns[first + (size_t)c];
    }
  const double *y = set->y + (size_t)set->response_column[node] * set->n;
  return (Regression){new_outcome(task, set->family, set->n, (size_t)set->widths[node], y),
                      n_retained, set->n_unpenalised, columns, set->unpenalised};
}

// Retains the predictors whose W is not zero.
static NodeResult collect_nonzero_statistics(Task *task, const RegressionSet *set, size_t node,
                                             const double *w, const double *effect) {
  size_t count = 1;
  for (size_t j = 0; j < count_predictors(set); j++)
    count += w[j] != 0;
  NodeResult result = {.taxon = TASK_RESULT(task, int, count),
                       .w = TASK_RESULT(task, double, count),
                       .effect = TASK_RESULT(task, double, 2 * count)};
  for (size_t j = 0; j < count_predictors(set); j++)
    if (w[j] != 0) {
      result.taxon[result.count] = (int)get_predictor_taxon(set, node, j);
      result.effect[2 * result.count] = effect[j];
      result.effect[2 * result.count + 1] = effect[count_predictors(set) + j];
      result.w[result.count++] = w[j];
    }
  return result;
}

NodeResult compute_node_entry_statistics(Task *task, const RegressionSet *set, size_t node,
                                         const StoppingRules *rules) {
  Regression regression = build_node_regression(task, set, node);
  double *w = TASK_NEW(task, double, set->n_taxa);
  double *effect = TASK_NEW(task, double, 2 * set->n_taxa);
  const bool converged = compute_entry_statistics(task, &regression, rules, w, effect);
  NodeResult result = collect_nonzero_statistics(task, set, node, w, effect);
  result.converged = converged;
  return result;
}

// The maximum norm among a taxon and its copies, negative unless the taxon's is strictly largest.
static double compute_signed_maximum(const double *norms, size_t count, size_t stride) {
  double max_copy_norm = 0;
  for (size_t k = 1; k < count; k++)
    max_copy_norm = fmax(max_copy_norm, norms[k * stride]);
  return norms[0] > max_copy_norm ? norms[0] : -max_copy_norm;
}

NodeResult compute_node_group_statistics(Task *task, const RegressionSet *set, size_t node,
                                         double penalty_multiplier, double tolerance) {
  Regression regression = build_node_regression(task, set, node);
  const size_t p = count_predictors(set), n_groups = p * (set->n_copies + 1);
  size_t *group = TASK_NEW(task, size_t, regression.n_columns);
  for (size_t g = 0, c = 0; g < n_groups; g++)
    for (size_t k = count_taxon_columns(set, get_predictor_taxon(set, node, g % p)); k > 0; k--)
      group[c++] = g;
  const GroupFit fit = fit_group_lasso(task, &regression,
                                       &(Grouping){n_groups, group, penalty_multiplier, tolerance});
  double *w = TASK_NEW(task, double, p), *effect = TASK_NEW(task, double, 2 * p);
  for (size_t j = 0, c = 0; j < p; j++) {
    const double signed_norm = compute_signed_maximum(fit.norms + j, set->n_copies + 1, p);
    w[j] = signed_norm == 0 ? 0 : signed_norm * penalty_multiplier / fit.penalty;
    for (size_t k = 0; k < count_taxon_columns(set, get_predictor_taxon(set, node, j)); k++)
      effect[k * p + j] = fit.coefficients[c++];
  }
  NodeResult result = collect_nonzero_statistics(task, set, node, w, effect);
  result.converged = fit.converged;
  return result;
}

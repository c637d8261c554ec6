#include "base/vector.h"
#include "predict/predict.h"

#include <R_ext/Utils.h>
#include <math.h>
#include <string.h>

// A Fenwick tree over the levels, from the last down. Each node has a sum for every weighting.
typedef struct {
  const Ranking *ranking;
  double *nodes;
} LevelSums;

static void insert_sample(const LevelSums *tree, size_t sample) {
  const Ranking *ranking = tree->ranking;
  const size_t n_weightings = ranking->n_weightings;
  for (size_t node = ranking->n_levels - (size_t)ranking->level[sample]; node < ranking->n_levels;
       node += node & -node)
    VECTOR->add_scaled(n_weightings, 1, ranking->weights + sample * n_weightings,
                       tree->nodes + node * n_weightings);
}

// Adds `factor` of the weight of the pairs that an event makes with the tree's later samples.
static void count_pairs(const LevelSums *tree, size_t sample, double factor, double *total) {
  const Ranking *ranking = tree->ranking;
  const size_t n_weightings = ranking->n_weightings;
  if (!ranking->event[sample])
    return;
  const double *weights = ranking->weights + sample * n_weightings;
  for (size_t node = ranking->n_levels - 1 - (size_t)ranking->level[sample]; node > 0;
       node -= node & -node)
    VECTOR->add_products(n_weightings, factor, weights, tree->nodes + node * n_weightings, total);
}

void compute_concordance(Task *task, const Ranking *ranking, const double *score, double *out) {
  const size_t n = ranking->n, n_weightings = ranking->n_weightings;
  double *sorted = TASK_NEW(task, double, n + n_weightings), *pairs = sorted + n;
  int *order = TASK_NEW(task, int, n);
  const LevelSums tree = {ranking, TASK_NEW(task, double, ranking->n_levels *n_weightings)};
  bool is_defined = true;
  for (size_t i = 0; i < n; i++) {
    is_defined &= !isnan(score[i]);
    sorted[i] = isnan(score[i]) ? 0 : score[i];
    order[i] = (int)i;
  }
  if (n > 1)
    R_qsort_I(sorted, order, 1, (int)n);
  memset(out, 0, n_weightings * sizeof(double));
  for (size_t first = 0, end = 0; first < n; first = end) {
    while (end < n && sorted[end] == sorted[first])
      end++;
    const bool is_tied = end > first + 1;
    for (size_t k = first; is_tied && k < end; k++)
      count_pairs(&tree, (size_t)order[k], 0.5, out);
    for (size_t k = first; k < end; k++)
      insert_sample(&tree, (size_t)order[k]);
    for (size_t k = first; k < end; k++)
      count_pairs(&tree, (size_t)order[k], is_tied ? 0.5 : 1, out);
  }
  for (size_t i = 0; i < n; i++)
    count_pairs(&tree, i, 1, pairs);
  for (size_t index = 0; index < n_weightings; index++)
    out[index] = is_defined && pairs[index] > 0 ? out[index] / pairs[index] : NAN;
}

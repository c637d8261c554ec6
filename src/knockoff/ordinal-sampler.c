#include "knockoff/ordinal-sampler.h"

static int draw_node_level(const OrdinalModel *model, Random *random, const int *x, size_t node,
                           double *weights) {
  const size_t max_level = model->n_levels - 1;
  double field = 0;
  for (int k = model->start[node]; k < model->start[node + 1]; k++)
    field += model->coupling[k] * ((double)max_level - x[model->neighbour[k]]);
  double max_weight = weights[0] = 0;
  for (size_t level = 0; level < max_level; level++) {
    weights[level + 1] = weights[level] - model->intercepts[node * max_level + level] - field;
    max_weight = weights[level + 1] > max_weight ? weights[level + 1] : max_weight;
  }
  double total = 0;
  for (size_t level = 0; level <= max_level; level++)
    weights[level] = total += exp(weights[level] - max_weight);
  const double quantile = total * draw_uniform(random);
  size_t level = 0;
  while (level < max_level && weights[level] < quantile)
    level++;
  return (int)level;
}

void draw_ordinal_sample(Task *task, const OrdinalModel *model, Random *random, int *x) {
  double *weights = TASK_NEW(task, double, model->n_levels);
  for (size_t node = 0; node < model->n_nodes; node++)
    x[node] = (int)draw_index(random, (uint32_t)model->n_levels);
  for (size_t sweep = 0; sweep < model->sweeps; sweep++) {
    task_checkpoint(task);
    for (size_t node = 0; node < model->n_nodes; node++)
      x[node] = draw_node_level(model, random, x, node, weights);
  }
}

#include "solve/floats.h"

// A taxon in more than this proportion of the samples is also stored dense.
static const double DENSE_PREVALENCE = 0.125;

void scatter_column(FloatColumn column, float *dense) {
  for (size_t k = 0; k < column.length; k++) {
    dense[column.row[k]] = column.value[k];
    dense[column.padded + (size_t)column.row[k]] = 1;
  }
}

static bool is_stored_dense(const Problem *problem, size_t taxon) {
  return (double)count_nonzero(problem, taxon) > DENSE_PREVALENCE * (double)problem->n;
}

Floats *new_float_copies(Task *task, const Problem *problem, const double *features) {
  const size_t padded = pad_simd_length(problem->n),
               pairs = (count_dense_features(problem) + 1) / 2;
  size_t dense_count = 0;
  for (size_t taxon = 0; taxon < problem->p; taxon++)
    dense_count += is_stored_dense(problem, taxon);
  Floats *floats = TASK_NEW(task, Floats, 1);
  float *values = TASK_NEW(task, float, (size_t)problem->start[problem->p]);
  float *dense = TASK_NEW(task, float, 2 * padded * (pairs + dense_count));
  *floats = (Floats){.taxa = TASK_NEW(task, FloatColumn, problem->p + pairs),
                     .eta = TASK_NEW(task, float, 4 * padded),
                     .weights = TASK_NEW(task, float, WEIGHT_WIDTH *padded)};
  floats->features = floats->taxa + problem->p;
  floats->xi = floats->eta + padded;
  floats->scattered = floats->xi + padded;
  for (size_t k = 0; k < count_dense_features(problem) * padded; k++)
    dense[k] = (float)features[k];
  for (size_t pair = 0; pair < pairs; pair++, dense += 2 * padded)
    floats->features[pair] = (FloatColumn){.padded = padded, .dense = dense};
  for (size_t taxon = 0; taxon < problem->p; taxon++) {
    const Column column = get_taxon_column(problem, taxon);
    for (size_t k = 0; k < column.length; k++)
      values[k] = (float)(problem->scale[2 * taxon] * column.value[k]);
    floats->taxa[taxon] = (FloatColumn){column.length, column.row, values, padded, NULL};
    values += column.length;
    if (is_stored_dense(problem, taxon)) {
      scatter_column(floats->taxa[taxon], dense);
      floats->taxa[taxon].dense = dense;
      dense += 2 * padded;
    }
  }
  return floats;
}

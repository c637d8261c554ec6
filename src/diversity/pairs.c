#include "diversity/pairs.h"

#include "base/simd.h"

enum { VECTOR_COUNT = 8, TILE_WIDTH = VECTOR_COUNT * DOUBLE_LANES };

// One sparse sample against a dense tile of samples, which is stored taxon by taxon. The cost is
// that of the sample's non-zero entries, and the loop has no branch on the values.
SIMD_INLINE void sum_tile(const SparseMatrix *table, size_t sample, const double *tile,
                          bool is_minimum, double *sums) {
  vdouble totals[VECTOR_COUNT] = {{0}};
  for (int entry = table->start[sample]; entry < table->start[sample + 1]; entry++) {
    const double *others = tile + (size_t)table->row[entry] * TILE_WIDTH;
    const vdouble value = vset(table->value[entry]);
    FOR_EACH (k, VECTOR_COUNT) {
      const vdouble other = vload(others + k * DOUBLE_LANES);
      totals[k] += is_minimum ? vmin(value, other) : value * other;
    }
  }
  FOR_EACH (k, VECTOR_COUNT) {
    vstore(sums + k * DOUBLE_LANES, totals[k]);
  }
}

SIMD_FN void sum_pairs(Task *task, const SamplePairProblem *problem, size_t first) {
  const SparseMatrix *table = &problem->table;
  const size_t n = table->n_columns;
  for (size_t start = first; start < first + SAMPLES_PER_TASK && start < n; start += TILE_WIDTH) {
    const size_t width = n - start < TILE_WIDTH ? n - start : TILE_WIDTH;
    double *tile = TASK_NEW(task, double, table->n_rows *TILE_WIDTH);
    for (size_t k = 0; k < width; k++)
      for (int entry = table->start[start + k]; entry < table->start[start + k + 1]; entry++)
        tile[(size_t)table->row[entry] * TILE_WIDTH + k] = table->value[entry];
    for (size_t sample = start; sample < n; sample++) {
      double sums[TILE_WIDTH];
      if (problem->is_minimum)
        sum_tile(table, sample, tile, true, sums);
      else
        sum_tile(table, sample, tile, false, sums);
      for (size_t k = 0; k < width; k++)
        problem->sums[sample * n + start + k] = problem->sums[(start + k) * n + sample] = sums[k];
    }
    task_free(task, tile);
  }
  task_advance(task, 1);
}

const SamplePairKernels SIMD_NAME(sample_pair_kernels) = {sum_pairs};

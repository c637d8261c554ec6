#include "score/permutations.h"

#include "base/vector.h"
#include "features/sort.h"

#include <math.h>
#include <string.h>

// Sets each whitened row's `source` row and the `factor` that multiplies it, in one permutation.
static void build_rearrangement(const RearrangementProblem *problem, size_t permutation,
                                const Sorter *sorter, SortEntry *units, size_t *source,
                                double *factor) {
  for (size_t s = 0, offset = 0; s < problem->design.n_strata; s++) {
    const Stratum *stratum = problem->design.strata + s;
    const double *draws = problem->draws[s] + permutation * stratum->n_blocks;
    const size_t n = stratum->n_members;
    for (size_t i = 0; i < n; i++)
      if (stratum->block == NULL) {
        units[i] = (SortEntry){draws[i], (int64_t)i};
      } else {
        source[offset + i] = offset + i;
        factor[offset + i] = draws[stratum->block[i]] > 0 ? 1 : -1;
      }
    if (stratum->block == NULL)
      sort_entries(sorter, n, units);
    for (size_t i = 0; stratum->block == NULL && i < n; i++) {
      const size_t target = (size_t)problem->targets[i], unit = (size_t)units[i].index;
      source[offset + target] = offset + unit;
      factor[offset + target] = stratum->scale[target] / stratum->scale[unit];
    }
    offset += n;
  }
}

void permute_contrasts(Task *task, const RearrangementProblem *problem, size_t first, size_t end) {
  const ScoreDesign *design = &problem->design;
  const size_t n = design->n_rows;
  const Sorter sorter = new_sorter(task, n);
  SortEntry *units = TASK_NEW(task, SortEntry, n);
  size_t *source = TASK_NEW(task, size_t, PANEL_WIDTH * n);
  double *factor = TASK_NEW(task, double, PANEL_WIDTH *n);
  PanelRow *panel = TASK_NEW(task, PanelRow, n), squares;
  const PanelBasis basis = new_panel_basis(task, n, design->n_basis, design->basis);
  for (; first < end; first += PANEL_WIDTH) {
    const size_t count = min_size(end - first, PANEL_WIDTH);
    for (size_t b = 0; b < count; b++)
      build_rearrangement(problem, first + b, &sorter, units, source + b * n, factor + b * n);
    for (size_t k = 0; k < design->n_contrasts; k++) {
      const double *contrast = problem->contrasts + k * n;
      for (size_t b = 0; b < count; b++)
        for (size_t i = 0; i < n; i++)
          panel[i][b] = factor[b * n + i] * contrast[source[b * n + i]];
      FEATURE_PANEL->residualise(panel, &basis);
      FEATURE_PANEL->sum_squares(n, panel, squares);
      const double contrast_squares = VECTOR->dot(n, contrast, contrast);
      for (size_t b = 0; b < count; b++) {
        const double ratio = squares[b] > 0 ? sqrt(contrast_squares / squares[b]) : 0;
        for (size_t i = 0; i < n; i++)
          problem->permuted[k][(first + b) * n + i] = ratio * panel[i][b];
      }
    }
  }
}

void summarise_permutations(Task *task, const PermutationProblem *problem, size_t first, size_t end,
                            double *sums, double *largest) {
  const size_t count = end - first, padded = pad_simd_length(count);
  const size_t n = problem->features->n_rows;
  // Single precision halves the memory traffic, and a p-value needs only the order of the sums.
  float *weights = TASK_NEW(task, float, problem->n_directions *n *padded);
  for (size_t k = 0; k < problem->n_directions * n; k++)
    for (size_t b = 0; b < count; b++)
      weights[k * padded + b] =
          (float)problem->weights[k / n][(k % n) * problem->n_permutations + first + b];
  const float **rows = TASK_NEW(task, const float *, n);
  double *scores = TASK_NEW(task, double, 3 * padded), *squares = scores + padded;
  double *statistic = squares + padded;
  for (size_t b = first; b < end; b++)
    sums[b] = largest[b] = 0;
  for (size_t j = 0; j < problem->features->n_columns; j++) {
    memset(statistic, 0, padded * sizeof *statistic);
    for (size_t k = 0; k < problem->n_directions; k++) {
      const SparseMatrix *x = problem->features + k;
      const size_t length = (size_t)(x->start[j + 1] - x->start[j]);
      for (size_t entry = 0; entry < length; entry++)
        rows[entry] = weights + (k * n + (size_t)x->row[x->start[j] + entry]) * padded;
      memset(scores, 0, padded * sizeof *scores);
      VECTOR->add_columns(padded, length, rows, x->value + x->start[j], scores);
      VECTOR->multiply(padded, scores, scores, squares);
      VECTOR->add_scaled(padded, 1, squares, statistic);
    }
    VECTOR->add_scaled(count, 1, statistic, sums + first);
    for (size_t b = 0; b < count; b++)
      largest[first + b] = max_double(largest[first + b], statistic[b]);
    task_checkpoint(task);
  }
}

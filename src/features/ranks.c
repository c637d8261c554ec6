#include "features/ranks.h"

#include "features/sort.h"

#include <math.h>

// Values that differ by less than this fraction are tied, so rounding error cannot order them.
static const double tie_tolerance = 1e-11;

static void assign_midranks(size_t length, const SortEntry *sorted, double shift, double *ranks) {
  const double scale = 0.5 / (double)length;
  for (size_t first = 0, end = 1; first < length; first = end++) {
    while (end < length &&
           sorted[end].value - sorted[end - 1].value <= tie_tolerance * fabs(sorted[end].value))
      end++;
    for (size_t k = first; k < end; k++)
      ranks[sorted[k].index] = (double)(first + end) * scale + shift;
  }
}

void rank_columns(Task *task, const RankProblem *problem, size_t first, size_t end, double *ranks) {
  const SparseMatrix *table = problem->table;
  SortEntry *entries = TASK_NEW(task, SortEntry, table->n_rows);
  const Sorter sorter = new_sorter(task, table->n_rows);
  // Each stratum has its own segment of `entries`, as long as its number of samples.
  size_t *segment = TASK_NEW(task, size_t, problem->n_strata + 1);
  size_t *length = TASK_NEW(task, size_t, problem->n_strata);
  for (size_t i = 0; i < table->n_rows; i++)
    segment[problem->stratum[i] + 1]++;
  for (size_t s = 0; s < problem->n_strata; s++)
    segment[s + 1] += segment[s];
  for (size_t j = first; j < end; j++) {
    for (int entry = table->start[j]; entry < table->start[j + 1]; entry++) {
      const int i = table->row[entry], s = problem->stratum[i];
      ranks[entry] = 0;
      if (table->value[entry] != 0)
        entries[segment[s] + length[s]++] =
            (SortEntry){table->value[entry] * problem->scale[i], entry};
    }
    size_t zero_count = table->n_rows;
    for (size_t s = 0; s < problem->n_strata; s++)
      zero_count -= length[s];
    const double shift = problem->zero_weight * (double)zero_count / (double)table->n_rows;
    for (size_t s = 0; s < problem->n_strata; s++) {
      sort_entries(&sorter, length[s], entries + segment[s]);
      assign_midranks(length[s], entries + segment[s], shift, ranks);
      length[s] = 0;
    }
  }
}

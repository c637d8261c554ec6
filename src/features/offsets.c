#include "features/offsets.h"

#include "base/small.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

// A taxon's variance is shrunk towards the pooled one, which counts as this many entries.
static const double prior_df = 5;

void collect_entry_groups(Task *task, Range range, void *data) {
  const OffsetProblem problem = *(const OffsetProblem *)data;
  const SparseMatrix table = problem.table;
  const size_t n = table.n_rows, n_strata = problem.n_strata;
  size_t *stratum_size = TASK_NEW(task, size_t, 2 * n_strata), *next = stratum_size + n_strata;
  int *rows = TASK_NEW(task, int, n + 1);
  double *values = TASK_NEW(task, double, pad_simd_length(n + 1));
  for (size_t i = 0; i < n; i++)
    stratum_size[problem.stratum[i]]++;
  for (size_t j = range.first; j < range.end; j++) {
    if (!(problem.weight[j] > 0))
      continue;
    memset(next, 0, n_strata * sizeof *next);
    for (int entry = table.start[j]; entry < table.start[j + 1]; entry++)
      next[problem.stratum[table.row[entry]]] += table.value[entry] != 0;
    const size_t first = (size_t)table.start[j];
    size_t length = 0;
    for (size_t s = 0; s < n_strata; s++) {
      const size_t count = next[s];
      next[s] = length;
      length += count;
      problem.groups[j * n_strata + s] = (EntryGroup){
          {first + next[s], first + length},
          .prevalence =
              count > 0 ? problem.weight[j] * (double)count / (double)stratum_size[s] : 0};
    }
    for (int entry = table.start[j]; entry < table.start[j + 1]; entry++) {
      // A stored zero goes to the last element, which avoids a branch.
      const bool is_present = table.value[entry] != 0;
      size_t *index = next + problem.stratum[table.row[entry]];
      const size_t target = is_present ? *index : n;
      rows[target] = table.row[entry];
      values[target] = table.value[entry];
      *index += is_present;
    }
    VECTOR->take_logs(pad_simd_length(length), values);
    for (size_t k = 0; k < length; k++) {
      problem.row[first + k] = rows[k];
      problem.log_value[first + k] = values[k];
    }
  }
}

void summarise_entry_groups(Task *task, Range range, void *data) {
  (void)task;
  const OffsetProblem problem = *(const OffsetProblem *)data;
  for (size_t g = range.first * problem.n_strata; g < range.end * problem.n_strata; g++) {
    EntryGroup *group = problem.groups + g;
    double sum = 0, squares = 0;
    for (size_t k = group->span.first; k < group->span.end; k++) {
      const double value = problem.log_value[k] - problem.offsets[problem.row[k]];
      sum += value;
      squares += value * value;
    }
    group->df = max_double((double)(group->span.end - group->span.first) - 1, 0);
    group->mean = sum / (group->df + 1);
    group->squares = max_double(squares - sum * group->mean, 0);
  }
}

void update_offsets(Task *task, Range range, void *data) {
  const OffsetProblem problem = *(const OffsetProblem *)data;
  const size_t n_groups = problem.table.n_columns * problem.n_strata;
  Pair totals = {0, 0};
  for (size_t g = 0; g < n_groups; g++)
    totals += (Pair){problem.groups[g].squares, problem.groups[g].df};
  const double pooled = fmax(totals[0] / fmax(totals[1], 1), 1e-12);
  // Each sample's weighted sum of its logs less their groups' means, and the sum of the weights.
  Pair *sums = TASK_NEW(task, Pair, problem.table.n_rows);
  for (size_t g = 0; g < n_groups; g++) {
    const EntryGroup group = problem.groups[g];
    // Prevalence times relative precision.
    const double weight =
        group.prevalence * pooled * (group.df + prior_df) / (group.squares + prior_df * pooled);
    const size_t end = find_row_entry(problem.row, group.span.first, group.span.end, range.end);
    for (size_t k = find_row_entry(problem.row, group.span.first, end, range.first); k < end; k++)
      sums[problem.row[k]] += (Pair){weight * (problem.log_value[k] - group.mean), weight};
  }
  // The initial offset counts as one taxon of pooled precision.
  for (size_t i = range.first; i < range.end; i++)
    problem.offsets[i] = (problem.offsets[i] + sums[i][0]) / (sums[i][1] + 1);
}

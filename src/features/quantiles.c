#include "features/quantiles.h"

#include <math.h>

// Quickselect, with partitions that have no branch to mispredict. It overwrites `values`.
static double select_order_statistic(size_t length, double *values, size_t index) {
  for (;;) {
    const double pivot = values[length / 2];
    size_t n_below = 0, n_above = 0;
    for (size_t k = 0; k < length; k++) {
      const double value = values[k];
      values[k] = values[n_below];
      values[n_below] = value;
      n_below += value < pivot;
    }
    if (index < n_below) {
      length = n_below;
      continue;
    }
    for (size_t k = n_below; k < length; k++) {
      values[n_above] = values[k];
      n_above += values[k] > pivot;
    }
    if (index < length - n_above)
      return pivot;
    index -= length - n_above;
    length = n_above;
  }
}

void compute_group_quantiles(Task *task, const GroupedValues *values, double probability,
                             double *quantiles) {
  const SparseMatrix table = values->table;
  const size_t n_groups = values->by_row ? table.n_rows : table.n_columns;
  // A counting sort, after which group g is from start[g] to before end[g].
  int *start = TASK_NEW(task, int, 2 * n_groups + 1), *end = start + n_groups + 1;
  double *grouped = TASK_NEW(task, double, count_entries(&table));
  for (size_t entry = 0; values->by_row && entry < count_entries(&table); entry++)
    start[table.row[entry] + 1]++;
  for (size_t g = 0; g < n_groups; g++) {
    start[g + 1] = values->by_row ? start[g + 1] + start[g] : table.start[g + 1];
    end[g] = start[g];
  }
  for (size_t j = 0; j < table.n_columns; j++)
    for (int entry = table.start[j]; entry < table.start[j + 1]; entry++) {
      const size_t i = (size_t)table.row[entry], g = values->by_row ? i : j;
      grouped[end[g]] = table.value[entry] / values->divisor[values->by_row ? j : i];
      end[g] += table.value[entry] > values->lower_bound;
    }
  for (size_t g = 0; g < n_groups; g++) {
    const size_t size = (size_t)(end[g] - start[g]), index = (size_t)(probability * (double)size);
    quantiles[g] = index < size ? select_order_statistic(size, grouped + start[g], index) : 1;
  }
}

// Sets `end` to each sample's cumulative proportion of the weight, from `first` to before `last`.
static void accumulate_weights(int first, int last, const double *weight, double *end) {
  double total = 0;
  for (int i = first; i < last; i++)
    end[i] = total += weight[i];
  for (int i = first; i < last; i++)
    end[i] /= total;
}

// Divides the integrals in `shift` by their widths, pooled over each run of equal values.
static void average_ties(int first, int last, const double *value, const double *width,
                         double *shift) {
  for (int end = first; first < last;) {
    double integral = 0, total = 0;
    do {
      integral += shift[end];
      total += width[end];
    } while (++end < last && value[end] == value[first]);
    for (; first < end; first++)
      shift[first] = total > 0 ? integral / total : 0;
  }
}

void compute_quantile_shifts(const SortedGroups *groups, double *workspace, int *cursor,
                             double *shift) {
  const int *start = groups->start, n = start[groups->n_groups];
  double *end = workspace, *width = workspace + n;
  for (int i = 0; i < n; i++)
    shift[i] = 0;
  for (size_t g = 0; g < groups->n_groups; g++) {
    cursor[g] = start[g];
    accumulate_weights(start[g], start[g + 1], groups->weight, end);
  }
  // Every quantile function is constant from one breakpoint of any group to the next.
  for (double position = 0; position < 1 && n > 0;) {
    double next = 1, lowest = INFINITY;
    for (size_t g = 0; g < groups->n_groups; g++) {
      while (end[cursor[g]] <= position)
        cursor[g]++;
      next = fmin(end[cursor[g]], next);
      lowest = fmin(groups->value[cursor[g]], lowest);
    }
    for (size_t g = 0; g < groups->n_groups; g++) {
      shift[cursor[g]] += (next - position) * (lowest - groups->value[cursor[g]]);
      width[cursor[g]] += next - position;
    }
    position = next;
  }
  for (size_t g = 0; g < groups->n_groups; g++)
    average_ties(start[g], start[g + 1], groups->value, width, shift);
}

// Order statistics and quantile functions of grouped values.
#ifndef ZIPGM_FEATURES_QUANTILES_H
#define ZIPGM_FEATURES_QUANTILES_H

#include "base/task.h"
#include "features/sparse.h"

typedef struct {
  SparseMatrix table;
  bool by_row;           // whether the groups are the rows, or else the columns
  const double *divisor; // of each column if `by_row`, or else of each row
  double lower_bound;    // only the entries above it count
} GroupedValues;

// Sets each group's order statistic of index floor(probability * size), or 1 if it is empty.
void compute_group_quantiles(Task *task, const GroupedValues *values, double probability,
                             double *quantiles);

// Group g holds the samples from start[g] to before start[g + 1], sorted by value. Unless there
// are no samples, no group is empty.
typedef struct {
  size_t n_groups;
  const int *start;
  const double *value, *weight;
} SortedGroups;

// Sets each sample's `shift` to the mean, over its interval of its group's weighted quantile
// function, of the lowest such function less its value. Ties in a group share one interval.
// `workspace` is two zeros for each sample, and `cursor` has an entry for each group.
void compute_quantile_shifts(const SortedGroups *groups, double *workspace, int *cursor,
                             double *shift);

#endif

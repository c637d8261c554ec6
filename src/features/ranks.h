#ifndef ZIPGM_FEATURES_RANKS_H
#define ZIPGM_FEATURES_RANKS_H

#include "base/task.h"
#include "features/sparse.h"

typedef struct {
  const SparseMatrix *table;
  const double *scale; // multiplies each sample's values
  const int *stratum;  // of each sample, from 0
  size_t n_strata;
  double zero_weight; // times a column's fraction of zeros, it is added to each of its ranks
} RankProblem;

// For the columns from `first` to before `end`, sets each non-zero entry's (midrank - 1/2) / count,
// among the non-zero entries of its column and stratum. A stored zero gets 0.
void rank_columns(Task *task, const RankProblem *problem, size_t first, size_t end, double *ranks);

#endif

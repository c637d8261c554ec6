// Permutations of the samples, which generate the copies' noise. Rows are numbered from 1.
#ifndef ZIPGM_KNOCKOFF_PERMUTATION_H
#define ZIPGM_KNOCKOFF_PERMUTATION_H

#include "base/random.h"

typedef struct {
  size_t n_units;
  const int *members; // the units, stratum after stratum
  const int *stratum; // of each of those
} Strata;

// Draws a uniform permutation of the units within each stratum.
void permute_within_strata(const Strata *strata, Random *random, int *permutation);

#endif

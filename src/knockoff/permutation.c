#include "knockoff/permutation.h"

// The inside-out Fisher-Yates shuffle.
void permute_within_strata(const Strata *strata, Random *random, int *permutation) {
  for (size_t k = 0, first = 0; k < strata->n_units; k++) {
    first = strata->stratum[k] == strata->stratum[first] ? first : k;
    const int unit = strata->members[k];
    const int other = strata->members[first + draw_index(random, (uint32_t)(k - first + 1))];
    permutation[unit - 1] = permutation[other - 1];
    permutation[other - 1] = unit;
  }
}

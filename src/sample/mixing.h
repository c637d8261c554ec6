// Convergence diagnostics of Markov chains (Gelman et al., Bayesian Data Analysis, section 11.4).
#ifndef ZIPGM_SAMPLE_MIXING_H
#define ZIPGM_SAMPLE_MIXING_H

#include "base/task.h"

typedef struct {
  double rhat, effective_size;
} Mixing;

// Split R-hat and effective size, each the worse of the values' and of their presence. The chains
// are concatenated, and have at least 4 draws each.
Mixing diagnose_mixing(Task *task, const double *draws, size_t n_chains, size_t length);

#endif

// The ridge regressions of the conditional test; see vignette("methods"). In the working model
// y = S b + e, where S has two statistics of every taxon and taxon j's coefficients have the prior
// variance d_j, P = (I + S D S')^-1 takes residuals. Omitting one taxon from P is an update of rank
// two, so one factorisation serves all taxa.
#ifndef ZIPGM_TAXA_RIDGE_H
#define ZIPGM_TAXA_RIDGE_H

#include "base/task.h"
#include "features/sparse.h"

typedef struct {
  const SparseMatrix *abundance; // centred within each taxon; a stored entry is a presence
  const double *scale;           // 2 by taxa: standardises the abundance and the presence
  size_t n_basis, n_outcomes, n_units;
  const double *basis;    // samples by n_basis: orthonormal columns to adjust for
  const double *outcomes; // samples by n_outcomes, orthogonal to the basis
  const int *unit_start;  // each unit's first index in `unit_rows`, and then their number
  const int *unit_rows;   // the samples, unit by unit
} RidgeProblem;

typedef struct {
  double *prior;             // each taxon's estimated d_j
  double *outcome_residuals; // samples by outcomes: P y
  double *taxon_residuals;   // samples by statistics: each on the other taxa alone
  double *coefficients;      // statistics by outcomes
  double *unit_covariances;  // each unit's block of P^2 in turn, with the basis projected out
} RidgeResult;

// The number of entries in the square blocks of the first `n_units` units.
static inline size_t count_block_entries(const int *unit_start, size_t n_units) {
  size_t count = 0;
  for (const int *start = unit_start; start < unit_start + n_units; start++)
    count += (size_t)(start[1] - start[0]) * (size_t)(start[1] - start[0]);
  return count;
}

// In doubles.
size_t get_ridge_workspace_size(const SparseMatrix *abundance);

// Runs a batch to its end, or does not return.
typedef void (*RunFunction)(void *context, size_t n_tasks, TaskFunction task, void *params);

// The steps depend on each other, so each is a batch of its own.
void fit_conditional_ridge(const RidgeProblem *problem, RidgeResult result, double *workspace,
                           RunFunction run, void *context);

#endif

// One regression of an outcome, or of each taxon in turn, on the other taxa and their copies.
#ifndef ZIPGM_KNOCKOFF_NODES_H
#define ZIPGM_KNOCKOFF_NODES_H

#include "knockoff/entry.h"

// Every matrix but `permutations` and `y` has its columns padded with zeros.
typedef struct {
  size_t n, n_taxa, n_copies, n_unpenalised;
  const int *first_column; // of each taxon in `x`, and then the number of columns
  const float *x, *unpenalised;
  const float *copies;     // n_copies matrices like `x`, or NULL where `permutations` gives them
  const int *permutations; // n by nodes: rows of `x`, from 1, and negative to change the sign

  // Node k's response has widths[k] classes and is column response_column[k] of `y`; or it is
  // numeric, and is the widths[k] columns from there. In a network node k is taxon k.
  bool is_network;
  OutcomeFamily family;
  const double *y; // with n rows
  const int *response_column, *widths;

  // In a network, the copies must be conditionally independent of the node. Column c of
  // `resampling_shift`, times the entries in column c of this sparse matrix, is added to them.
  const float *resampling_shift;
  const int *update_start, *update_column;
  const double *update_weight;
} RegressionSet;

// The taxa that entered a node's regression, or whose copies did.
typedef struct {
  size_t count;
  int *taxon;
  double *w;      // positive where the taxon's importance exceeds that of every copy
  double *effect; // two for each: its columns' coefficients in the first predictor, or a sign
  bool converged;
} NodeResult;

// W from entry times along the lasso path; each taxon has one column and one copy.
NodeResult compute_node_entry_statistics(Task *task, const RegressionSet *set, size_t node,
                                         const StoppingRules *rules);
// W from the norms of group lasso coefficients, divided by the residuals' standard error.
NodeResult compute_node_group_statistics(Task *task, const RegressionSet *set, size_t node,
                                         double penalty_multiplier, double tolerance);

#endif

// The coefficients of a node's fits, from which a comparison of classes restores its residuals.
#ifndef ZIPGM_NETWORK_SAVED_FIT_H
#define ZIPGM_NETWORK_SAVED_FIT_H

#include "network/node.h"

// A taxon has one fit for each value of `omitted`. Its residuals have padded columns: those of its
// components, and then their variances.
enum { FITS_PER_TAXON = MAX_NEIGHBOURS + 1, RESIDUAL_COLUMNS = 2 * N_COMPONENTS };

// For each component a fit has the dispersion, which is 0 if it is unused, and the coefficients.
static inline size_t get_fit_size(const TaxonTable *table) {
  return N_COMPONENTS * (1 + table->n_covariates + MAX_NEIGHBOUR_COLUMNS);
}

void save_node_fit(const NodeModel *node, double *fit);
// `workspace` has three padded columns.
void compute_residuals(const TaxonTable *table, size_t taxon, const int *neighbours,
                       const double *fit, double *workspace, double *residuals);

#endif

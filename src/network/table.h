// A sparse table of taxa: the input of every network routine.
#ifndef ZIPGM_NETWORK_TABLE_H
#define ZIPGM_NETWORK_TABLE_H

#include <stdbool.h>
#include <stddef.h>

// The two statistics of a taxon, and the two components of its conditional distribution.
enum { ABUNDANCE, PRESENCE, N_COMPONENTS };

// A taxon's combined statistic is abundance + PRESENCE_WEIGHT * presence: a zero counts as an
// abundance this many standard deviations below the mean.
#define PRESENCE_WEIGHT 2.0

typedef struct {
  size_t n, p, n_covariates, n_groups;
  const int *start, *row;          // compressed columns of the non-zero entries
  const double *abundance;         // mean 0 and variance 1 over a taxon's entries, or all 0
  const double *covariates;        // n by n_covariates, the intercept first
  const int *group;                // from 0; unused when n_groups is 0
  bool is_centred;                 // whether an estimated centre was subtracted in each sample
  const double *centre_variance;   // of that centre
  const double *centre_loading;    // the derivative of each taxon's abundance in that centre
  const double *covariate_loading; // the same for each covariate
} TaxonTable;

// The component of a node (first word) that is tested against a statistic of a partner (second).
typedef enum {
  ABUNDANCE_ABUNDANCE,
  ABUNDANCE_PRESENCE,
  PRESENCE_ABUNDANCE,
  PRESENCE_PRESENCE,
  COMBINED_COMBINED,
  N_CONTRASTS
} Contrast;

static const double node_weights[N_CONTRASTS][N_COMPONENTS] = {
    {1, 0}, {1, 0}, {0, 1}, {0, 1}, {1, PRESENCE_WEIGHT}};
static const double partner_weights[N_CONTRASTS][N_COMPONENTS] = {
    {1, 0}, {0, 1}, {1, 0}, {0, 1}, {1, PRESENCE_WEIGHT}};

#endif

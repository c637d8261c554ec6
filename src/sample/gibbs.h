// The Gibbs sampler: one taxon at a time, each drawn exactly from its conditional distribution.
#ifndef ZIPGM_SAMPLE_GIBBS_H
#define ZIPGM_SAMPLE_GIBBS_H

#include "base/task.h"
#include "sample/distribution.h"

// The parameters that all samples share, as coef() has them.
typedef struct {
  const Distribution *distribution;
  bool zero_inflated;
  double truncation; // 1 for the Ising distribution, and infinity where there is none
  size_t n_taxa;
  const double *theta; // Theta_jj
  // NaN for an ordinary taxon. Any other has only this value when present, and eta is not used.
  const double *constants;
  size_t n_edges;
  const int *from, *to;  // j and l, counted from 0; each pair once
  const double *weights; // Theta_jl, Phi_lj, Phi_jl, Lambda_jl for each edge
} GibbsModel;

// A setting is the natural parameters for one outcome, covariate vector and library size.
typedef struct {
  size_t count;
  const double *eta, *xi; // n_taxa for each setting; xi is read only under zero inflation
  const double *totals;   // library sizes; read only in the fixed-length model
} GibbsSettings;

// An edge from one of its endpoints: what the other's (T, nu) add to eta and to xi.
typedef struct {
  size_t other;
  double to_eta[2], to_xi[2];
} GibbsLink;

typedef struct {
  Task *task;
  const GibbsModel *model;
  const double *eta, *xi; // of the current setting
  double total;
  Random random;
  size_t *first_link; // taxon j's links end where those of j + 1 begin
  GibbsLink *links;
  Conditional *baseline;  // each taxon's distribution before its neighbours are counted
  double *values;         // of each taxon; one that overflowed is not finite
  double *statistics;     // (T, nu) of each taxon
  double reference_count; // the reference taxon's count in the fixed-length model
  size_t update_count;
} GibbsChain;

// The chain is allocated in the task's memory, and reads `model` for as long as it runs.
GibbsChain *new_gibbs_sampler(Task *task, const GibbsModel *model, double seed);

// Moves to a random state, from nearly empty to nearly full, so that chains start far apart.
void initialise_gibbs_state(GibbsChain *chain, const GibbsSettings *settings, size_t setting);
void run_gibbs_sweeps(GibbsChain *chain, size_t sweeps);

// The moments of taxon j's distribution given the others' current state, and its log odds of
// presence.
Moments compute_gibbs_moments(const GibbsChain *chain, size_t j, double *logit);

#endif

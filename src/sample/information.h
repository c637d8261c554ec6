// The expected Hessian of the negative log pseudo-likelihood, (4.43) in Koplin (2023), in the
// diagonal blocks of its section E.2.2. Under independence it is Fisher's information.
#ifndef ZIPGM_SAMPLE_INFORMATION_H
#define ZIPGM_SAMPLE_INFORMATION_H

#include "sample/gibbs.h"

// Other statistics for a taxon: (T - shift nu, nu) - centre in place of (T, nu), and
// U + u_on_t T + u_on_nu nu in place of U. All zeros leave them as they are.
typedef struct {
  double shift, centre[2], u_on_t, u_on_nu;
} Reparametrisation;

typedef struct {
  GibbsSettings settings;    // to average over
  const double *proportions; // of the settings; they add up to 1
  size_t n_basis;
  const double *basis; // f(y): n_basis for each setting
  // The pairs whose blocks are requested, counted from 0. They need not be edges.
  size_t n_pairs;
  const int *from, *to;
  const Reparametrisation *transforms; // one for each taxon, or NULL
  // Each setting has a separate chain, and its fraction of the draws, rounded up. `draws` = 0
  // selects the closed form, which is valid only when the taxa are independent.
  size_t draws, burn_in, thin;
} InformationPlan;

// Full symmetric matrices, one after another. Rows for a parameter that the model lacks are present
// but undefined.
typedef struct {
  double *taxon;   // 3 by 3 for each taxon: eta, xi, Theta_jj
  double *outcome; // 2 n_basis square for each taxon: Gamma_j, then Psi_j
  double *pair;    // 4 by 4 for each pair: Theta_jl, Phi_lj, Phi_jl, Lambda_jl
} Information;

// Overwrites the blocks, which the caller allocates.
void estimate_information(Task *task, const GibbsModel *model, const InformationPlan *plan,
                          double seed, Information blocks);

#endif

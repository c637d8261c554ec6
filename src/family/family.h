// A family is the score of one taxon's conditional distribution, whose exponent is
//
//   eta u + xi nu + theta u^2 / 2 + h(x),   with u = T(x) - shift nu.
//
// Arrays have one value per sample and are padded; padding has `mask` 0 and must add nothing.
#ifndef ZIPGM_FAMILY_FAMILY_H
#define ZIPGM_FAMILY_FAMILY_H

#include "base/cpu.h"

#include <math.h>

typedef struct {
  size_t padded;
  const double *mask;
  const double *abundance; // u
  const double *present;   // nu; equal to `mask` for a taxon with no presence component
  const double *offset;    // added to the presence logit, or NULL
  const double *reference; // the reference taxon's counts, or NULL
  const double *total;     // with `reference`: its counts plus those of all the model's taxa
  double shift, truncation;
  double prevalence, mean, variance; // of nu, and of u where nu is 1
  bool has_abundance, has_presence;
} Observed;

typedef struct {
  double *eta, *xi;
  double theta;
} Natural;

// Derivatives of each sample's score. A score that is not convex gives a positive semi-definite
// approximation of its second derivatives. Those of a component that the taxon lacks need only be
// finite.
typedef struct {
  double *eta, *xi, *theta;
  bool has_diverged;  // set if the score is far below its value at any stationary point
  bool needs_hessian; // whether to fill the rest
  double *eta_eta, *eta_xi, *xi_xi, *eta_theta, *xi_theta, *theta_theta;
} Derivatives;

typedef enum {
  INTERACTIONS_UNCONSTRAINED,
  INTERACTIONS_NOT_POSITIVE,
  INTERACTIONS_NEGATIVE_DEFINITE
} Interactions;

typedef struct {
  // The sum of the samples' scores, up to a constant; +Inf outside the parameter space.
  double (*compute_score)(const Observed *taxon, const Natural *natural, Derivatives *out);
  // Initial values of (eta, xi, theta) under independence.
  void (*initialise)(const Observed *taxon, double natural[3]);
  // Writes -Z+(eta), the presence offset of the count families; NULL for the others.
  void (*compute_offsets)(const Observed *taxon, const double *eta, double *offset);
  bool has_theta;
  Interactions interactions;
} Family;

// Every score of a count model starts at the Poisson distribution with the taxon's mean count.
static inline void initialise_poisson(const Observed *taxon, double natural[3]) {
  natural[0] = log(taxon->shift + taxon->mean);
}

static inline void initialise_square_root(const Observed *taxon, double natural[3]) {
  const double mean_root = taxon->shift + taxon->mean;
  natural[2] = 2 * log(mean_root * mean_root + taxon->variance);
  natural[0] = natural[2] * taxon->shift;
}

#endif

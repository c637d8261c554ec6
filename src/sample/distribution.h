// The distribution of one taxon given the rest, without its point mass at zero: draws and moments.
#ifndef ZIPGM_SAMPLE_DISTRIBUTION_H
#define ZIPGM_SAMPLE_DISTRIBUTION_H

#include "base/random.h"
#include "sample/conditional.h"

typedef struct {
  const char *name;
  Shape shape;
  double (*draw)(Random *random, const Conditional *conditional);
  // Moments of U are given only where theta is a parameter.
  Moments (*compute_moments)(const Conditional *conditional);
  // A quicker way to Moments.log_total; NULL for a distribution that is never zero-inflated.
  double (*compute_log_total)(const Conditional *conditional);
} Distribution;

// NULL for an unknown name.
const Distribution *find_distribution(const char *name);

#endif

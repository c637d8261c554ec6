// Gower's matrix of a distance between samples, from the sums of diversity/pairs.h.
#ifndef ZIPGM_DIVERSITY_GOWER_H
#define ZIPGM_DIVERSITY_GOWER_H

#include "base/task.h"

// What the input is: the distances, or the sums from which one of the default distances follows.
typedef enum { INPUT_DISTANCES, INPUT_BRAY, INPUT_JACCARD, INPUT_AITCHISON } GowerInput;

typedef struct {
  size_t n;
  GowerInput type;
  const double *input;   // n by n
  const double *offsets; // for Aitchison's: their products are subtracted from the sums
  double *means, *gower; // of each sample's squared distances; n by n
} GowerProblem;

// Two passes over ranges of a GowerProblem's columns, in this order.
void square_distances(Task *task, Range range, void *data);
void centre_squares(Task *task, Range range, void *data);

#endif

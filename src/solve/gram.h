// The weighted products of one taxon's whitened features: the dense ones, then two for each link.
#ifndef ZIPGM_SOLVE_GRAM_H
#define ZIPGM_SOLVE_GRAM_H

#include "family/single.h"
#include "solve/model.h"

// The weights from ETA_THETA on need only sums.
enum { N_GRAMS = ETA_THETA };

typedef struct FeaturePair FeaturePair;

typedef struct {
  size_t stride;
  float *products; // N_GRAMS symmetric matrices
  float *sums;     // N_WEIGHTS rows

  size_t capacity;
  FeaturePair *pairs;
  float *weights, *panel, *raw;
  FloatColumn all; // has an entry for every sample
} Grams;

Grams new_grams(const Model *model);

// Uses the second derivatives that the taxon's last evaluation left.
void fill_grams(const Model *model, size_t taxon, Grams *grams);

#endif

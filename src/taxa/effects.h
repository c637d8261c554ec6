// How much one taxon changes with a column of the model matrix; see vignette("methods").
//
// Its log fold change is that of its prevalence, from a log-linear model, plus that of its
// abundance where present, from a linear model of the logs.
#ifndef ZIPGM_TAXA_EFFECTS_H
#define ZIPGM_TAXA_EFFECTS_H

#include "taxa/regression.h"

typedef struct {
  const double *values;      // for each sample; 0 where the taxon is absent
  const double *is_measured; // for each sample, 1 or 0
  bool has_new_measured;     // whether that differs from the last taxon of the workspace
  size_t n_present;
  const int *present; // the samples that have the taxon
} TaxonColumn;

typedef struct {
  WeightedFit fit;
  WeightedFit measured_fit; // weighted by `is_measured`, so most taxa share it
  double measured_variance; // its unit variance
  const double *offset;     // each sample's log depth against the reference; NULL for other values
  const double *leverage;   // each sample's fraction of its class
  double min_count;         // the smallest count that is detected
  double *cluster_weight;   // of each sample, by the size of its cluster
  double *pseudo_presence;  // an absence, with its part of the class's pseudo-samples
  double *response, *mean, *weight, *working, *coef, *presence_errors;
} EffectWorkspace;

typedef struct {
  Coefficient overall, presence, abundance;
} TaxonEffects;

EffectWorkspace new_effect_workspace(Task *task, const ModelMatrix *model, const double *offset,
                                     const double *leverage, double min_count);

// `overall` is the log fold change of abundances, and otherwise a difference of means.
TaxonEffects estimate_taxon_effects(EffectWorkspace *work, const TaxonColumn *taxon, size_t column);

// Score tests of further columns in a log-linear model for the mean square root of the reads, or in
// a linear model for other values. Fills the scores, clusters by columns, and their variances.
void score_taxon_interactions(EffectWorkspace *work, const TaxonColumn *taxon, size_t n_columns,
                              const double *columns, double *scores, double *variances);

#endif

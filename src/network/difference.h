// Tests of whether the dependence of two taxa differs between classes of samples.
#ifndef ZIPGM_NETWORK_DIFFERENCE_H
#define ZIPGM_NETWORK_DIFFERENCE_H

#include "network/node.h"

// A cell is the samples of one unit (a subject, or a single sample) in one class. Cells are sorted
// by unit and then by class. R/network-classes.R describes the fields.
typedef struct {
  size_t n, n_classes, n_tested, n_cells, n_units;
  const int *label, *cell;                    // of each sample, from 0
  const int *cell_label, *cell_unit;          // of each cell, from 0
  const double *cell_weight;                  // balances the covariates between classes
  const double *coefficient;                  // cells by tested classes
  const double *is_single_class;              // 1 for a unit that lies in one class, and else 0
  const double *logit, *probability, *member; // units, padded, by tested classes
} ClassDesign;

// A difference has the contrasts of an edge, and one that adds the abundance-abundance and
// presence-presence products.
enum { MATCHED_COMPONENTS = N_CONTRASTS, N_DIFFERENCES };

typedef struct DifferenceScorer DifferenceScorer;

DifferenceScorer *new_difference_scorer(Task *task, const ClassDesign *classes);
// Scales a taxon's abundance residuals to one variance in all classes.
void equalise_variances(const DifferenceScorer *scorer, double *residuals);
// Prepares one contrast of a pair for the three functions below. The residuals of each taxon must
// come from a fit that omits the other.
void load_contrast(DifferenceScorer *scorer, const double *first, const double *second,
                   size_t contrast);
// Writes each class's correlation, and the standard error of its difference from the first class.
void estimate_correlations(const DifferenceScorer *scorer, double *correlation, double *error);
// The maximum |z| of a tested class against the rest.
double find_max_z(const DifferenceScorer *scorer);
// Returns one class's signed z, with no correction of the tail, and writes each unit's term in it.
double decompose_z(const DifferenceScorer *scorer, size_t tested, double *terms);

#endif

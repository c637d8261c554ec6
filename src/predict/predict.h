// The reduction, and the predictors of Table 5.1 on it. Matrices are stored by columns.
#ifndef ZIPGM_PREDICT_PREDICT_H
#define ZIPGM_PREDICT_PREDICT_H

#include "base/task.h"
#include "predict/entry-table.h"

typedef struct {
  size_t count;
  const int *taxa;          // increasing from 1
  const double *coefs;      // their B, laid out as in a Model
  bool abundance, presence; // the components to include
} Effects;

// A taxon's whitened statistics are scale * ((value, presence) - centre).
typedef struct {
  const double *centre, *scale;
  size_t n_basis, n_sets;
  const Effects *effects;
} Reduction;

// Sets the reader's rows of `scores`, which has n_basis columns for each set of effects, to the
// whitened statistics times B. `deficits` gets the block's sums of the scores at the first rate
// less those at each rate: rates by columns.
void reduce_sample_block(Task *task, const Reduction *reduction, EntryReader *reader,
                         double *scores, double *deficits);

// The products of the entries' values and presences with `columns` (n by count): p by count each.
// Only the taxa from `first` to before `end` are set.
void multiply_entries(Task *task, const EntryTable *table, size_t count, const double *columns,
                      size_t first, size_t end, double *value, double *presence);

typedef struct {
  size_t n, n_features, n_classes;
  const double *features; // the first column is the constant
  const int *label;       // from 0
} Classes;

// Multinomial logistic regression against class 0, with a weak ridge on standardised coefficients.
// `coef` is n_features by n_classes - 1.
void fit_multinomial(Task *task, const Classes *data, double *coef);

// The posterior mode of t and shifts in base + t (logits - base) + shifts, under a Gamma(2, 1)
// prior on t. Both matrices are n by n_classes - 1, `coef` gets t and the shifts, and `features` is
// not read.
void fit_calibration(Task *task, const Classes *data, const double *base, const double *logits,
                     double *coef);

// Two samples can be compared if the one of lower level is an event.
typedef struct {
  size_t n, n_levels, n_weightings;
  const int *level, *event; // levels count from 0
  const double *weights;    // n_weightings by n
} Ranking;

// For each weighting, the fraction of such pairs in which the event scores higher, with ties as
// half; NaN with no pair. With two levels it is the area under the ROC curve.
void compute_concordance(Task *task, const Ranking *ranking, const double *score, double *out);

typedef struct {
  size_t n_nodes, n_basis;
  const double *outcome, *basis, *log_weight; // for each node: y, f(y) and its weight at score 0
} OutcomeKernel;

// For each row of `scores` (n by n_basis), the mean outcome under weights exp(score'f +
// log_weight).
void compute_kernel_means(Task *task, const OutcomeKernel *kernel, size_t n, const double *scores,
                          double *out);

#endif

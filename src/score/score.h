// The scores of a matrix of features on a matrix of contrasts, with their null cumulants. The
// equations are in vignette("methods"), and R/score-design.R computes the coefficients.
#ifndef ZIPGM_SCORE_SCORE_H
#define ZIPGM_SCORE_SCORE_H

#include "base/task.h"
#include "features/panel.h"
#include "features/sparse.h"

// One level of a nested design. Its members are the samples, or the blocks of the stratum before
// it, and each has one whitened row. The last stratum has no blocks: its members are independent.
typedef struct {
  size_t n_members, n_blocks;
  const int *block;     // of each member, from 0; NULL in the last stratum
  const double *weight; // of each member in its block's mean
  const double *scale;  // whitens each member's deviation from that mean
} Stratum;

// Each is blocks by contrasts, and multiplies a power sum of a feature's residuals in each block.
// In the last stratum every member counts as a block.
typedef struct {
  const double *variance, *third;               // of the sums of squares, and of cubes
  const double *fourth, *noise;                 // of the sums of fourth powers
  const double *fourth_squared, *noise_squared; // of the squared sums of squares; NULL if last
  const double *contrast;                       // members by contrasts
  const double *squared_contrast;               // the same, corrected for leverage; only if last
  // For each contrast, the multiples of the squared variance to add to `fourth` and `noise`; only
  // if last.
  const double *fourth_offset, *noise_offset;
  // Whether each of the first four is the same in all blocks, as it is without covariates.
  bool are_constant;
} ScoreCoefficients;

// Each is contrasts by features.
typedef struct {
  double *score, *variance, *third, *fourth;
  double *sandwich;   // the sum of the blocks' squared scores
  double *noise;      // the null variance of that sum
  double *dispersion; // the score of the squared residuals, in the last stratum
  double *powers;     // 3 by features: the sums of the residuals' powers from 2 to 4
} ScoreSums;

typedef struct {
  size_t n_strata, n_rows, n_basis, n_contrasts;
  const Stratum *strata;
  const ScoreCoefficients *coefficients; // for each stratum
  const double *basis;                   // rows by n_basis: orthonormal columns to adjust for
} ScoreDesign;

// What the global test needs of the residuals, which would take far more memory.
typedef struct {
  size_t n_axes;
  const double *axes, *precision; // rows by n_axes; for each feature
  double *squares, *products;     // of each feature; with each axis. Both are padded zeros.
  double *dispersion; // for each task, its features' precisions times each row's squared residuals
} ResidualSummary;

typedef struct {
  SparseMatrix features; // dense if `row` is NULL
  ScoreDesign design;
  // For each stratum, with zeros for an integer number of panels; NULL if they are not required.
  const ScoreSums *sums;
  double *residuals; // the whitened rows by the features; NULL if they are not required
  const ResidualSummary *summary; // NULL if it is not required
} ScoreProblem;

// Fills the results for the features from `first`, a multiple of PANEL_WIDTH, to before `end`.
void score_features(Task *task, const ScoreProblem *problem, Range range);

#endif

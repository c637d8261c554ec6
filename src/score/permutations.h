// Rearrangements of the contrasts, and the statistics of the global test for many of them at once.
#ifndef ZIPGM_SCORE_PERMUTATIONS_H
#define ZIPGM_SCORE_PERMUTATIONS_H

#include "score/score.h"

typedef struct {
  ScoreDesign design;
  size_t n_permutations;
  const double *contrasts; // whitened rows by contrasts
  // For each stratum, blocks by permutations. A block keeps its sign if its value is positive. The
  // independent units move to the `targets` in the order of their values.
  const double **draws;
  const int *targets;
  double **permuted; // for each contrast, whitened rows by permutations
} RearrangementProblem;

// Fills `permuted` from the permutation `first` to before `end`. Each column is orthogonal to the
// basis, and has the norm of its contrast.
void permute_contrasts(Task *task, const RearrangementProblem *problem, size_t first, size_t end);

typedef struct {
  size_t n_directions, n_permutations;
  const SparseMatrix *features; // for each direction, samples by taxa, scaled to unit null variance
  const double **weights;       // for each direction, permutations by samples
} PermutationProblem;

// A taxon's statistic is the sum of its squared scores over the directions. For the permutations
// from `first` to before `end`, sets the sum and the largest of the taxa's statistics.
void summarise_permutations(Task *task, const PermutationProblem *problem, size_t first, size_t end,
                            double *sums, double *largest);

#endif

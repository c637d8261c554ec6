// The likelihoods of the regressions that knockoffs run.
//
// A point has `n_predictors` linear predictors of `rows` entries each, then `n_cuts` cut points.
// Residuals (minus the gradient of the mean loss) and directions have the same layout.
#ifndef ZIPGM_KNOCKOFF_OUTCOME_H
#define ZIPGM_KNOCKOFF_OUTCOME_H

#include "base/cpu.h"
#include "base/task.h"

// With cut points a and a predictor z, the two ordinal families are
// log P(c + 1) / P(c) = a_c + z and logit P(class > c) = a_c + z. Both are logistic for two
// classes.
typedef enum {
  OUTCOME_GAUSSIAN,
  OUTCOME_POISSON,
  OUTCOME_MULTINOMIAL,
  OUTCOME_ADJACENT,
  OUTCOME_CUMULATIVE
} OutcomeFamily;

typedef struct {
  OutcomeFamily family;
  size_t n, rows, n_predictors, n_cuts, length; // `rows` is n padded; `length` is a point's
  double *weight;                               // 1 / n, and 0 on the padding
  double *response;         // a column for each Gaussian or Poisson response, or for each class
  double *class_proportion; // of the samples
  double *start;            // cut points that fit with no predictor
  double *curvature;        // a column for each predictor, then one for each cut with the predictor
  double *cut_hessian;      // n_cuts by n_cuts
  double *scratch;
} Outcome;

// `y` has `width` columns of n entries (Gaussian, Poisson), or has classes 0 to width - 1,
// each of which occurs.
Outcome new_outcome(Task *task, OutcomeFamily family, size_t n, size_t width, const double *y);

typedef struct {
  // Returns false where the point is outside the model's domain. With `update_hessian`, stores the
  // Hessian for multiply_hessian().
  bool (*compute_residual)(Outcome *outcome, const double *point, bool update_hessian,
                           double *residual);
  // Multiplies a direction by the stored Hessian.
  void (*multiply_hessian)(const Outcome *outcome, const double *direction, double *product);
} OutcomeKernels;

SIMD_DECLARE(OutcomeKernels, outcome_kernels);
#define OUTCOME SIMD_PICK(outcome_kernels)

#endif

#ifndef ZIPGM_KNOCKOFF_COVARIANCE_H
#define ZIPGM_KNOCKOFF_COVARIANCE_H

#include "base/cpu.h"
#include "base/task.h"

// The covariance lies within `bound` of `target`, which may be infinite, and equals it in the
// entries of a symmetric pattern: in column j, at rows[start[j]] to before rows[start[j + 1]].
typedef struct {
  size_t size;
  const double *target;
  double bound, tolerance;
  const int *start, *rows;
} CovarianceProblem;

// The non-zero coefficients of a column's regression on the others, by increasing index.
typedef struct {
  size_t count, capacity;
  int *index;
  double *value;
} SparseRegression;

typedef struct {
  // Computes the covariance of maximum determinant: the dual of the graphical lasso. `covariance`
  // starts positive definite and feasible, and keeps its diagonal. Returns each column's
  // regression.
  const SparseRegression *(*maximise_determinant)(Task *task, const CovarianceProblem *problem,
                                                  double *covariance);
} CovarianceKernels;

SIMD_DECLARE(CovarianceKernels, covariance_kernels);
#define COVARIANCE SIMD_PICK(covariance_kernels)

#endif

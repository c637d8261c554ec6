// Eigenvalue problems on a sparse symmetric matrix, with no dense square of its order.
#ifndef ZIPGM_SOLVE_SPECTRUM_H
#define ZIPGM_SOLVE_SPECTRUM_H

#include "base/random.h"
#include "base/task.h"

// An entry of a symmetric matrix, and its mirror image.
typedef struct {
  size_t row, column;
  double value;
} Entry;

typedef struct {
  size_t order, n_entries;
  double *diagonal;
  Entry *entries; // one for each pair off the diagonal
} Sparse;

// The leading eigenvectors of a matrix. The first `rank` have positive eigenvalues, and the rest
// are guard vectors, which show when there are more.
typedef struct {
  size_t width, rank;
  double *rows;   // order by width
  double *values; // decreasing
} Spectrum;

// Whether the matrix is positive definite, by conjugate gradients on a random vector; the
// probability of a false positive is about 1e-7. If it is not, `direction` has almost no positive
// curvature.
bool is_positive_definite(Task *task, const Sparse *matrix, Random *random, double *direction);

// Updates `spectrum` to that of `matrix` plus the positive part of `added`, until the residuals of
// its positive eigenvalues are under `accuracy`. `hint` is NULL or an initial search direction.
void update_spectrum(Task *task, const Sparse *matrix, const Spectrum *added, const double *hint,
                     double accuracy, Random *random, Spectrum *spectrum);

// The trace of the product of two spectra's positive components.
double compute_product_trace(Task *task, size_t order, const Spectrum *a, const Spectrum *b);

#endif

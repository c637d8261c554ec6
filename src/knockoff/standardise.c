#include "knockoff/standardise.h"

#include "base/vector.h"

#include <math.h>

// `column` has mean square 1.
static double remove_projection(size_t n, const double *column, double *x) {
  const double coefficient = VECTOR->dot(n, column, x) / (double)n;
  VECTOR->add_scaled(n, -coefficient, column, x);
  return coefficient;
}

double standardise_column(size_t n, size_t n_unpenalised, const double *unpenalised,
                          const double *previous, double *x, double *projection) {
  const double mean = remove_projection(n, unpenalised, x);
  const double raw_variance = VECTOR->dot(n, x, x) / (double)n;
  for (size_t c = 1; c < n_unpenalised; c++)
    remove_projection(n, unpenalised + c * n, x);
  *projection = previous == NULL ? 0 : remove_projection(n, previous, x);
  const double variance = VECTOR->dot(n, x, x) / (double)n;
  const double scale = variance > 1e-10 * raw_variance && raw_variance > 1e-20 * mean * mean
                           ? 1 / sqrt(variance)
                           : 0;
  for (size_t i = 0; i < n; i++)
    x[i] *= scale;
  return scale;
}

#ifndef ZIPGM_KNOCKOFF_STANDARDISE_H
#define ZIPGM_KNOCKOFF_STANDARDISE_H

#include <stddef.h>

// Makes `x` orthogonal to the `unpenalised` columns, of which the first is constant, and to
// `previous` unless that is NULL; then scales it to variance 1. Returns the scale factor, or 0 if
// only rounding error remained. `projection` receives the coefficient of `previous`.
double standardise_column(size_t n, size_t n_unpenalised, const double *unpenalised,
                          const double *previous, double *x, double *projection);

#endif

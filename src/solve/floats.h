// The table in single precision, for screening, for Hessians and for scores at a loose tolerance.
// Common taxa are also stored dense, since a vector loop over all samples is then faster than a
// scalar one over the non-zero entries.
#ifndef ZIPGM_SOLVE_FLOATS_H
#define ZIPGM_SOLVE_FLOATS_H

#include "base/task.h"
#include "solve/problem.h"

typedef struct {
  FloatColumn *taxa;     // whitened abundance and presence, neither centred
  FloatColumn *features; // the dense features, two at a time
  float *eta, *xi;       // one taxon's natural parameters, then its whitened residuals
  float *scattered;      // zeros, for scattering a rare taxon
  float *weights;        // the whitened second derivatives of one taxon, in columns
} Floats;

// `features` contains the dense features, in padded columns.
Floats *new_float_copies(Task *task, const Problem *problem, const double *features);

// Writes a sparse column into `dense`, two padded columns of zeros.
void scatter_column(FloatColumn column, float *dense);

#endif

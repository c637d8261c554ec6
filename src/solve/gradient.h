// The state and the step length of the two solvers that have an approximate metric.
#ifndef ZIPGM_SOLVE_GRADIENT_H
#define ZIPGM_SOLVE_GRADIENT_H

#include "solve/metric.h"
#include "solve/solver.h"

extern const Solver gradient_solver, sdmm_solver;

typedef struct {
  double length;           // of the next step
  double *theta_curvature; // of each taxon's score in its whitened theta, under independence
  // SDMM only: its metric, that metric's age in steps, and the diagonal metric.
  Random random;
  Metric metric;
  size_t age;
  double *diagonal;
} GradientState;

void *new_gradient_state(Model *model, double seed);

// Searches from the model's coefficients towards `proposal`, whose squared distance in the
// solver's metric is `square`. Sets `length` to the inverse of the curvature along the step
// (Barzilai and Borwein), in that metric. Returns false if the objective could not be lowered.
bool search_proposal(Model *model, Lambda lambda, const double *proposal, double square,
                     double *length);

// The curvature of every coefficient under independence, one value for each block.
void fill_diagonal_metric(Model *model, const double *theta_curvature, double *metric);

#endif

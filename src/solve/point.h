// The minimum at one pair of penalties: solver steps, the working set and the constraint.
#ifndef ZIPGM_SOLVE_POINT_H
#define ZIPGM_SOLVE_POINT_H

#include "solve/solver.h"

typedef enum { POINT_CONVERGED, POINT_STOPPED, POINT_DIVERGED, POINT_SATURATED } PointStatus;

typedef struct {
  const Solver *solver;
  void *state;
  double tolerance;
  bool keep_definite;
  double max_edges; // a point with more edges is saturated; INFINITY for no limit
} Method;

typedef struct {
  PointStatus status;
  double residual;
} Convergence;

size_t count_nonzero_edges(const Model *model);

// The model is evaluated before and after. `is_cold_start` means that many edges are still missing.
Convergence solve_point(Model *model, const Method *method, Lambda lambda, bool is_cold_start);

#endif

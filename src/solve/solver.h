// A solver lowers the objective over the working set, one step a call.
#ifndef ZIPGM_SOLVE_SOLVER_H
#define ZIPGM_SOLVE_SOLVER_H

#include "solve/model.h"

typedef struct {
  double residual, tolerance; // the optimality residual now, and the target
} Accuracy;

typedef struct {
  const char *name;
  size_t max_steps;
  void *(*create_state)(Model *model, double seed);
  // The model is evaluated before and after. Returns false if no step lowers the objective.
  bool (*take_step)(Model *model, void *state, Lambda lambda, Accuracy accuracy);
} Solver;

extern const Solver newton_solver;

#endif

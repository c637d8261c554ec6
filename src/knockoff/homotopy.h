// The state of a lasso path, and the homotopy steps that advance it for a fixed strong set.
#ifndef ZIPGM_KNOCKOFF_HOMOTOPY_H
#define ZIPGM_KNOCKOFF_HOMOTOPY_H

#include "knockoff/terms.h"

// A segment of the path ends at this fraction of the penalty at its start.
#define SEGMENT_RATIO 0.9

typedef struct {
  Terms terms; // the unpenalised ones first
  double *coefficient, *sign;
} ActiveSet;

typedef struct {
  Task *task;
  Regression *regression;
  Outcome *outcome;
  double tolerance, penalty;
  double last_event_penalty; // the penalty of the last event, which the penalty never exceeds again
  double error_bound;        // the relative change of the penalty since the last correction
  double last_decrease, max_decrease; // the last change of the penalty, and a bound on the next
  size_t n_unpenalised, capacity;
  size_t n_corrections; // since the Hessian was refreshed
  ActiveSet active, saved_active;
  double *factor, *tangent, *correction, *rotations;
  bool tangent_is_current;
  double *point, *residual, *tangent_direction, *direction, *product;
  Terms all, strong;
  double *all_gradient, *gradient, *gradient_derivative;
  bool *is_tracked; // by id: active or in the strong set, during this segment
  // For each column: the maximum penalty at which it has been active so far, or 0; that value at
  // the start of the segment; and the sign with which it first entered.
  double *entry, *saved_entry, *entry_sign;
} LassoPath;

// Minimises the loss over the unpenalised terms, which must be the only active ones.
void fit_unpenalised_terms(LassoPath *path);
// Sets the linear predictors and the Hessian from the active coefficients.
void restore_path_state(LassoPath *path);
// Lowers the penalty to `target`, through every event of the strong and active terms. Returns false
// if the steps did not converge.
bool lower_path_penalty(LassoPath *path, double target);

#endif

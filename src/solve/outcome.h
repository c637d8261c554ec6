// The outcome's conditional distribution, as a weighted term of the loss.
//
// The model gives f(y) the exponent f'R, for the reduction R = B'z. With a normal base measure,
// f given the taxa and covariates is normal with precision P, and P is profiled out. That is the
// exact conditional of a normal outcome, and for classes it is linear discriminant analysis.
#ifndef ZIPGM_SOLVE_OUTCOME_H
#define ZIPGM_SOLVE_OUTCOME_H

#include "solve/model.h"

// Adds the term to the model.
void attach_outcome_term(Model *model);

// Adds the term to the model's loss and gradient.
void evaluate_outcome_term(Model *model);

// The term's quadratic model at the last evaluation, in stored units. begin_outcome_step() starts a
// step, record_outcome_step() records a change of one taxon's B, and add_outcome_gradient_change()
// adds to `gradient` the change of that taxon's gradient over the step so far.
void begin_outcome_step(Model *model);
void record_outcome_step(const Model *model, size_t taxon, const double *step);
void add_outcome_gradient_change(const Model *model, size_t taxon, double *gradient);
// Adds a bound on the Hessian of one taxon's B.
void add_outcome_hessian(const Model *model, size_t taxon, double *hessian);

#endif

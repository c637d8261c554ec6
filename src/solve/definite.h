// Keeps -Theta positive definite, by an augmented Lagrangian that is added to the loss only once a
// fit has violated the constraint.
#ifndef ZIPGM_SOLVE_DEFINITE_H
#define ZIPGM_SOLVE_DEFINITE_H

#include "solve/model.h"

// Whether an evaluated model meets the constraint. If not, the term is in the loss.
bool check_definiteness(Model *model, double tolerance);

// Adds the Lagrangian's term to the model's loss and gradient. `hint` is as for update_spectrum().
void evaluate_constraint(Model *model, const double *hint);
double compute_constraint_term(const Model *model);
// Updates the multiplier if that is due at this optimality residual, and the model's loss and
// gradient with it. Returns whether it did.
bool update_constraint_if_due(Model *model, double residual, double tolerance);

// The term's gradient in a pair's whitened Theta.
double compute_constraint_gradient(const Model *model, size_t from, size_t to);
// Adds a taxon's block of the term's curvature to its whitened second derivatives, by feature.
void add_constraint_curvature(const Model *model, size_t taxon, size_t stride, float *eta_eta,
                              float *eta_theta, double *theta_theta);

#endif

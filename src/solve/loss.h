// The smooth term of the objective (the mean score plus the ridges), and the line search.
#ifndef ZIPGM_SOLVE_LOSS_H
#define ZIPGM_SOLVE_LOSS_H

#include "solve/model.h"

// Sets the loss and the gradient at the model's coefficients. The loss is +Inf outside the
// parameter space, and the gradient is then not valid.
void evaluate_model(Model *model);

// Backtracks from the model's coefficients towards `from`, where the model was last evaluated,
// until Armijo's condition holds. Returns the step length; 0 restores `from`.
// Unless NULL, `full_losses` gets each taxon's loss after the full step.
double run_line_search(Model *model, Lambda lambda, const double *from, double *full_losses);

#endif

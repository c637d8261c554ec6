// The likelihood (4.45) of the normal model without zero inflation. It is not a sum over taxa, so
// it replaces the nodes' scores, and works on dense matrices and all pairs.
#ifndef ZIPGM_SOLVE_GAUSSIAN_H
#define ZIPGM_SOLVE_GAUSSIAN_H

#include "solve/model.h"

// Gives the model the likelihood, and every pair as an edge.
void attach_gaussian_likelihood(Model *model);

// Sets the model's loss and gradient.
void evaluate_gaussian_likelihood(Model *model);

// Moves the model to the unpenalised maximum, if there is one (C.3.1), without evaluating it.
void solve_gaussian_closed_form(Model *model);

#endif

#ifndef ZIPGM_SOLVE_DESCENT_H
#define ZIPGM_SOLVE_DESCENT_H

#include "solve/hessian.h"

// Moves the model's blocks to the minimum of the penalty plus the reduced quadratic model, to an
// optimality residual of `tolerance`. The quadratic model's gradient is the model's gradient plus
// the Hessians' `change`, which this keeps up to date.
void run_coordinate_descent(Model *model, Hessians *hessians, Lambda lambda, double tolerance);

#endif

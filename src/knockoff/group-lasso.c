// Accelerated proximal gradient on a working set. Unlike coordinate descent it is symmetric in the
// groups at every step, so early stopping cannot favour a variable over its copies.
#include "knockoff/group-lasso.h"

#include "base/vector.h"

#include <math.h>
#include <string.h>

enum { MAX_OUTER_ITERATIONS = 200, MAX_STEPS = 5000 };
// Backtracking first tries a longer step, and then shorter ones. These affect only the time.
static const double LIPSCHITZ_DECREASE = 0.95, LIPSCHITZ_INCREASE = 1.5;
// A group whose gradient norm exceeds this fraction of the penalty joins the working set.
static const double WORKING_SET_RATIO = 0.9;

// The coefficients of the working terms, their linear predictors, and the residual there.
typedef struct {
  double *coefficient, *point, *residual;
} Iterate;

typedef struct {
  Task *task;
  Regression *regression;
  const Grouping *grouping;
  GroupFit fit;
  size_t n_unpenalised;
  Terms all, working;
  size_t *group; // of each working term
  size_t n_working_groups, *working_groups;
  Iterate current, extrapolated, trial;
  double *gradient, *squares;
  double lipschitz; // the inverse of the step
} GroupSolver;

static void take_proximal_step(GroupSolver *solver) {
  double *trial = solver->trial.coefficient, *squares = solver->squares;
  const double *extrapolated = solver->extrapolated.coefficient;
  const double step = 1 / solver->lipschitz, shrinkage = step * solver->fit.penalty;
  for (size_t t = 0; t < solver->n_unpenalised; t++)
    trial[t] = (extrapolated[t] + step * solver->gradient[t]) / (1 + step * UNPENALISED_RIDGE);
  for (size_t m = 0; m < solver->n_working_groups; m++)
    squares[solver->working_groups[m]] = 0;
  for (size_t t = solver->n_unpenalised; t < solver->working.count; t++) {
    trial[t] = extrapolated[t] + step * solver->gradient[t];
    squares[solver->group[t]] += trial[t] * trial[t];
  }
  for (size_t m = 0; m < solver->n_working_groups; m++) {
    const size_t g = solver->working_groups[m];
    const double norm = sqrt(squares[g]);
    solver->fit.norms[g] = norm > shrinkage ? norm - shrinkage : 0;
    squares[g] = norm > shrinkage ? 1 - shrinkage / norm : 0;
  }
  for (size_t t = solver->n_unpenalised; t < solver->working.count; t++)
    trial[t] *= squares[solver->group[t]];
}

static double multiply_differences(size_t length, const double *a, const double *a_from,
                                   const double *b, const double *b_from) {
  double sum = 0;
  for (size_t i = 0; i < length; i++)
    sum += (a[i] - a_from[i]) * (b[i] - b_from[i]);
  return sum;
}

// Backtracks until the curvature along the step is under `lipschitz`. Returns the norm of the
// gradient mapping, which is zero at the minimum.
static double search_step_size(GroupSolver *solver) {
  Outcome *outcome = &solver->regression->outcome;
  const Iterate *extrapolated = &solver->extrapolated, *trial = &solver->trial;
  project_on_terms(&solver->working, outcome, extrapolated->residual, solver->gradient);
  for (solver->lipschitz *= LIPSCHITZ_DECREASE; isfinite(solver->lipschitz);
       solver->lipschitz *= LIPSCHITZ_INCREASE) {
    take_proximal_step(solver);
    expand_terms(&solver->working, outcome, trial->coefficient, trial->point);
    if (!OUTCOME->compute_residual(outcome, trial->point, false, trial->residual))
      continue;
    const double square =
        multiply_differences(solver->working.count, trial->coefficient, extrapolated->coefficient,
                             trial->coefficient, extrapolated->coefficient);
    const double curvature =
        multiply_differences(outcome->length, extrapolated->residual, trial->residual, trial->point,
                             extrapolated->point);
    if (curvature <= solver->lipschitz * square || square < 1e-30)
      return solver->lipschitz * sqrt(square);
  }
  return NAN;
}

static bool extrapolate_iterate(GroupSolver *solver, double momentum) {
  Outcome *outcome = &solver->regression->outcome;
  const Iterate *current = &solver->current, *previous = &solver->trial,
                *extrapolated = &solver->extrapolated;
  for (size_t t = 0; t < solver->working.count; t++)
    extrapolated->coefficient[t] =
        current->coefficient[t] + momentum * (current->coefficient[t] - previous->coefficient[t]);
  for (size_t i = 0; i < outcome->length; i++)
    extrapolated->point[i] =
        current->point[i] + momentum * (current->point[i] - previous->point[i]);
  return OUTCOME->compute_residual(outcome, extrapolated->point, false, extrapolated->residual);
}

static bool solve_working_set(GroupSolver *solver, double tolerance) {
  double n_momentum_steps = 0; // since the last adaptive restart
  for (size_t step = 0; step < MAX_STEPS; step++) {
    task_checkpoint(solver->task);
    if (!extrapolate_iterate(solver, n_momentum_steps / (n_momentum_steps + 3)))
      extrapolate_iterate(solver, n_momentum_steps = 0);
    const double error = search_step_size(solver);
    if (isnan(error))
      return false;
    const Iterate previous = solver->current, current = solver->trial;
    const double restart_criterion =
        multiply_differences(solver->working.count, solver->extrapolated.coefficient,
                             current.coefficient, current.coefficient, previous.coefficient);
    n_momentum_steps = restart_criterion > 0 ? 0 : n_momentum_steps + 1;
    solver->current = current;
    solver->trial = previous;
    if (error <= tolerance)
      return true;
  }
  return false;
}

// Writes the squared norm of each group's gradient to `squares`, and returns the maximum norm
// outside the working set.
static double compute_gradient_norms(GroupSolver *solver) {
  const Grouping *grouping = solver->grouping;
  const size_t n_columns = solver->regression->n_columns;
  project_on_terms(&solver->all, &solver->regression->outcome, solver->current.residual,
                   solver->gradient);
  memset(solver->squares, 0, grouping->n_groups * sizeof(double));
  for (size_t first = 0; first < solver->all.count; first += n_columns)
    for (size_t c = 0; c < n_columns; c++)
      solver->squares[grouping->group[c]] +=
          solver->gradient[first + c] * solver->gradient[first + c];
  double max_square = 0;
  for (size_t g = 0, m = 0; g < grouping->n_groups; g++)
    if (m < solver->n_working_groups && solver->working_groups[m] == g)
      m++;
    else if (solver->squares[g] > max_square)
      max_square = solver->squares[g];
  return sqrt(max_square);
}

static void choose_working_set(GroupSolver *solver) {
  const Grouping *grouping = solver->grouping;
  const size_t n_columns = solver->regression->n_columns;
  const double threshold = WORKING_SET_RATIO * solver->fit.penalty;
  solver->n_working_groups = 0;
  for (size_t g = 0; g < grouping->n_groups; g++) {
    solver->squares[g] = solver->fit.norms[g] > 0 || solver->squares[g] > threshold * threshold;
    if (solver->squares[g] > 0)
      solver->working_groups[solver->n_working_groups++] = g;
  }
  solver->working.count = solver->n_unpenalised;
  for (size_t first = 0; first < solver->all.count; first += n_columns)
    for (size_t c = 0; c < n_columns; c++)
      if (solver->squares[grouping->group[c]] > 0) {
        solver->group[solver->working.count] = grouping->group[c];
        solver->current.coefficient[solver->working.count] = solver->fit.coefficients[first + c];
        push_term(&solver->working, solver->regression, first + c);
      }
}

// The standard error of a standardised column's gradient.
static double estimate_gradient_error(const GroupSolver *solver) {
  const Outcome *outcome = &solver->regression->outcome;
  const double *residual = solver->current.residual;
  return sqrt(VECTOR->dot(outcome->rows * outcome->n_predictors, residual, residual));
}

// An interpolating fit has no residuals, so the standard error is bounded below by a fraction of
// its value under the null model. Classes are soon separated, and need the larger fraction. Taxa
// and copies have the same penalty, so these affect power but not the false discovery rate.
static const double MIN_NUMERIC_ERROR_RATIO = 0.2, MIN_CLASS_ERROR_RATIO = 0.5;

static Iterate new_iterate(Task *task, size_t capacity, size_t length) {
  return (Iterate){TASK_NEW(task, double, capacity), TASK_NEW(task, double, length),
                   TASK_NEW(task, double, length)};
}

static GroupSolver new_group_solver(Task *task, Regression *regression, const Grouping *grouping) {
  const Outcome *outcome = &regression->outcome;
  const size_t total = count_penalised_terms(regression);
  const Terms working = new_unpenalised_terms(task, regression, total);
  const size_t capacity = working.count + total;
  GroupSolver solver = {.task = task,
                        .regression = regression,
                        .grouping = grouping,
                        .fit = {.coefficients = TASK_NEW(task, double, total),
                                .norms = TASK_NEW(task, double, grouping->n_groups)},
                        .n_unpenalised = working.count,
                        .all = new_terms(task, total),
                        .working = working,
                        .group = TASK_NEW(task, size_t, capacity),
                        .working_groups = TASK_NEW(task, size_t, grouping->n_groups),
                        .current = new_iterate(task, capacity, outcome->length),
                        .extrapolated = new_iterate(task, capacity, outcome->length),
                        .trial = new_iterate(task, capacity, outcome->length),
                        .gradient = TASK_NEW(task, double, capacity),
                        .squares = TASK_NEW(task, double, grouping->n_groups),
                        .lipschitz = 1};
  for (size_t id = 0; id < total; id++)
    push_term(&solver.all, regression, id);
  memcpy(solver.current.coefficient, outcome->start, outcome->n_cuts * sizeof(double));
  expand_terms(&working, outcome, solver.current.coefficient, solver.current.point);
  return solver;
}

GroupFit fit_group_lasso(Task *task, Regression *regression, const Grouping *grouping) {
  GroupSolver solver = new_group_solver(task, regression, grouping);
  GroupFit *fit = &solver.fit;
  solve_working_set(&solver, 1e-5);
  const double error_ratio = regression->outcome.family <= OUTCOME_POISSON ? MIN_NUMERIC_ERROR_RATIO
                                                                           : MIN_CLASS_ERROR_RATIO;
  const double min_error = error_ratio * estimate_gradient_error(&solver);
  bool is_solved = true, is_at_target = false;
  for (size_t iteration = 0; iteration < MAX_OUTER_ITERATIONS && is_solved; iteration++) {
    const double target =
        grouping->penalty_multiplier * fmax(estimate_gradient_error(&solver), min_error);
    const bool is_stable = fabs(target - fit->penalty) <= grouping->tolerance * target;
    // The penalty converges on the working set first, since a pass over all groups costs far more.
    if (is_at_target && !is_stable) {
      fit->penalty = target;
    } else {
      const double max_inactive_norm = compute_gradient_norms(&solver);
      fit->converged = is_stable && max_inactive_norm <= fit->penalty;
      if (fit->converged)
        break;
      // Halving the penalty at each iteration keeps the working set small.
      is_at_target = target >= max_inactive_norm / 2;
      fit->penalty = fmax(target, max_inactive_norm / 2);
      choose_working_set(&solver);
    }
    is_solved = solve_working_set(&solver, grouping->tolerance * fit->penalty);
    for (size_t t = solver.n_unpenalised; t < solver.working.count; t++)
      fit->coefficients[solver.working.id[t]] = solver.current.coefficient[t];
  }
  return *fit;
}

// Predictor-corrector path following (Park and Hastie 2007). The tangent predicts the next event,
// and Newton corrections refine it; for a Gaussian outcome the prediction is exact. The Hessian is
// reused while corrections shrink fast.
#include "knockoff/homotopy.h"

#include "base/cholesky.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

// The Hessian is refreshed once a correction leaves this fraction of the error.
static const double MAX_CONTRACTION = 0.3;
// A change d in a logit scales the curvature by at most exp(|d|), so steps are bounded by this.
static const double MAX_PREDICTOR_CHANGE = 2;
// The step bound grows by less than the factor 2 that a reversal removes, so the bisection ends.
static const double STEP_BOUND_GROWTH = 1.25;
// A term is linearly dependent if the active terms leave less than this fraction of its variance.
static const double RANK_TOLERANCE = 1e-10;
enum { MAX_NEWTON_STEPS = 200 };

typedef struct {
  enum { REACH_TARGET, ENTER, LEAVE } type;
  size_t index;
  double distance; // the decrease of the penalty until it; negative after an overshoot
} PathEvent;

static bool factor_row(LassoPath *path, size_t row) {
  Terms terms = path->active.terms;
  const Terms single = {1, terms.column + row, terms.offset + row, NULL};
  double *entries = path->factor + get_packed_size(row);
  expand_terms(&single, path->outcome, (const double[]){1}, path->direction);
  OUTCOME->multiply_hessian(path->outcome, path->direction, path->product);
  terms.count = row + 1;
  project_on_terms(&terms, path->outcome, path->product, entries);
  entries[row] += row < path->n_unpenalised ? UNPENALISED_RIDGE : 0;
  path->tangent_is_current = false;
  return append_packed_row(row, path->factor, RANK_TOLERANCE);
}

static void refresh_hessian(LassoPath *path) {
  path->n_corrections = 0;
  OUTCOME->compute_residual(path->outcome, path->point, true, path->residual);
  for (size_t row = 0; row < path->active.terms.count; row++) {
    task_checkpoint(path->task);
    factor_row(path, row);
  }
}

// As the penalty decreases by h, the coefficients change by h * tangent, and the strong set's
// gradients by -h * gradient_derivative.
static void update_tangent(LassoPath *path) {
  const Terms *terms = &path->active.terms;
  memcpy(path->tangent, path->active.sign, terms->count * sizeof(double));
  solve_packed_system(terms->count, path->factor, path->tangent);
  expand_terms(terms, path->outcome, path->tangent, path->tangent_direction);
  OUTCOME->multiply_hessian(path->outcome, path->tangent_direction, path->product);
  project_on_terms(&path->strong, path->outcome, path->product, path->gradient_derivative);
  path->tangent_is_current = true;
}

// Writes the errors of the Karush-Kuhn-Tucker conditions to `correction`, and returns the maximum.
static double compute_kkt_errors(LassoPath *path) {
  const ActiveSet *active = &path->active;
  project_on_terms(&active->terms, path->outcome, path->residual, path->correction);
  double max_error = 0;
  for (size_t a = 0; a < active->terms.count; a++) {
    path->correction[a] -= a < path->n_unpenalised ? UNPENALISED_RIDGE * active->coefficient[a]
                                                   : path->penalty * active->sign[a];
    max_error = max_double(max_error, fabs(path->correction[a]));
  }
  return max_error;
}

// Converts the errors to a Newton step, and computes the strong set's gradients after it.
static void solve_correction(LassoPath *path) {
  solve_packed_system(path->active.terms.count, path->factor, path->correction);
  expand_terms(&path->active.terms, path->outcome, path->correction, path->direction);
  OUTCOME->multiply_hessian(path->outcome, path->direction, path->product);
  for (size_t i = 0; i < path->outcome->length; i++)
    path->product[i] = path->residual[i] - path->product[i];
  project_on_terms(&path->strong, path->outcome, path->product, path->gradient);
}

// Applies `correction` and `direction`, shortened to the trust region. Returns the step length.
static double apply_step(LassoPath *path) {
  Outcome *outcome = path->outcome;
  double max_change = 0;
  if (outcome->family != OUTCOME_GAUSSIAN)
    for (size_t i = 0; i < outcome->length; i++)
      max_change = max_double(max_change, fabs(path->direction[i]));
  max_change *= sqrt((double)(outcome->n_cuts + outcome->n_predictors));
  double step_length = max_change > MAX_PREDICTOR_CHANGE ? MAX_PREDICTOR_CHANGE / max_change : 1;
  VECTOR->add_scaled(outcome->length, step_length, path->direction, path->point);
  while (!OUTCOME->compute_residual(outcome, path->point, false, path->residual) &&
         step_length > 0) {
    step_length /= 2;
    VECTOR->add_scaled(outcome->length, -step_length, path->direction, path->point);
  }
  VECTOR->add_scaled(path->active.terms.count, step_length, path->correction,
                     path->active.coefficient);
  return step_length;
}

static PathEvent find_next_event(const LassoPath *path, double target) {
  const ActiveSet *active = &path->active;
  const double penalty = path->penalty, tolerance = 10 * path->tolerance * penalty;
  PathEvent event = {REACH_TARGET, 0, penalty - target};
  for (size_t w = 0; w < path->strong.count; w++)
    for (int sign = -1; sign <= 1; sign += 2) {
      const double margin = penalty - sign * path->gradient[w],
                   rate = 1 - sign * path->gradient_derivative[w];
      if (rate > 1e-9 && margin < event.distance * rate)
        event = (PathEvent){ENTER, w, margin / rate};
      else if (margin < -tolerance && event.distance > 0)
        event = (PathEvent){ENTER, w, 0};
    }
  for (size_t a = path->n_unpenalised; a < active->terms.count; a++) {
    const double margin = active->sign[a] * (active->coefficient[a] + path->correction[a]);
    const double rate = -active->sign[a] * path->tangent[a];
    if (rate > 0 && margin < event.distance * rate)
      event = (PathEvent){LEAVE, a, margin / rate};
    else if (margin < tolerance * rate && event.distance > 0 && rate < 0)
      event = (PathEvent){LEAVE, a, 0};
  }
  return event;
}

// Terms tied with the entering one get the same entry penalty, so column order has no effect.
static void record_entries(LassoPath *path, size_t entering, double event_penalty) {
  const double magnitude = fabs(path->gradient[entering]);
  for (size_t w = 0; w < path->strong.count; w++) {
    if (fabs(fabs(path->gradient[w]) - magnitude) > 1e-11 * magnitude)
      continue;
    const size_t column = path->strong.id[w] % path->regression->n_columns;
    if (path->entry[column] == 0) {
      path->entry[column] = event_penalty;
      path->entry_sign[column] = copysign(1, path->gradient[w]);
    }
  }
}

// A term that is linearly dependent on the active ones is excluded for the rest of the segment.
static void add_term(LassoPath *path, size_t w) {
  ActiveSet *active = &path->active;
  const size_t row = active->terms.count, last = --path->strong.count;
  copy_terms(&active->terms, row, &path->strong, w, 1);
  active->coefficient[row] = 0;
  active->sign[row] = copysign(1, path->gradient[w]);
  if (fabs(path->gradient[w]) > (1 + path->tolerance) * path->penalty)
    path->error_bound = INFINITY;
  active->terms.count += factor_row(path, row) && row + 1 < path->capacity;
  copy_terms(&path->strong, w, &path->strong, last, 1);
  path->gradient[w] = path->gradient[last];
}

static void remove_term(LassoPath *path, size_t row, bool is_overshot) {
  ActiveSet *active = &path->active;
  const size_t n_following = active->terms.count - row - 1;
  path->gradient[path->strong.count] = path->penalty * active->sign[row];
  push_term(&path->strong, path->regression, active->terms.id[row]);
  remove_packed_row(active->terms.count--, path->factor, row, path->rotations);
  copy_terms(&active->terms, row, &active->terms, row + 1, n_following);
  memmove(active->coefficient + row, active->coefficient + row + 1, n_following * sizeof(double));
  memmove(active->sign + row, active->sign + row + 1, n_following * sizeof(double));
  path->tangent_is_current = false;
  if (is_overshot) {
    expand_terms(&active->terms, path->outcome, active->coefficient, path->point);
    OUTCOME->compute_residual(path->outcome, path->point, false, path->residual);
    path->error_bound = INFINITY;
  }
}

// A step leaves at most this fraction of its size as error, or the Hessian would be refreshed.
static bool has_converged(const LassoPath *path) {
  return path->error_bound * MAX_CONTRACTION <= path->tolerance;
}

// A new Hessian costs about one correction for every four active terms, so slow convergence is
// tolerated until the corrections have cost as much.
static bool is_hessian_stale(LassoPath *path, double contraction) {
  const bool is_amortised = 4 * ++path->n_corrections > path->active.terms.count;
  return path->outcome->family != OUTCOME_GAUSSIAN &&
         contraction > (is_amortised ? MAX_CONTRACTION : 2 * MAX_CONTRACTION);
}

// Prepares the next step's Newton correction, which is zero while the error is within tolerance.
static void prepare_correction(LassoPath *path) {
  if (!has_converged(path)) {
    const double error = compute_kkt_errors(path) / path->penalty;
    if (is_hessian_stale(path, error / path->error_bound))
      refresh_hessian(path);
    solve_correction(path);
    path->error_bound = error;
  } else {
    memset(path->correction, 0, path->active.terms.count * sizeof(double));
    memset(path->direction, 0, path->outcome->length * sizeof(double));
  }
  if (!path->tangent_is_current)
    update_tangent(path);
}

// Where the path curves, the tangent can overshoot an event from alternate sides. Each reversal
// halves the step bound, which makes the search a bisection.
static double bound_penalty_decrease(LassoPath *path, double distance) {
  if (distance * path->last_decrease < 0)
    path->max_decrease = fabs(path->last_decrease) / 2;
  else
    path->max_decrease *= STEP_BOUND_GROWTH;
  const double max_increase =
      max_double(-path->max_decrease, path->penalty - path->last_event_penalty);
  const double decrease =
      distance > path->max_decrease ? path->max_decrease : max_double(distance, max_increase);
  path->last_decrease = decrease == 0 ? path->last_decrease : decrease;
  return decrease;
}

static void reset_step_bounds(LassoPath *path) {
  path->last_event_penalty = path->penalty;
  path->last_decrease = 0;
  path->max_decrease = INFINITY;
}

bool lower_path_penalty(LassoPath *path, double target) {
  path->tangent_is_current = false;
  path->error_bound = INFINITY;
  reset_step_bounds(path);
  const size_t max_events = 50 + 20 * (path->strong.count + path->active.terms.count);
  for (size_t events = 0, steps = 0; events < max_events && steps < MAX_NEWTON_STEPS; steps++) {
    task_checkpoint(path->task);
    prepare_correction(path);
    const PathEvent event = find_next_event(path, target);
    const double event_penalty = path->penalty - event.distance;
    const double decrease = bound_penalty_decrease(path, event.distance);
    VECTOR->add_scaled(path->active.terms.count, decrease, path->tangent, path->correction);
    VECTOR->add_scaled(path->outcome->length, decrease, path->tangent_direction, path->direction);
    VECTOR->add_scaled(path->strong.count, -decrease, path->gradient_derivative, path->gradient);
    const double step_length = apply_step(path);
    path->penalty -= step_length * decrease;
    if (path->outcome->family != OUTCOME_GAUSSIAN)
      path->error_bound += fabs(decrease) / path->penalty;
    if (step_length < 1) {
      refresh_hessian(path);
      path->error_bound = INFINITY;
    }
    if (decrease < event.distance || !has_converged(path))
      continue;
    if (event.type == REACH_TARGET) {
      path->penalty = target;
      return true;
    }
    if (event.type == ENTER) {
      record_entries(path, event.index,
                     event_penalty < path->last_event_penalty / SEGMENT_RATIO ? event_penalty
                                                                              : path->penalty);
      add_term(path, event.index);
    } else {
      remove_term(path, event.index, event.distance <= 0);
    }
    reset_step_bounds(path);
    events++;
    steps = 0;
  }
  return false;
}

void fit_unpenalised_terms(LassoPath *path) {
  expand_terms(&path->active.terms, path->outcome, path->active.coefficient, path->point);
  for (size_t step = 0; step < MAX_NEWTON_STEPS; step++) {
    refresh_hessian(path);
    if (compute_kkt_errors(path) < 1e-12)
      break;
    solve_correction(path);
    apply_step(path);
  }
}

void restore_path_state(LassoPath *path) {
  expand_terms(&path->active.terms, path->outcome, path->active.coefficient, path->point);
  refresh_hessian(path);
}

// A path is computed in segments. Each tracks only a strong set of terms near the boundary, and is
// repeated if another term violates the optimality conditions at its end.
#include "knockoff/entry.h"

#include "base/cholesky.h"
#include "knockoff/homotopy.h"

#include <math.h>
#include <string.h>

// The strong rule (Tibshirani et al. 2012) keeps gradients over 2 * SEGMENT_RATIO - 1 times the
// penalty. A violation costs a whole segment, so this is lower. Screening halves the time of wide
// designs, and does not change the result.
static const double STRONG_SET_RATIO = 0.7;

static void copy_active_set(ActiveSet *to, const ActiveSet *from) {
  const size_t count = to->terms.count = from->terms.count;
  copy_terms(&to->terms, 0, &from->terms, 0, count);
  memcpy(to->coefficient, from->coefficient, count * sizeof(double));
  memcpy(to->sign, from->sign, count * sizeof(double));
}

// Selects the inactive terms that are already tracked or are near the boundary.
static void select_strong_set(LassoPath *path) {
  const Terms *terms = &path->active.terms;
  for (size_t id = 0; id < path->all.count; id++)
    path->is_tracked[id] |= fabs(path->all_gradient[id]) > STRONG_SET_RATIO * path->penalty;
  for (size_t a = path->n_unpenalised; a < terms->count; a++)
    path->is_tracked[terms->id[a]] = false;
  path->strong.count = 0;
  for (size_t id = 0; id < path->all.count; id++)
    if (path->is_tracked[id])
      push_term(&path->strong, path->regression, id);
  for (size_t a = path->n_unpenalised; a < terms->count; a++)
    path->is_tracked[terms->id[a]] = true;
}

static bool has_kkt_violation(LassoPath *path) {
  project_on_terms(&path->all, path->outcome, path->residual, path->all_gradient);
  for (size_t id = 0; id < path->all.count; id++)
    if (!path->is_tracked[id] && fabs(path->all_gradient[id]) > path->penalty)
      return true;
  return false;
}

// Lowers the penalty by one segment, and not below `min_penalty`. Returns whether it converged.
static bool compute_path_segment(LassoPath *path, double min_penalty) {
  const double start_penalty = path->penalty;
  const size_t entry_bytes = path->regression->n_columns * sizeof(double);
  copy_active_set(&path->saved_active, &path->active);
  memcpy(path->saved_entry, path->entry, entry_bytes);
  memset(path->is_tracked, 0, path->all.count * sizeof(bool));
  for (;;) {
    select_strong_set(path);
    const bool converged =
        lower_path_penalty(path, fmax(SEGMENT_RATIO * start_penalty, min_penalty));
    if (converged && !has_kkt_violation(path))
      return true;
    copy_active_set(&path->active, &path->saved_active);
    memcpy(path->entry, path->saved_entry, entry_bytes);
    path->penalty = start_penalty;
    if (!converged)
      return false;
    restore_path_state(path);
  }
}

static ActiveSet new_active_set(Task *task, const Regression *regression, size_t n_extra) {
  const Terms terms = new_unpenalised_terms(task, regression, n_extra);
  return (ActiveSet){terms, TASK_NEW(task, double, terms.count + n_extra),
                     TASK_NEW(task, double, terms.count + n_extra)};
}

// Starts at the minimum penalty that excludes every column. At each event the optimality conditions
// hold to about `tolerance` times the penalty.
static LassoPath *new_lasso_path(Task *task, Regression *regression, double tolerance) {
  LassoPath *path = TASK_NEW(task, LassoPath, 1);
  const Outcome *outcome = &regression->outcome;
  const size_t total = count_penalised_terms(regression), rank = outcome->n * outcome->n_predictors;
  const size_t n_extra = min_size(total, rank) + 1;
  path->task = task;
  path->regression = regression;
  path->outcome = &regression->outcome;
  path->active = new_active_set(task, regression, n_extra);
  path->saved_active = new_active_set(task, regression, n_extra);
  path->n_unpenalised = path->active.terms.count;
  path->capacity = path->n_unpenalised + n_extra;
  path->factor = TASK_NEW(task, double, get_packed_size(path->capacity));
  path->tangent = TASK_NEW(task, double, path->capacity);
  path->correction = TASK_NEW(task, double, path->capacity);
  path->rotations = TASK_NEW(task, double, 2 * path->capacity);
  path->point = TASK_NEW(task, double, outcome->length);
  path->residual = TASK_NEW(task, double, outcome->length);
  path->tangent_direction = TASK_NEW(task, double, outcome->length);
  path->direction = TASK_NEW(task, double, outcome->length);
  path->product = TASK_NEW(task, double, outcome->length);
  path->all = new_terms(task, total);
  path->strong = new_terms(task, total);
  path->all_gradient = TASK_NEW(task, double, total);
  path->gradient = TASK_NEW(task, double, total);
  path->gradient_derivative = TASK_NEW(task, double, total);
  path->is_tracked = TASK_NEW(task, bool, total);
  path->entry = TASK_NEW(task, double, regression->n_columns);
  path->saved_entry = TASK_NEW(task, double, regression->n_columns);
  path->entry_sign = TASK_NEW(task, double, regression->n_columns);
  for (size_t id = 0; id < total; id++)
    push_term(&path->all, regression, id);
  path->tolerance = tolerance;
  memcpy(path->active.coefficient, path->outcome->start, path->outcome->n_cuts * sizeof(double));
  fit_unpenalised_terms(path);
  project_on_terms(&path->all, path->outcome, path->residual, path->all_gradient);
  for (size_t id = 0; id < path->all.count; id++)
    path->penalty = fmax(path->penalty, fabs(path->all_gradient[id]));
  return path;
}

// Updates W, and returns whether the rest of the path could change the selection.
static bool update_statistics(size_t p, const double *entry, const StoppingRules *rules,
                              double *w) {
  size_t n_positive = 0, n_negative = 0;
  for (size_t j = 0; j < p; j++) {
    w[j] = entry[j] > entry[p + j] ? entry[j] : 0 - entry[p + j];
    n_positive += w[j] > 0;
    n_negative += w[j] < 0;
  }
  return n_positive + n_negative < p &&
         rules->offset + (double)n_negative <= rules->fdr * (double)(p - n_negative);
}

bool compute_entry_statistics(Task *task, Regression *regression, const StoppingRules *rules,
                              double *w, double *sign) {
  const size_t p = regression->n_columns / 2;
  LassoPath *path = new_lasso_path(task, regression, rules->tolerance);
  // Responses are scaled to about 1, so a smaller penalty is rounding error.
  const double min_penalty =
      fmax(fmax(rules->min_penalty_ratio * path->penalty, rules->min_penalty), 1e-9);
  bool converged = true, can_change = true;
  while (converged && can_change && path->penalty > min_penalty) {
    converged = compute_path_segment(path, min_penalty);
    can_change = update_statistics(p, path->entry, rules, w);
  }
  for (size_t j = 0; j < p; j++)
    sign[j] = path->entry[j] > 0 ? path->entry_sign[j] : 0;
  return converged;
}

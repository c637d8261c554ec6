#include "solve/loss.h"

#include "base/small.h"
#include "solve/definite.h"
#include "solve/gaussian.h"
#include "solve/outcome.h"
#include "solve/penalty.h"
#include "solve/screen.h"
#include "solve/taxon-score.h"

#include <math.h>
#include <string.h>

static void assemble_gradient(Model *model) {
  const size_t unpenalised = count_unpenalised(model->problem);
  const size_t first_link = unpenalised + count_effect_coefs(model);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    const double *local = model->nodes[taxon].gradient;
    memcpy(model->gradient + taxon * unpenalised, local, unpenalised * sizeof(double));
    memcpy(model->gradient + get_effect_start(model, taxon), local + unpenalised,
           count_effect_coefs(model) * sizeof(double));
  }
  for (size_t index = 0; index < model->n_edges; index++) {
    const Edge *edge = &model->edges[index];
    const double *from = model->nodes[edge->from].gradient + first_link + 4 * edge->from_slot;
    const double *to = model->nodes[edge->to].gradient + first_link + 4 * edge->to_slot;
    for (size_t entry = 0; entry < 4; entry++)
      model->gradient[get_edge_start(model, index) + entry] =
          from[entry] + to[transpose_index(entry)];
  }
}

static bool has_changed(const Model *model, size_t start, size_t size) {
  bool has_moved = false;
  FOR_SMALL (k, size) {
    has_moved |= model->coef[start + k] != model->evaluated[start + k];
  }
  return has_moved;
}

// Along a path, most steps leave most taxa unchanged.
static void mark_changed_nodes(Model *model) {
  const size_t unpenalised = count_unpenalised(model->problem);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    model->nodes[taxon].has_moved =
        !model->nodes[taxon].is_evaluated || has_changed(model, taxon * unpenalised, unpenalised) ||
        has_changed(model, get_effect_start(model, taxon), count_effect_coefs(model));
  for (size_t edge = 0; edge < model->n_edges; edge++)
    if (has_changed(model, get_edge_start(model, edge), 4))
      model->nodes[model->edges[edge].from].has_moved =
          model->nodes[model->edges[edge].to].has_moved = true;
  memcpy(model->evaluated, model->coef, count_coefs(model) * sizeof(double));
}

static void evaluate_nodes(Model *model) {
  mark_changed_nodes(model);
  model->loss = 0;
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    Node *node = &model->nodes[taxon];
    if (node->has_moved) {
      task_checkpoint(model->task);
      node->is_evaluated = true;
      evaluate_taxon(model, taxon, false);
      if (model->screen != NULL && isfinite(node->loss))
        store_screen_residuals(model, taxon);
    }
    model->loss += node->loss;
  }
  if (isfinite(model->loss))
    assemble_gradient(model);
}

void evaluate_model(Model *model) {
  if (model->gaussian != NULL)
    evaluate_gaussian_likelihood(model);
  else
    evaluate_nodes(model);
  if (!isfinite(model->loss))
    return;
  if (model->outcome != NULL)
    evaluate_outcome_term(model);
  if (model->definite != NULL)
    evaluate_constraint(model, NULL);
}

enum { MAX_TRIALS = 40 };
// Armijo's condition and the bounds on each backtracking factor, at their textbook values.
static const double ARMIJO_FRACTION = 1e-4, MIN_FACTOR = 0.25, MAX_FACTOR = 0.5;

// The rounding error of the loss. The taxa's errors are independent.
static double estimate_rounding_error(const Model *model) {
  double square = 0, node_loss = 0;
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    const double loss = model->nodes[taxon].loss;
    square += loss * loss + 1;
    node_loss += loss;
  }
  if (model->is_single)
    return 3e-7 * (sqrt(square) + fabs(model->loss - node_loss));
  return 1e-13 * (sqrt(square * (double)model->problem->p) + fabs(model->loss));
}

double run_line_search(Model *model, Lambda lambda, const double *from, double *full_losses) {
  const size_t length = count_coefs(model);
  const double loss = model->loss;
  const double rounding = estimate_rounding_error(model);
  double penalty = compute_penalty_change(model, lambda, from, model->coef);
  double directional_derivative = penalty;
  for (size_t k = 0; k < length; k++)
    directional_derivative += model->gradient[k] * (model->coef[k] - from[k]);
  double step_length = 1;
  for (int trial = 0; trial < MAX_TRIALS && isfinite(directional_derivative); trial++) {
    evaluate_model(model);
    for (size_t taxon = 0; taxon < model->problem->p && trial == 0 && full_losses != NULL; taxon++)
      full_losses[taxon] = model->nodes[taxon].loss;
    const double change = model->loss - loss + penalty;
    if (change <= ARMIJO_FRACTION * step_length * fmin(directional_derivative, 0) + rounding)
      return step_length;
    // Safeguarded quadratic interpolation.
    const double factor = fmin(fmax(-0.5 * step_length * directional_derivative /
                                        (change - step_length * directional_derivative),
                                    MIN_FACTOR),
                               MAX_FACTOR);
    step_length *= factor;
    for (size_t k = 0; k < length; k++)
      model->coef[k] = from[k] + factor * (model->coef[k] - from[k]);
    penalty = compute_penalty_change(model, lambda, from, model->coef);
  }
  memcpy(model->coef, from, length * sizeof(double));
  evaluate_model(model);
  return 0;
}

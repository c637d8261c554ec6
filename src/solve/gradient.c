// Proximal gradient steps: Algorithm 4 of Koplin (2023), on whitened statistics.
#include "solve/gradient.h"

#include "solve/loss.h"
#include "solve/penalty.h"
#include "solve/taxon-score.h"

#include <math.h>
#include <string.h>

// Barzilai and Borwein's step needs bounds, which only keep it finite and positive.
static const double MIN_STEP_LENGTH = 1e-8, MAX_STEP_LENGTH = 1e4;

bool search_proposal(Model *model, Lambda lambda, const double *proposal, double square,
                     double *length) {
  const size_t size = count_coefs(model);
  double *previous_coef = TASK_NEW(model->task, double, 2 * size), *gradient = previous_coef + size;
  memcpy(previous_coef, model->coef, size * sizeof(double));
  memcpy(gradient, model->gradient, size * sizeof(double));
  memcpy(model->coef, proposal, size * sizeof(double));
  const double step_length = run_line_search(model, lambda, previous_coef, NULL);
  double curvature = 0;
  for (size_t k = 0; k < size; k++)
    curvature += (model->coef[k] - previous_coef[k]) * (model->gradient[k] - gradient[k]);
  *length = curvature > 0
                ? fmin(fmax(step_length * step_length * square / curvature, MIN_STEP_LENGTH),
                       MAX_STEP_LENGTH)
                : 1;
  task_free(model->task, previous_coef);
  return step_length > 0;
}

void *new_gradient_state(Model *model, double seed) {
  GradientState *state = TASK_NEW(model->task, GradientState, 1);
  *state = (GradientState){.length = 1,
                           .theta_curvature = TASK_NEW(model->task, double, model->problem->p),
                           .random = new_random_stream(seed)};
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    evaluate_taxon(model, taxon, true);
    state->theta_curvature[taxon] = model->theta_curvature;
  }
  return state;
}

void fill_diagonal_metric(Model *model, const double *theta_curvature, double *metric) {
  const Problem *problem = model->problem;
  const size_t unpenalised = count_unpenalised(problem);
  for (size_t k = 0; k < model->first_effect; k++) {
    const size_t taxon = k / unpenalised, index = k % unpenalised;
    const double curvature =
        index == 0 ? theta_curvature[taxon] : problem->curvature[2 * taxon + (index - 1) % 2];
    metric[k] = curvature > 0 ? curvature : 1;
  }
  for (size_t block = 0; block < count_blocks(model); block++)
    for (size_t k = 0; k < get_block_size(model, block); k++)
      metric[get_block_start(model, block) + k] = get_block_scale(model, block).curvature;
}

static bool take_step(Model *model, void *data, Lambda lambda, Accuracy accuracy) {
  GradientState *state = data;
  const size_t size = count_coefs(model);
  double *metric = TASK_NEW(model->task, double, 2 * size + count_blocks(model));
  double *proposal = metric + size, *block_metric = proposal + size;
  fill_diagonal_metric(model, state->theta_curvature, metric);
  for (size_t k = 0; k < model->first_effect; k++)
    proposal[k] = model->coef[k] - state->length * model->gradient[k] / metric[k];
  for (size_t block = 0; block < count_blocks(model); block++)
    block_metric[block] = get_block_scale(model, block).curvature / state->length;
  take_proximal_step(model, lambda, model->gradient, block_metric, accuracy.tolerance, proposal);
  double square = 0;
  for (size_t k = 0; k < size; k++)
    square += metric[k] * (proposal[k] - model->coef[k]) * (proposal[k] - model->coef[k]);
  const bool has_decreased = search_proposal(model, lambda, proposal, square, &state->length);
  task_free(model->task, metric);
  return has_decreased;
}

const Solver gradient_solver = {"gradient", 50000, new_gradient_state, take_step};

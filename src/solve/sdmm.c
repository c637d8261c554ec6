// Algorithm 5 of Koplin (2023): proximal Newton steps in the block-diagonal information, estimated
// by Gibbs sampling. Each step's problem (6.8) is solved by SDMM, Algorithm 3.
#include "base/small.h"
#include "solve/gradient.h"
#include "solve/penalty.h"

#include <string.h>

// SDMM is a cross-check. Its constants change its steps, but not the minimum that they reach.
enum { STEPS_PER_METRIC = 50, MAX_ITERATIONS = 2000 };
// This fraction of the curvature under independence keeps a rare taxon's blocks positive definite.
static const double RIDGE_FRACTION = 0.02;
// A curvature of this many times that under independence comes from divergent chains.
static const double MAX_CURVATURE_RATIO = 1e4;
// A step's problem is solved to this fraction of the step.
static const double STEP_PRECISION = 1e-3;

// Coefficients that share a block of the metric.
typedef struct {
  size_t start, size;
} Span;

static Span get_span(const Model *model, size_t index) {
  const size_t p = model->problem->p, unpenalised = count_unpenalised(model->problem);
  return index < p ? (Span){index * unpenalised, unpenalised}
                   : (Span){get_block_start(model, index - p), get_block_size(model, index - p)};
}

static size_t count_spans(const Model *model) {
  return model->problem->p + count_blocks(model);
}

static void refresh_metric(Model *model, GradientState *state) {
  const size_t stride = get_metric_stride(model), size = count_coefs(model);
  task_free(model->task, state->diagonal);
  state->diagonal = TASK_NEW(model->task, double, size *(1 + stride));
  state->metric = (Metric){stride, state->diagonal + size};
  state->age = 0;
  fill_diagonal_metric(model, state->theta_curvature, state->diagonal);
  estimate_gibbs_metric(model, &state->random, state->metric);
  for (size_t index = 0; index < count_spans(model); index++) {
    const Span span = get_span(model, index);
    double *rows = state->metric.entries + span.start * stride;
    const double *diagonal = state->diagonal + span.start, *unit = model->unit + span.start;
    bool has_diverged = false;
    for (size_t a = 0; a < span.size; a++)
      has_diverged |= !(rows[a * stride + a] < MAX_CURVATURE_RATIO * diagonal[a]);
    for (size_t a = 0; a < span.size; a++) {
      for (size_t b = 0; b < span.size; b++)
        if (has_diverged || unit[a] == 0 || unit[b] == 0)
          rows[a * stride + b] = 0;
      rows[a * stride + a] += (has_diverged ? 1 : RIDGE_FRACTION) * diagonal[a];
    }
  }
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    model->nodes[taxon].links_changed = false;
}

// Overwrites a span of `x` with (H + shift I)^-1 x.
static void solve_span(Metric metric, Span span, double shift, double *x, double *scratch) {
  double *block = scratch, *factor = block + span.size * span.size;
  double *inverse_pivot = factor + span.size * span.size;
  for (size_t a = 0; a < span.size; a++)
    memcpy(block + a * span.size, metric.entries + (span.start + a) * metric.stride,
           span.size * sizeof(double));
  factor_ldl(span.size, block, 1, shift, factor, inverse_pivot);
  solve_ldl(span.size, factor, inverse_pivot, x + span.start);
}

static double multiply_metric_row(Metric metric, Span span, size_t a, const double *x) {
  return compute_dot(span.size, metric.entries + (span.start + a) * metric.stride, x + span.start);
}

// Each term of (6.8) has a copy of the coefficients, and a scaled multiplier. The norms are
// numbered as the blocks are: a taxon's row by its B. Rows overlap, so an edge is in those of its
// endpoints too.
enum { QUADRATIC, BLOCK_NORM, FROM_ROW, TO_ROW, N_COPIES };

typedef struct {
  const Model *model;
  Metric metric;
  Lambda lambda; // times the step's length
  bool has_overlap;
  double *target, *point, *scratch;
  double *value[N_COPIES], *multiplier[N_COPIES];
  double *weight, *shrinkage; // of the copies in each norm
} Splitting;

static size_t count_copies(const Splitting *split, size_t block) {
  return split->has_overlap && block >= split->model->problem->p ? N_COPIES : FROM_ROW;
}

static size_t get_norm_index(const Model *model, size_t block, size_t copy) {
  if (copy == BLOCK_NORM)
    return block;
  const Edge *edge = &model->edges[block - model->problem->p];
  return copy == FROM_ROW ? edge->from : edge->to;
}

// The point is the weighted mean of the copies, each minus its multiplier.
static void average_copies(Splitting *split) {
  const Model *model = split->model;
  double *difference = split->value[QUADRATIC];
  for (size_t block = 0; block < count_blocks(model); block++) {
    const Span span = get_span(model, model->problem->p + block);
    const size_t end = span.start + span.size;
    for (size_t k = span.start; k < end; k++)
      difference[k] -= split->multiplier[QUADRATIC][k];
    for (size_t a = 0; a < span.size; a++)
      split->point[span.start + a] = multiply_metric_row(split->metric, span, a, difference);
    double total = 0;
    for (size_t copy = BLOCK_NORM; copy < count_copies(split, block); copy++) {
      const double weight = split->weight[get_norm_index(model, block, copy)];
      total += weight;
      for (size_t k = span.start; k < end; k++)
        split->point[k] += weight * (split->value[copy][k] - split->multiplier[copy][k]);
    }
    solve_span(split->metric, span, total, split->point, split->scratch);
  }
}

// Each copy takes its term's proximal step: (E.1) to (E.4).
static void update_copies(Splitting *split) {
  const Model *model = split->model;
  const size_t p = model->problem->p, size = count_coefs(model);
  for (size_t copy = 0; copy < N_COPIES; copy++)
    for (size_t k = model->first_effect; k < size; k++)
      split->value[copy][k] = split->point[k] + split->multiplier[copy][k];
  for (size_t k = model->first_effect; k < size; k++)
    split->value[QUADRATIC][k] = (split->value[QUADRATIC][k] + split->target[k]) / 2;
  double *shrinkage = memset(split->shrinkage, 0, count_blocks(model) * sizeof(double));
  for (size_t edge = 0; edge < model->n_edges && has_sign_constraint(model); edge++) {
    double *theta = split->value[BLOCK_NORM] + get_edge_start(model, edge);
    *theta = fmin(*theta, 0);
  }
  for (size_t block = 0; block < count_blocks(model); block++)
    for (size_t copy = BLOCK_NORM; copy < count_copies(split, block); copy++)
      shrinkage[get_norm_index(model, block, copy)] +=
          sum_block_squares(model, split->value[copy], block);
  for (size_t index = 0; index < count_blocks(model); index++) {
    const double threshold =
        (index < p ? split->lambda.taxa : split->lambda.edges) / split->weight[index];
    shrinkage[index] = fmax(1 - threshold / sqrt(shrinkage[index]), 0);
  }
  for (size_t block = 0; block < count_blocks(model); block++)
    for (size_t copy = BLOCK_NORM; copy < count_copies(split, block); copy++)
      for (size_t k = 0; k < get_block_size(model, block); k++)
        split->value[copy][get_block_start(model, block) + k] *=
            shrinkage[get_norm_index(model, block, copy)];
}

// Returns the largest disagreement of a copy with the point, or move of the point since `previous`.
static double update_multipliers(Splitting *split, double *previous) {
  double max_difference = 0;
  for (size_t k = split->model->first_effect; k < count_coefs(split->model); k++) {
    for (size_t copy = 0; copy < N_COPIES; copy++) {
      const double difference = split->point[k] - split->value[copy][k];
      // A copy that the block lacks is the point plus its multiplier, which so stays zero.
      split->multiplier[copy][k] += difference;
      max_difference = max_double(fabs(difference), max_difference);
    }
    max_difference = max_double(fabs(split->point[k] - previous[k]), max_difference);
    previous[k] = split->point[k];
  }
  return max_difference;
}

// The copies have the exact zeros and signs that the point only approaches.
static void extract_sparse_copies(const Splitting *split, double *proposal) {
  const Model *model = split->model;
  for (size_t block = 0, k = model->first_effect; block < count_blocks(model); block++) {
    bool is_nonzero = true;
    for (size_t copy = FROM_ROW; copy < count_copies(split, block); copy++)
      is_nonzero &= split->shrinkage[get_norm_index(model, block, copy)] > 0;
    for (const size_t end = k + get_block_size(model, block); k < end; k++)
      proposal[k] = is_nonzero ? split->value[BLOCK_NORM][k] : 0;
  }
}

static double compute_max_change(const Model *model, const double *point) {
  double max_difference = 0;
  for (size_t k = model->first_effect; k < count_coefs(model); k++)
    max_difference = max_double(fabs(point[k] - model->coef[k]), max_difference);
  return max_difference;
}

static void solve_subproblem(const Model *model, const GradientState *state, Lambda lambda,
                             double *proposal) {
  const size_t p = model->problem->p, size = count_coefs(model), stride = state->metric.stride;
  double *memory =
      TASK_NEW(model->task, double,
               (2 * N_COPIES + 2) * size + 2 * count_blocks(model) + stride * (2 * stride + 1));
  Splitting split = {.model = model,
                     .metric = state->metric,
                     .has_overlap = has_overlapping_rows(model, lambda),
                     .lambda = {state->length * lambda.taxa, state->length * lambda.edges},
                     .target = memory,
                     .point = memory + size,
                     .weight = memory + (2 * N_COPIES + 2) * size};
  split.shrinkage = split.weight + count_blocks(model);
  split.scratch = split.shrinkage + count_blocks(model);
  for (size_t copy = 0; copy < N_COPIES; copy++) {
    split.value[copy] = memcpy(memory + (2 + 2 * copy) * size, model->coef, size * sizeof(double));
    split.multiplier[copy] = split.value[copy] + size;
  }
  for (size_t block = 0; block < count_blocks(model); block++)
    for (size_t a = 0; a < get_block_size(model, block); a++)
      split.weight[block] =
          max_double(split.metric.entries[(get_block_start(model, block) + a) * stride + a],
                     split.weight[block]);
  // Without an outcome B is empty, and a row takes the weight of one of its edges.
  for (size_t row = 0; row < p && count_effect_coefs(model) == 0; row++)
    split.weight[row] =
        model->nodes[row].degree > 0 ? split.weight[p + model->nodes[row].links[0].edge] : 1;

  memcpy(split.target, model->gradient, size * sizeof(double));
  for (size_t index = 0; index < count_spans(model); index++)
    solve_span(split.metric, get_span(model, index), 0, split.target, split.scratch);
  for (size_t k = 0; k < size; k++)
    proposal[k] = split.target[k] = model->coef[k] - state->length * split.target[k];
  for (size_t iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    task_checkpoint(model->task);
    average_copies(&split);
    update_copies(&split);
    if (update_multipliers(&split, proposal) <=
        STEP_PRECISION * compute_max_change(model, split.point) + 1e-15)
      break;
  }
  extract_sparse_copies(&split, proposal);
  task_free(model->task, memory);
}

static bool take_step(Model *model, void *data, Lambda lambda, Accuracy accuracy) {
  (void)accuracy;
  GradientState *state = data;
  bool is_stale = state->diagonal == NULL || state->age++ >= STEPS_PER_METRIC;
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    is_stale |= model->nodes[taxon].links_changed;
  if (is_stale)
    refresh_metric(model, state);
  const size_t size = count_coefs(model);
  double *proposal = TASK_NEW(model->task, double, 2 * size), *step = proposal + size, square = 0;
  solve_subproblem(model, state, lambda, proposal);
  for (size_t k = 0; k < size; k++)
    step[k] = proposal[k] - model->coef[k];
  for (size_t index = 0; index < count_spans(model); index++) {
    const Span span = get_span(model, index);
    for (size_t a = 0; a < span.size; a++)
      square += step[span.start + a] * multiply_metric_row(state->metric, span, a, step);
  }
  const bool has_decreased = search_proposal(model, lambda, proposal, square, &state->length);
  task_free(model->task, proposal);
  return has_decreased;
}

const Solver sdmm_solver = {"sdmm", 20000, new_gradient_state, take_step};

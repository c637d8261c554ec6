#include "network/node.h"

#include "base/cholesky.h"
#include "base/gram.h"
#include "base/newton.h"
#include "base/vector.h"
#include "network/kernels.h"

#include <R_ext/BLAS.h>
#include <math.h>
#include <string.h>

enum { MAX_HESSIANS = 50, STEPS_PER_HESSIAN = 3, MIN_RESIDUAL_DF = 4 };
// A neighbour adds two columns, so this leaves half the degrees of freedom to the residuals.
enum { SAMPLES_PER_NEIGHBOUR = 4 };
// The ridges keep a fit finite under separation or collinearity, and are otherwise negligible.
static const double INTERCEPT_RIDGE = 1e-6, COVARIATE_RIDGE = 0.05, NEIGHBOUR_RIDGE = 0.25;
// This ridge constrains an omitted neighbour's coefficients to 0, with no new Gram matrix.
static const double OMISSION_RIDGE = 1e14;
// Bounds on the Newton decrement at the result, and where its Hessian was computed. Scores are
// insensitive to the fit's error to first order, so both can be loose.
static const double NEWTON_TOLERANCE = 1e-2, HESSIAN_TOLERANCE = 0.5;
// The minimum argument of vexp(), which gives the padding zero weight.
static const double PADDING_LOGIT = -600;

// result = design * x, or design' * x for the `operation` "T".
static void multiply_design(const ComponentModel *model, const char *operation, const double *x,
                            double *result) {
  const int stride = (int)model->stride, columns = (int)model->columns, step = 1;
  const double one = 1, zero = 0;
  F77_CALL(dgemv)
  (operation, &stride, &columns, &one, model->design, &stride, x, &step, &zero, result,
   &step FCONE);
}

static size_t get_column(const ComponentModel *model, size_t neighbour, size_t type) {
  return model->table->n_covariates + N_COMPONENTS * neighbour + type;
}

static const double *get_presence(const ComponentModel *model, size_t neighbour) {
  return model->design + get_column(model, neighbour, PRESENCE) * model->stride;
}

// Centring by an estimate reduces the abundances' variance. Coefficients fitted without
// the correction would induce dependence between any two taxa that have the same neighbours.
static void update_gram(ComponentModel *model) {
  const size_t count = model->n_neighbours;
  GRAM->compute_weighted_gram(model->stride, model->stride, model->columns, model->design,
                              model->weight, model->gram);
  if (!model->table->is_centred)
    return;
  for (size_t i = 0; i < model->rows; i++)
    model->centre_weight[i] = model->weight[i] * model->table->centre_variance[model->sample[i]];
  double *correction = model->gram_correction;
  GRAM->compute_weighted_gram(model->stride, N_COMPONENTS * model->stride, count,
                              get_presence(model, 0), model->centre_weight, correction);
  for (size_t a = 0; a < count; a++) {
    double *column = model->gram + get_column(model, a, ABUNDANCE) * model->columns;
    for (size_t b = a; b < count; b++) {
      correction[b * count + a] = correction[a * count + b] *=
          model->loading[a] * model->loading[b];
      column[get_column(model, b, ABUNDANCE)] += correction[a * count + b];
    }
  }
}

static void factor_gram(ComponentModel *model) {
  memcpy(model->factor, model->gram, model->columns * model->columns * sizeof(double));
  for (size_t k = 0; k < model->columns; k++)
    model->factor[k * (model->columns + 1)] += model->ridge[k];
  factor_cholesky(model->columns, model->factor);
}

static void fit_abundance(ComponentModel *model, double response_loading) {
  multiply_design(model, "T", model->response, model->coefficients);
  for (size_t m = 0; m < model->n_neighbours; m++)
    model->coefficients[get_column(model, m, ABUNDANCE)] +=
        response_loading * model->loading[m] *
        VECTOR->dot(model->stride, model->centre_weight, get_presence(model, m));
  solve_cholesky(model->columns, model->factor, model->coefficients);
  multiply_design(model, "N", model->coefficients, model->residual);
  for (size_t i = 0; i < model->rows; i++)
    model->residual[i] = model->response[i] - model->residual[i];
}

// The penalised logistic loss. It leaves the penalty's gradient in `workspace`.
static double evaluate_presence(void *context, const double *coefficients) {
  ComponentModel *model = context;
  const size_t count = model->n_neighbours;
  multiply_design(model, "N", coefficients, model->logit);
  for (size_t i = model->rows; i < model->stride; i++)
    model->logit[i] = PADDING_LOGIT;
  model->softplus = NETWORK->evaluate_logistic(model->stride, model->logit, model->response,
                                               model->probability, model->residual, model->weight);
  for (size_t k = 0; k < model->columns; k++)
    model->workspace[k] = model->ridge[k] * coefficients[k];
  for (size_t a = 0; a < count; a++)
    for (size_t b = 0; b < count; b++)
      model->workspace[get_column(model, b, ABUNDANCE)] +=
          model->gram_correction[a * count + b] * coefficients[get_column(model, a, ABUNDANCE)];
  return model->softplus - VECTOR->dot(model->stride, model->response, model->logit) +
         VECTOR->dot(model->columns, model->workspace, coefficients) / 2;
}

static double compute_presence_step(void *context, const double *coefficients, double *step) {
  (void)coefficients;
  ComponentModel *model = context;
  double *gradient = model->workspace;
  multiply_design(model, "T", model->residual, step);
  for (size_t k = 0; k < model->columns; k++)
    gradient[k] = step[k] -= gradient[k];
  solve_cholesky(model->columns, model->factor, step);
  const double decrement = VECTOR->dot(model->columns, step, gradient);
  model->max_decrement = max_double(model->max_decrement, decrement);
  return decrement;
}

// A Hessian costs far more than a step, so each serves several. The last must be computed near the
// minimum, since partners are residualised with it.
static void fit_presence(ComponentModel *model) {
  const NewtonProblem problem = {model->columns, STEPS_PER_HESSIAN, NEWTON_TOLERANCE,
                                 model,          evaluate_presence, compute_presence_step};
  double *workspace = model->workspace + model->columns;
  model->max_decrement = INFINITY; // the first Hessian is that of the previous fit
  for (size_t k = 0; k < MAX_HESSIANS; k++) {
    if (minimise_by_newton(NULL, &problem, model->coefficients, workspace) &&
        model->max_decrement < HESSIAN_TOLERANCE)
      break;
    update_gram(model);
    factor_gram(model);
    model->max_decrement = 0;
  }
}

// A partner's abundance loses the same variance, and a covariate computed from the estimated centre
// has its error as extra variance. Both bias every score.
static void compute_centre_bias(ComponentModel *model, double response_loading) {
  const TaxonTable *table = model->table;
  double *values = memset(model->workspace, 0, model->columns * sizeof(double));
  for (size_t m = 0; m < model->n_neighbours; m++)
    values[get_column(model, m, PRESENCE)] =
        model->coefficients[get_column(model, m, ABUNDANCE)] * model->loading[m];
  multiply_design(model, "N", values, model->centre_covariance);
  double total_variance = 0;
  for (size_t i = 0; i < model->rows; i++) {
    const double variance = table->centre_variance[model->sample[i]];
    model->centre_covariance[i] =
        variance * (response_loading - model->weight[i] * model->centre_covariance[i]);
    total_variance += variance * model->weight[i];
  }
  multiply_design(model, "T", model->centre_covariance, values);
  for (size_t k = 0; k < table->n_covariates; k++)
    model->score_bias[k] =
        pow(table->covariate_loading[k], 2) * model->coefficients[k] * total_variance;
  for (size_t m = 0; m < model->n_neighbours; m++)
    model->score_bias[get_column(model, m, ABUNDANCE)] =
        model->loading[m] * values[get_column(model, m, PRESENCE)];
}

void fit_node(NodeModel *node, size_t omitted) {
  for (size_t type = 0; type < N_COMPONENTS; type++) {
    ComponentModel *model = &node->components[type];
    if (model->rows == 0)
      continue;
    // The neighbour past the capacity is used only in place of an omitted one.
    const size_t unused = min_size(omitted, model->capacity), first = node->table->n_covariates;
    for (size_t k = first; k < model->columns; k++)
      model->ridge[k] = (k - first) / N_COMPONENTS == unused ? OMISSION_RIDGE : NEIGHBOUR_RIDGE;
    model->df = model->rows + (unused < model->n_neighbours ? N_COMPONENTS : 0) - model->columns;
    factor_gram(model);
    const double loading = type == ABUNDANCE ? node->table->centre_loading[node->taxon] : 0;
    type == ABUNDANCE ? fit_abundance(model, loading) : fit_presence(model);
    model->residual_squares = VECTOR->dot(model->stride, model->residual, model->residual);
    model->dispersion = type == ABUNDANCE ? model->residual_squares / (double)model->df : 1;
    if (node->table->is_centred)
      compute_centre_bias(model, loading);
  }
}

size_t find_neighbour(const int *neighbours, int taxon) {
  size_t index = 0;
  while (index < MAX_NEIGHBOURS && neighbours[index] != taxon)
    index++;
  return index;
}

void set_node_neighbours(NodeModel *node, const int *neighbours) {
  const size_t count = find_neighbour(neighbours, -1);
  for (size_t type = 0; type < N_COMPONENTS; type++) {
    ComponentModel *model = &node->components[type];
    if (model->rows == 0)
      continue;
    model->n_neighbours = min_size(count, model->capacity + 1);
    model->columns = get_column(model, model->n_neighbours, ABUNDANCE);
    for (size_t m = 0; m < model->n_neighbours; m++)
      if (m >= node->n_neighbours || node->neighbours[m] != neighbours[m]) {
        const size_t column = get_column(model, m, ABUNDANCE);
        gather_statistics(model, (size_t)neighbours[m], model->design + column * model->stride);
        model->coefficients[column + ABUNDANCE] = model->coefficients[column + PRESENCE] = 0;
        model->loading[m] = node->table->centre_loading[neighbours[m]];
      }
    if (type == PRESENCE)
      evaluate_presence(model, model->coefficients);
    update_gram(model);
  }
  memcpy(node->neighbours, neighbours, sizeof node->neighbours);
  node->n_neighbours = count;
}

void gather_statistics(const ComponentModel *model, size_t taxon, double *statistics) {
  const TaxonTable *table = model->table;
  memset(statistics, 0, N_COMPONENTS * model->stride * sizeof(double));
  // Samples outside the model are written to `discarded`, which avoids an unpredictable branch.
  double discarded;
  for (int entry = table->start[taxon]; entry < table->start[taxon + 1]; entry++) {
    const int i = model->row_index[table->row[entry]];
    double *const targets[] = {&discarded, statistics + (i < 0 ? 0 : i)};
    double *target = targets[i >= 0];
    target[0] = table->abundance[entry];
    target[(i >= 0) * model->stride] = 1;
  }
}

void residualise_statistics(const ComponentModel *model, size_t taxon, double *statistics,
                            double *coefficients) {
  const size_t count = model->table->is_centred ? model->n_neighbours : 0;
  double products[MAX_NEIGHBOUR_COLUMNS];
  GRAM->project_pair(model->stride, model->stride, model->columns, model->design, model->weight,
                     statistics, coefficients);
  GRAM->project_pair(model->stride, N_COMPONENTS * model->stride, count, get_presence(model, 0),
                     model->centre_weight, statistics, products);
  for (size_t m = 0; m < count; m++)
    coefficients[get_column(model, m, ABUNDANCE)] +=
        model->table->centre_loading[taxon] * model->loading[m] * products[PRESENCE * count + m];
  for (size_t type = 0; type < N_COMPONENTS; type++)
    solve_cholesky(model->columns, model->factor, coefficients + type * model->columns);
  GRAM->subtract_pair(model->stride, model->columns, model->design, coefficients, statistics);
}

static ComponentModel new_component(Task *task, const NodeModel *node, size_t type, size_t rows,
                                    size_t capacity) {
  const TaxonTable *table = node->table;
  ComponentModel model = {.table = table, .rows = rows, .stride = pad_simd_length(rows)};
  model.capacity = min_size(capacity, MAX_NEIGHBOURS);
  const size_t width = get_column(&model, model.capacity + 1, ABUNDANCE);
  double **by_row[] = {
      &model.response,    &model.residual,      &model.weight,           &model.logit,
      &model.probability, &model.centre_weight, &model.centre_covariance};
  for (size_t k = 0; k < sizeof by_row / sizeof *by_row; k++)
    *by_row[k] = TASK_NEW(task, double, model.stride);
  model.design = TASK_NEW(task, double, (model.stride * width));
  model.coefficients = TASK_NEW(task, double, width);
  model.ridge = TASK_NEW(task, double, width);
  model.score_bias = TASK_NEW(task, double, width);
  model.workspace = TASK_NEW(task, double, 3 * width);
  model.gram = TASK_NEW(task, double, (width * width));
  model.factor = TASK_NEW(task, double, (width * width));
  model.gram_correction = TASK_NEW(task, double, (size_t)MAX_NEIGHBOURS *MAX_NEIGHBOURS);
  model.sample = TASK_NEW(task, int, rows);
  model.row_index = memset(TASK_NEW(task, int, table->n), -1, table->n * sizeof(int));
  for (size_t i = 0; i < rows; i++) {
    model.sample[i] = type == PRESENCE ? (int)i : table->row[(size_t)table->start[node->taxon] + i];
    model.row_index[model.sample[i]] = (int)i;
    model.weight[i] = 1;
  }
  // The design's first two columns are workspace until the covariates are written.
  gather_statistics(&model, node->taxon, model.design);
  memcpy(model.response, model.design + type * model.stride, rows * sizeof(double));
  for (size_t k = 0; k < table->n_covariates; k++) {
    model.ridge[k] = k == 0 ? INTERCEPT_RIDGE : COVARIATE_RIDGE;
    for (size_t i = 0; i < rows; i++)
      model.design[i + k * model.stride] =
          table->covariates[(size_t)model.sample[i] + k * table->n];
  }
  return model;
}

NodeModel *new_node(Task *task, const TaxonTable *table, size_t taxon) {
  const size_t min_rows = table->n_covariates + MIN_RESIDUAL_DF;
  const size_t present = (size_t)(table->start[taxon + 1] - table->start[taxon]);
  const size_t minority = min_size(present, table->n - present);
  NodeModel *node = TASK_NEW(task, NodeModel, 1);
  *node = (NodeModel){.table = table, .taxon = taxon};
  if (table->centre_loading[taxon] > 0 && present >= min_rows)
    node->components[ABUNDANCE] = new_component(task, node, ABUNDANCE, present,
                                                (present - min_rows + 2) / SAMPLES_PER_NEIGHBOUR);
  if (minority > 0) {
    const ComponentModel model =
        new_component(task, node, PRESENCE, table->n, 1 + minority / SAMPLES_PER_NEIGHBOUR);
    model.coefficients[0] = log((double)present / (double)(table->n - present));
    node->components[PRESENCE] = model;
  }
  return node;
}

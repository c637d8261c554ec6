// For whitened z with exponent (A d)'z - z'K z / 2, on dense features d, the loss is
// (tr(K S) + tr(A' K^-1 A D) - log det K) / 2 - tr(A' C), where S, C and D are the mean products of
// z with z, z with d, and d with d.
#include "solve/gaussian.h"

#include "base/blas.h"
#include "base/cholesky.h"
#include "base/vector.h"
#include "solve/taxon-score.h"

#include <R_ext/BLAS.h>
#include <math.h>
#include <string.h>

struct Gaussian {
  double *moments;    // of (z, d), a square matrix
  double *covariance; // K, then its inverse, then the model's mean products of z
  double *coefs;      // A, p by dense features
  double *means, *products;
};

static size_t count_moments(const Problem *problem) {
  return problem->p + count_dense_features(problem);
}

void attach_gaussian_likelihood(Model *model) {
  const Problem *problem = model->problem;
  const size_t p = problem->p, size = count_moments(problem), dense = size - p,
               padded = model->padded;
  Task *task = model->task;
  Gaussian *gaussian = model->gaussian = TASK_NEW(task, Gaussian, 1);
  *gaussian = (Gaussian){TASK_NEW(task, double, size *size), TASK_NEW(task, double, size *size),
                         TASK_NEW(task, double, p *dense), TASK_NEW(task, double, p *dense),
                         TASK_NEW(task, double, p *dense)};
  double *columns = TASK_NEW(task, double, padded *size);
  for (size_t taxon = 0; taxon < p; taxon++) {
    const Column column = get_taxon_column(problem, taxon);
    const double scale = problem->scale[2 * taxon];
    for (size_t k = 0; k < column.length; k++)
      columns[taxon * padded + (size_t)column.row[k]] = scale * column.value[k];
    VECTOR->add_scaled(padded, -scale * problem->centre[2 * taxon], model->dense,
                       columns + taxon * padded);
  }
  memcpy(columns + p * padded, model->dense, dense * padded * sizeof(double));
  gemm("TN", size, size, padded, 1 / (double)problem->n, columns, padded, columns, padded, 0,
       gaussian->moments);
  task_free(task, columns);
  for (size_t from = 0; from < p; from++)
    for (size_t to = from + 1; to < p; to++)
      append_model_edge(model, from, to);
  update_model_links(model);
}

// The index of a taxon's coefficient on a dense feature in the model's vector.
static size_t get_coef_index(const Model *model, size_t taxon, size_t feature) {
  const size_t fixed = count_fixed_features(model->problem);
  return feature < fixed ? taxon * count_unpenalised(model->problem) + 1 + 2 * feature
                         : get_effect_start(model, taxon) + 2 * (feature - fixed);
}

// Theta multiplies the square of the uncentred value, which moves the intercept by this times it.
static double get_whitened_mean(const Problem *problem, size_t taxon) {
  return problem->scale[2 * taxon] * problem->centre[2 * taxon];
}

static void unpack_coefficients(const Model *model) {
  const Problem *problem = model->problem;
  const Gaussian *gaussian = model->gaussian;
  const size_t p = problem->p;
  memset(gaussian->covariance, 0, p * p * sizeof(double));
  for (size_t taxon = 0; taxon < p; taxon++) {
    const double theta = model->coef[taxon * count_unpenalised(problem)];
    gaussian->covariance[taxon * p + taxon] = -theta;
    for (size_t feature = 0; feature < count_dense_features(problem); feature++) {
      const size_t index = get_coef_index(model, taxon, feature);
      gaussian->coefs[feature * p + taxon] = model->coef[index] * model->unit[index];
    }
    gaussian->coefs[taxon] += theta * get_whitened_mean(problem, taxon);
  }
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    const size_t start = get_edge_start(model, edge);
    gaussian->covariance[model->edges[edge].from * p + model->edges[edge].to] =
        -model->coef[start] * model->unit[start];
  }
}

// From K^-1: the model's mean products of z with d, and with z.
static void compute_fitted_moments(const Model *model) {
  const Gaussian *gaussian = model->gaussian;
  const size_t size = count_moments(model->problem);
  const int p = (int)model->problem->p, stride = (int)size, dense = stride - p;
  const double one = 1, zero = 0, *features = gaussian->moments + (size + 1) * model->problem->p;
  F77_CALL(dsymm)
  ("L", "L", &p, &dense, &one, gaussian->covariance, &p, gaussian->coefs, &p, &zero,
   gaussian->means, &p FCONE FCONE);
  F77_CALL(dsymm)
  ("R", "L", &p, &dense, &one, features, &stride, gaussian->means, &p, &zero, gaussian->products,
   &p FCONE FCONE);
  const size_t order = model->problem->p;
  gemm("NT", order, order, size - order, 1, gaussian->products, order, gaussian->means, order, 1,
       gaussian->covariance);
}

// The refit's ridge is the one that the nodes would give.
static void set_gradient(Model *model, size_t index, double derivative, double ridge) {
  const double whitened = model->coef[index] * model->unit[index];
  model->loss += 0.5 * ridge * whitened * whitened;
  model->gradient[index] = model->unit[index] * (derivative + ridge * whitened);
}

void evaluate_gaussian_likelihood(Model *model) {
  const Problem *problem = model->problem;
  const Gaussian *gaussian = model->gaussian;
  const size_t p = problem->p, size = count_moments(problem);
  task_checkpoint(model->task);
  unpack_coefficients(model);
  model->loss = -0.5 * invert_by_cholesky(p, gaussian->covariance);
  if (!isfinite(model->loss))
    return;
  compute_fitted_moments(model);
  memset(model->gradient, 0, count_coefs(model) * sizeof(double));
  for (size_t taxon = 0; taxon < p; taxon++) {
    for (size_t feature = 0; feature < size - p; feature++) {
      const double fitted = gaussian->products[feature * p + taxon],
                   observed = gaussian->moments[(p + feature) * size + taxon];
      model->loss += gaussian->coefs[feature * p + taxon] * (0.5 * fitted - observed);
      set_gradient(model, get_coef_index(model, taxon, feature), fitted - observed,
                   get_local_ridge(model, taxon, 1 + 2 * feature));
    }
    const size_t theta = taxon * count_unpenalised(problem);
    const double observed = gaussian->moments[taxon * size + taxon];
    model->loss -= 0.5 * model->coef[theta] * observed;
    model->gradient[theta] = 0.5 * (gaussian->covariance[taxon * p + taxon] - observed) +
                             get_whitened_mean(problem, taxon) * model->gradient[theta + 1];
  }
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    const size_t from = model->edges[edge].from, to = model->edges[edge].to,
                 start = get_edge_start(model, edge);
    const double observed = gaussian->moments[from * size + to];
    model->loss -= model->coef[start] * model->unit[start] * observed;
    set_gradient(model, start, gaussian->covariance[from * p + to] - observed,
                 2 * model->block_ridge);
  }
}

// The inverse of all the moments has K and -A in the rows of z.
void solve_gaussian_closed_form(Model *model) {
  const Problem *problem = model->problem;
  const size_t p = problem->p, size = count_moments(problem);
  double *inverse = model->gaussian->covariance;
  memcpy(inverse, model->gaussian->moments, size * size * sizeof(double));
  if (problem->n < size || !isfinite(invert_by_cholesky(size, inverse)))
    return;
  for (size_t taxon = 0; taxon < p; taxon++) {
    const size_t theta = taxon * count_unpenalised(problem);
    model->coef[theta] = -inverse[taxon * size + taxon];
    for (size_t feature = 0; feature < size - p; feature++) {
      const size_t index = get_coef_index(model, taxon, feature);
      model->coef[index] = -inverse[taxon * size + p + feature] / model->unit[index];
    }
    model->coef[theta + 1] -= model->coef[theta] * get_whitened_mean(problem, taxon);
  }
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    const size_t start = get_edge_start(model, edge);
    model->coef[start] =
        -inverse[model->edges[edge].from * size + model->edges[edge].to] / model->unit[start];
  }
}

#include "solve/penalty.h"

#include "base/small.h"
#include "solve/rows.h"

#include <math.h>

// The change of a norm, from its square before and the change of that square.
static double compute_norm_change(double square, double square_change) {
  return square_change == 0
             ? 0
             : square_change / (sqrt(square) + sqrt(max_double(square + square_change, 0)));
}

double compute_penalty_change(const Model *model, Lambda lambda, const double *previous,
                              const double *current) {
  const size_t p = model->problem->p;
  // For each row, its square and the growth of that.
  Pair *rows = has_overlapping_rows(model, lambda) ? TASK_NEW(model->task, Pair, p) : NULL;
  double taxa = 0, edges = 0;
  for (size_t block = 0, entry = model->first_effect; block < count_blocks(model); block++) {
    Pair local = {0, 0};
    for (const size_t end = entry + get_block_size(model, block); entry < end; entry++) {
      const double old = previous == NULL ? 0 : previous[entry];
      local += (Pair){old * old, (current[entry] - old) * (current[entry] + old)};
    }
    if (block >= p)
      edges += compute_norm_change(local[0], local[1]);
    if (rows == NULL) {
      taxa += block < p ? compute_norm_change(local[0], local[1]) : 0;
    } else if (block < p) {
      rows[block] += local;
    } else {
      rows[model->edges[block - p].from] += local;
      rows[model->edges[block - p].to] += local;
    }
  }
  for (size_t taxon = 0; taxon < p && rows != NULL; taxon++)
    taxa += compute_norm_change(rows[taxon][0], rows[taxon][1]);
  task_free(model->task, rows);
  return lambda.taxa * taxa + lambda.edges * edges;
}

void take_proximal_step(const Model *model, Lambda lambda, const double *gradient,
                        const double *metric, double tolerance, double *proposal) {
  const size_t p = model->problem->p, count = count_blocks(model);
  const bool has_overlap = has_overlapping_rows(model, lambda);
  double *norm = TASK_NEW(model->task, double, 2 * count);
  double *shrunk = norm + count;
  for (size_t block = 0; block < count; block++) {
    const size_t start = get_block_start(model, block);
    const double step = 1 / metric[block];
    for (size_t k = start; k < start + get_block_size(model, block); k++)
      proposal[k] = model->coef[k] - step * gradient[k];
    if (block >= p && has_sign_constraint(model) && proposal[start] > 0)
      proposal[start] = 0;
    norm[block] = metric[block] * sqrt(sum_block_squares(model, proposal, block));
    const double threshold = block >= p ? lambda.edges : has_overlap ? 0 : lambda.taxa;
    shrunk[block] = max_double(norm[block] - threshold, 0);
  }
  if (has_overlap)
    apply_row_prox(model, lambda.taxa, metric, tolerance, shrunk);
  for (size_t block = 0, k = model->first_effect; block < count; block++) {
    const double factor = shrunk[block] > 0 ? shrunk[block] / norm[block] : 0;
    for (const size_t end = k + get_block_size(model, block); k < end; k++)
      proposal[k] = factor > 0 ? factor * proposal[k] : 0;
  }
  task_free(model->task, norm);
}

void fill_block_curvatures(const Model *model, double *metric) {
  for (size_t block = 0; block < count_blocks(model); block++)
    metric[block] = get_block_scale(model, block).curvature;
}

double compute_mapping_norm(const Model *model, const double *metric, const double *proposal,
                            size_t first, double *squares) {
  const size_t count = count_blocks(model), p = model->problem->p;
  double max_value = 0;
  for (size_t block = first; block < count; block++) {
    const size_t start = get_block_start(model, block);
    const double factor = metric[block] * get_block_scale(model, block).to_standard;
    double square = 0;
    for (size_t k = start; k < start + get_block_size(model, block); k++) {
      const double mapping = factor * (proposal[k] - model->coef[k]);
      square += mapping * mapping;
    }
    max_value = max_double(square, max_value);
    if (squares == NULL)
      continue;
    const size_t from = block < p ? block : model->edges[block - p].from;
    const size_t to = block < p ? block : model->edges[block - p].to;
    squares[from] = max_double(square, squares[from]);
    squares[to] = max_double(square, squares[to]);
  }
  return sqrt(max_value);
}

double compute_block_residual(const Model *model, Lambda lambda, size_t first, double tolerance,
                              double *squares) {
  double *metric = TASK_NEW(model->task, double, count_blocks(model) + count_coefs(model));
  double *proposal = metric + count_blocks(model);
  fill_block_curvatures(model, metric);
  take_proximal_step(model, lambda, model->gradient, metric, tolerance, proposal);
  const double norm = compute_mapping_norm(model, metric, proposal, first, squares);
  task_free(model->task, metric);
  return norm;
}

double compute_kkt_residual(const Model *model, Lambda lambda, double tolerance, double *by_taxon) {
  const size_t unpenalised = count_unpenalised(model->problem);
  double max_value = compute_block_residual(model, lambda, 0, tolerance, by_taxon);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    double local = 0;
    for (size_t k = 0; k < unpenalised; k++)
      local = max_double(
          fabs(model->gradient[taxon * unpenalised + k]) / model->problem->score_sd[taxon], local);
    max_value = max_double(local, max_value);
    if (by_taxon != NULL)
      by_taxon[taxon] = max_double(local, sqrt(by_taxon[taxon]));
  }
  return max_value;
}

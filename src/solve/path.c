#include "solve/path.h"

#include "solve/definite.h"
#include "solve/gaussian.h"
#include "solve/gradient.h"
#include "solve/loss.h"
#include "solve/null.h"
#include "solve/penalty.h"
#include "solve/taxon-score.h"

#include <math.h>
#include <string.h>

const Solver *find_solver(const char *name) {
  const Solver *solvers[] = {&newton_solver, &gradient_solver, &sdmm_solver};
  for (size_t k = 0; k < sizeof solvers / sizeof(const Solver *); k++)
    if (strcmp(name, solvers[k]->name) == 0)
      return solvers[k];
  return NULL;
}

static void save_coefficients(const Model *model, bool keep_edges, SolvedPoint *solved) {
  const size_t p = model->problem->p;
  solved->n_edges = count_nonzero_edges(model);
  const size_t n_edges = keep_edges ? solved->n_edges : 0;
  double *coef = TASK_RESULT(model->task, double, get_edge_start(model, n_edges));
  int *endpoints = TASK_RESULT(model->task, int, 2 * n_edges);
  solved->point = (Point){n_edges, coef, endpoints};
  for (size_t k = 0; k < model->first_edge; k++)
    coef[k] = model->coef[k] * model->unit[k];
  for (size_t taxon = 0; taxon < p; taxon++)
    rotate_effects(model, taxon, 1, coef + get_effect_start(model, taxon));
  coef += model->first_edge;
  for (size_t edge = 0; edge < model->n_edges && keep_edges; edge++)
    if (sum_block_squares(model, model->coef, p + edge) > 0) {
      for (size_t k = get_edge_start(model, edge); k < get_edge_start(model, edge + 1); k++)
        *coef++ = model->coef[k] * model->unit[k];
      *endpoints++ = (int)model->edges[edge].from;
      *endpoints++ = (int)model->edges[edge].to;
    }
}

static void load_coefficients(Model *model, const Point *point) {
  model->n_edges = 0;
  for (size_t edge = 0; edge < point->n_edges; edge++)
    append_model_edge(model, (size_t)point->endpoints[2 * edge],
                      (size_t)point->endpoints[2 * edge + 1]);
  update_model_links(model);
  memcpy(model->coef, point->coef, count_coefs(model) * sizeof(double));
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    rotate_effects(model, taxon, -1, model->coef + get_effect_start(model, taxon));
  for (size_t k = 0; k < count_coefs(model); k++)
    model->coef[k] = model->unit[k] > 0 ? model->coef[k] / model->unit[k] : 0;
}

// Makes the non-zero blocks of `model` the only ones that `refit` can change. For a warm start,
// a block that `refit` already had is unchanged.
static void restrict_to_support(const Model *model, Model *refit, bool is_warm) {
  const size_t p = model->problem->p, size = count_effect_coefs(model), n_old = refit->n_edges;
  if (!is_warm)
    memcpy(refit->coef, model->coef, model->first_edge * sizeof(double));
  for (size_t taxon = 0; taxon < p; taxon++) {
    const size_t start = get_effect_start(model, taxon);
    const bool selected = sum_block_squares(model, model->coef, taxon) > 0;
    if (selected == (sum_block_squares(refit, refit->unit, taxon) > 0))
      continue;
    for (size_t k = start; k < start + size; k++) {
      refit->coef[k] = model->coef[k];
      refit->unit[k] = selected ? model->unit[k] : 0;
    }
    refit->nodes[taxon].links_changed = true;
    refit->nodes[taxon].is_evaluated = false;
  }
  bool *is_retained = TASK_NEW(model->task, bool, n_old + model->n_edges);
  for (size_t index = 0; index < model->n_edges; index++) {
    if (!(sum_block_squares(model, model->coef, p + index) > 0))
      continue;
    const Edge *edge = &model->edges[index];
    const Node *node = &refit->nodes[edge->from];
    size_t slot = 0;
    while (slot < node->degree && node->links[slot].other != edge->to)
      slot++;
    const bool is_new = slot == node->degree;
    const size_t target = is_new ? refit->n_edges : node->links[slot].edge;
    if (is_new)
      append_model_edge(refit, edge->from, edge->to);
    if (is_new || !is_warm)
      memcpy(refit->coef + get_edge_start(refit, target),
             model->coef + get_edge_start(model, index), 4 * sizeof(double));
    is_retained[target] = true;
  }
  filter_model_edges(refit, 0, is_retained);
  task_free(model->task, is_retained);
  update_model_links(refit);
  if (!is_warm)
    reset_model_nodes(refit);
  evaluate_model(refit);
}

static Method start_method(const Path *path, Model *model) {
  model->is_single =
      path->solver == &newton_solver && allows_single_precision(path->problem, path->tolerance);
  evaluate_model(model);
  return (Method){path->solver, path->solver->create_state(model, path->seed), path->tolerance,
                  path->keep_definite, path->max_edges};
}

void solve_path(Task *task, Path *path) {
  const Problem *problem = path->problem;
  Model *model = build_null_model(task, problem, true);
  if (path->start != NULL)
    load_coefficients(model, path->start);
  const Method method = start_method(path, model);
  Model *refit = NULL;
  Method refit_method = {0};
  if (path->refit_ridge > 0) {
    refit = build_null_model(task, problem, false);
    refit->block_ridge = path->refit_ridge;
    refit_method = start_method(path, refit);
  }
  bool is_warm = false; // whether `refit` is at a minimum
  path->points = TASK_RESULT(task, SolvedPoint, path->length);
  for (size_t k = 0; k < path->length; k++) {
    SolvedPoint *point = &path->points[k];
    const Lambda lambda = {path->lambda_taxa[k], path->lambda_edges[k]};
    if (model->gaussian != NULL && lambda.edges == 0 &&
        (lambda.taxa == 0 || count_effect_coefs(model) == 0)) {
      solve_gaussian_closed_form(model);
      evaluate_model(model);
    }
    if (path->refit_only) {
      point->convergence = (Convergence){.status = POINT_CONVERGED};
    } else {
      point->convergence =
          solve_point(model, &method, lambda, k == 0 || lambda.edges < path->lambda_edges[k - 1]);
    }
    if (point->convergence.status == POINT_SATURATED) {
      task_advance(task, path->length - k);
      path->length = k;
      return;
    }
    point->loss = model->loss - (model->definite != NULL ? compute_constraint_term(model) : 0);
    point->penalty = compute_penalty_change(model, lambda, NULL, model->coef);
    const bool refitted = refit != NULL && point->convergence.status == POINT_CONVERGED;
    if (refitted) {
      restrict_to_support(model, refit, is_warm);
      const Convergence result = solve_point(refit, &refit_method, (Lambda){0, 0}, false);
      point->convergence =
          (Convergence){result.status, fmax(result.residual, point->convergence.residual)};
    }
    save_coefficients(refitted ? refit : model, path->keep_edges, point);
    is_warm = refitted ? point->convergence.status == POINT_CONVERGED : is_warm;
    task_advance(task, 1);
  }
}

void compute_sample_gradients(Task *task, const Problem *problem, const Point *point,
                              double *gradients) {
  const size_t n = problem->n, p = problem->p;
  Model *model = build_null_model(task, problem, false);
  load_coefficients(model, point);
  for (size_t taxon = 0; taxon < p; taxon++) {
    task_checkpoint(task);
    evaluate_taxon(model, taxon, false);
    for (size_t i = 0; i < n; i++) {
      gradients[taxon * n + i] = problem->scale[2 * taxon] * model->derivatives.eta[i];
      gradients[(p + taxon) * n + i] = problem->scale[2 * taxon + 1] * model->derivatives.xi[i];
      gradients[(2 * p + taxon) * n + i] =
          model->nodes[taxon].theta_scale * model->derivatives.theta[i];
    }
  }
}

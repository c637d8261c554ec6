#include "solve/null.h"

#include "base/vector.h"
#include "solve/gaussian.h"
#include "solve/loss.h"
#include "solve/outcome.h"
#include "solve/penalty.h"
#include "solve/point.h"
#include "solve/rows.h"
#include "solve/screen.h"
#include "solve/taxon-score.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// The scales of every later fit come from the fit under independence, so it has a tight tolerance.
static const double NULL_TOLERANCE = 1e-8;
// At the hierarchical threshold itself, the proximal operator converges slowly.
static const double THRESHOLD_MARGIN = 4e-3;

bool needs_offsets(const Problem *problem) {
  return problem->family->compute_offsets != NULL && problem->n_covariates > 0;
}

static void initialise_intercepts(Model *model) {
  const Problem *problem = model->problem;
  for (size_t taxon = 0; taxon < problem->p; taxon++) {
    const Node *node = &model->nodes[taxon];
    double *coef = model->coef + taxon * count_unpenalised(problem);
    double natural[3] = {0};
    node->family->initialise(&node->observed, natural);
    coef[0] = node->theta_scale > 0 ? natural[2] / node->theta_scale : 0;
    for (size_t component = 0; component < 2; component++)
      coef[1 + component] = problem->scale[2 * taxon + component] > 0
                                ? natural[component] / problem->scale[2 * taxon + component]
                                : 0;
  }
}

static void estimate_scales(Model *model, NullFit fit) {
  const Problem *problem = model->problem;
  const Derivatives *d = &model->derivatives;
  const double n = (double)problem->n;
  for (size_t taxon = 0; taxon < problem->p; taxon++) {
    const double *scale = problem->scale + 2 * taxon;
    evaluate_taxon(model, taxon, true);
    double square = 0;
    for (size_t component = 0; component < 2; component++) {
      const double *first = component ? d->xi : d->eta,
                   factor = scale[component] * scale[component] / n;
      const double total =
          VECTOR->dot(model->padded, model->dense, component ? d->xi_xi : d->eta_eta);
      fit.curvature[2 * taxon + component] = factor > 0 ? factor * total : 0;
      square += factor * VECTOR->dot(model->padded, first, first);
    }
    fit.score_sd[taxon] = sqrt(square / ((scale[0] > 0) + (scale[1] > 0)));
  }
}

static void minimise_unpenalised(Model *model, double tolerance) {
  const Method method = {&newton_solver, newton_solver.create_state(model, 0), tolerance, false,
                         INFINITY};
  reset_model_nodes(model);
  evaluate_model(model);
  solve_point(model, &method, (Lambda){0, 0}, false);
}

// Fitted to a few non-zero counts, a coefficient can give a distant sample a rate so large that its
// offset cancels every digit of the logit. Such a fit is shrunk towards the one with no
// covariates, `marginal`, until no rate is over e times the largest count.
static void limit_extrapolation(Model *model, size_t taxon, const double *marginal) {
  const Problem *problem = model->problem;
  const Column column = get_taxon_column(problem, taxon);
  const double intercept = problem->scale[2 * taxon] * marginal[1];
  double max_count = 0, max_excess = 0;
  evaluate_taxon(model, taxon, false);
  for (size_t k = 0; k < column.length; k++)
    max_count = max_double(column.value[k] + problem->shift[taxon], max_count);
  for (size_t i = 0; i < problem->n; i++)
    max_excess = max_double(model->natural.eta[i] - intercept, max_excess);
  const double bound = 1 + max_double(log(max_count) - intercept, 0);
  double *coef = model->coef + taxon * count_unpenalised(problem);
  for (size_t k = 1; k < count_unpenalised(problem) && max_excess > bound; k += 2) {
    const double start = k == 1 ? marginal[1] : 0;
    coef[k] = start + bound / max_excess * (coef[k] - start);
  }
}

void fit_null_model(Task *task, const Problem *problem, double tolerance, NullFit fit) {
  Problem table = *problem;
  table.n_basis = table.n_covariates = 0;
  table.null_coef = NULL;
  table.curvature = fit.curvature;
  table.score_sd = fit.score_sd;
  // A new model reads these before they can be measured.
  memset(fit.curvature, 0, 2 * problem->p * sizeof(double));
  memset(fit.score_sd, 0, problem->p * sizeof(double));
  Model *intercepts = new_model(task, &table);
  initialise_intercepts(intercepts);
  estimate_scales(intercepts, fit);
  minimise_unpenalised(intercepts, NULL_TOLERANCE);
  estimate_scales(intercepts, fit);

  Problem adjusted = table;
  adjusted.n_covariates = problem->n_covariates;
  const size_t size = count_unpenalised(&adjusted);
  Model *model = new_model(task, &adjusted);
  for (size_t taxon = 0; taxon < problem->p; taxon++)
    memcpy(model->coef + taxon * size, intercepts->coef + 3 * taxon, 3 * sizeof(double));
  if (needs_offsets(problem)) {
    model->nonzero_only = true;
    minimise_unpenalised(model, NULL_TOLERANCE);
    for (size_t taxon = 0; taxon < problem->p; taxon++)
      limit_extrapolation(model, taxon, intercepts->coef + 3 * taxon);
    model->nonzero_only = false;
    memcpy(fit.offset_coef, model->coef, problem->p * size * sizeof(double));
    set_offsets(model, fit.offset_coef);
    // With the offset in place, xi is the presence logit itself.
    for (size_t taxon = 0; taxon < problem->p; taxon++) {
      const Observed *observed = &model->nodes[taxon].observed;
      if (observed->has_abundance && observed->has_presence)
        model->coef[taxon * size + 2] =
            log(observed->prevalence / (1 - observed->prevalence)) / problem->scale[2 * taxon + 1];
    }
  }
  // From here on the fit is only a start, and the top of the default grid.
  model->is_single = allows_single_precision(problem, tolerance / 10);
  minimise_unpenalised(model, tolerance / (model->is_single ? 10 : 100));
  memcpy(fit.null_coef, model->coef, problem->p * size * sizeof(double));
}

Model *build_null_model(Task *task, const Problem *problem, bool is_screened) {
  Model *model = new_model(task, problem);
  if (needs_offsets(problem))
    set_offsets(model, problem->offset_coef);
  if (problem->outcome_weight > 0 && problem->n_basis > 0)
    attach_outcome_term(model);
  if (problem->joint_likelihood)
    attach_gaussian_likelihood(model);
  else if (is_screened)
    model->screen = new_screen(model);
  return model;
}

// The smallest lambda_taxa at which the hierarchical penalty's proximal step stays at zero.
static double compute_hierarchical_threshold(Model *model, double lambda_edges) {
  const size_t p = model->problem->p;
  if (model->screen != NULL) {
    model->n_edges = 0;
    screen_pairs(model, 0, lambda_edges, SIZE_MAX);
  }
  double *magnitude = TASK_NEW(model->task, double, count_blocks(model));
  for (size_t block = 0; block < count_blocks(model); block++)
    magnitude[block] = block < p ? sqrt(sum_block_squares(model, model->gradient, block))
                                 : compute_entry_penalty(model, block - p) - lambda_edges;
  return (1 + THRESHOLD_MARGIN) * compute_row_dual_norm(model, magnitude);
}

Lambda compute_max_penalties(Task *task, const Problem *problem, double lambda_edges) {
  Model *model = build_null_model(task, problem, true);
  evaluate_model(model);
  Lambda max_lambda = {0, 0};
  for (size_t taxon = 0; taxon < problem->p; taxon++)
    max_lambda.taxa =
        max_double(sqrt(sum_block_squares(model, model->gradient, taxon)), max_lambda.taxa);
  if (model->screen != NULL)
    screen_pairs(model, 0, 0, 1);
  for (size_t edge = 0; edge < model->n_edges; edge++)
    max_lambda.edges = max_double(compute_entry_penalty(model, edge), max_lambda.edges);
  if (problem->hierarchical)
    max_lambda.taxa = compute_hierarchical_threshold(model, lambda_edges);
  return max_lambda;
}

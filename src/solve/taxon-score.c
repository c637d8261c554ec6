#include "solve/taxon-score.h"

#include "family/single.h"
#include "family/table.h"
#include "solve/features.h"

#include <math.h>
#include <string.h>

// Rounding in single precision moves a whitened gradient by about a hundredth of this.
static const double MIN_SINGLE_TOLERANCE = 1e-4;

bool allows_single_precision(const Problem *problem, double tolerance) {
  return tolerance >= MIN_SINGLE_TOLERANCE && !problem->joint_likelihood &&
         (problem->family == find_family("normal") || problem->family == find_family("bernoulli"));
}

static Observed load_observations(Model *model, size_t taxon) {
  const Column column = get_taxon_column(model->problem, taxon);
  Observed observed = model->nodes[taxon].observed;
  memset(model->abundance, 0, model->padded * sizeof(double));
  memset(model->present, 0, model->padded * sizeof(double));
  for (size_t k = 0; k < column.length; k++) {
    model->abundance[column.row[k]] = column.value[k];
    model->present[column.row[k]] = 1;
  }
  if (model->offsets != NULL && observed.has_abundance)
    observed.offset = model->offsets + taxon * model->padded;
  if (model->nonzero_only && observed.has_abundance) {
    observed.mask = observed.present;
    observed.has_presence = false;
  }
  return observed;
}

// Natural parameters from whitened local coefficients, of which `features` are dense. In single
// precision eta stays whitened.
static void predict_natural(Model *model, size_t taxon, const double *whitened, size_t features,
                            size_t degree) {
  const double *taxon_scale = model->problem->scale + 2 * taxon;
  const double scale[2] = {model->is_single ? 1 : taxon_scale[0], taxon_scale[1]};
  const ColumnPair natural = {model->is_single, model->natural.eta, model->floats->eta};
  memset(natural.is_single ? (void *)natural.floats : natural.doubles, 0,
         2 * model->padded * (natural.is_single ? sizeof(float) : sizeof(double)));
  double weights[4];
  for (size_t k = 0; k < features; k += 2) {
    for (size_t entry = 0; entry < 4; entry++)
      weights[entry] =
          k + entry / 2 < features ? whitened[1 + 2 * k + entry] * scale[entry % 2] : 0;
    add_features(model, model->problem->p + k / 2, weights, natural);
  }
  for (size_t slot = 0; slot < degree; slot++) {
    FOR_SMALL (entry, 4) {
      weights[entry] = whitened[1 + 2 * features + 4 * slot + entry] * scale[entry % 2];
    }
    add_features(model, model->nodes[taxon].links[slot].other, weights, natural);
  }
  model->natural.theta = whitened[0] * model->nodes[taxon].theta_scale;
}

// The mean score's gradient in the coefficients of the features, from the samples' residuals.
static void compute_feature_gradient(const Model *model, size_t taxon, double *gradient) {
  const Problem *problem = model->problem;
  const Node *node = &model->nodes[taxon];
  const ColumnPair residuals = {model->is_single, model->derivatives.eta, model->floats->eta};
  const size_t dense = count_dense_features(problem);
  double scale[2], sums[4];
  for (size_t component = 0; component < 2; component++)
    scale[component] =
        (model->is_single ? 1 : problem->scale[2 * taxon + component]) / (double)problem->n;
  for (size_t k = 0; k < count_fitted_features(problem); k += 2) {
    dot_features(model, problem->p + k / 2, residuals, sums);
    for (size_t entry = 0; entry < 4 && k + entry / 2 < dense; entry++)
      gradient[2 * k + entry] = scale[entry % 2] * sums[entry];
  }
  for (size_t slot = 0; slot < node->degree; slot++) {
    dot_features(model, node->links[slot].other, residuals, sums);
    FOR_SMALL (entry, 4) {
      gradient[2 * dense + 4 * slot + entry] = scale[entry % 2] * sums[entry];
    }
  }
}

// A taxon's mean score in single precision. It sets the gradient in theta, and leaves the samples'
// whitened derivatives in the model's floats.
static double compute_single_score(Model *model, size_t taxon, double *whitened,
                                   bool needs_hessian) {
  const Problem *problem = model->problem;
  const Node *node = &model->nodes[taxon];
  const Observed *observed = &node->observed;
  const Floats *floats = model->floats;
  const double two_pi = 6.283185307179586477, n = (double)problem->n;
  const double theta_scale = sqrt(observed->prevalence);
  if (observed->has_abundance && !(whitened[0] < 0))
    return INFINITY;
  const double log_constant =
      observed->has_abundance ? 0.5 * log(-two_pi / (whitened[0] * node->theta_scale)) : 0;
  if (observed->has_presence)
    whitened[2] += log_constant / problem->scale[2 * taxon + 1];
  predict_natural(model, taxon, whitened, count_dense_features(problem), node->degree);

  const FloatColumn column = floats->taxa[taxon];
  const float *scattered = column.dense != NULL ? column.dense : floats->scattered;
  if (column.dense == NULL)
    scatter_column(column, floats->scattered);
  const SingleSums totals =
      SIMD_PICK(single_family)
          ->compute_score(&(SingleTaxon){
              .padded = model->padded,
              .mask = floats->features[0].dense,
              .abundance = scattered,
              .present = observed->has_presence ? scattered + model->padded : NULL,
              .variance = observed->has_abundance ? (float)(-1 / (whitened[0] * theta_scale)) : 0,
              .xi_scale = (float)problem->scale[2 * taxon + 1],
              .theta_scale = (float)theta_scale,
              .eta = floats->eta,
              .xi = floats->xi,
              .weights = needs_hessian ? floats->weights : NULL});
  for (size_t k = 0; k < column.length && column.dense == NULL; k++)
    floats->scattered[column.row[k]] = floats->scattered[model->padded + (size_t)column.row[k]] = 0;
  model->theta_curvature = totals.theta_theta / n;
  node->gradient[0] = totals.theta / n;
  return totals.loss / n + observed->prevalence * log_constant;
}

static double compute_sample_mean(const Model *model, const double *values) {
  return VECTOR->dot(model->padded, model->dense, values) / (double)model->problem->n;
}

// Copies the residuals and second derivatives, whitened, to the model's floats.
static void round_derivatives(Model *model, size_t taxon) {
  const Derivatives *d = &model->derivatives;
  const double *taxon_scale = model->problem->scale + 2 * taxon,
               theta = model->nodes[taxon].theta_scale;
  VECTOR->convert_to_floats(model->padded, taxon_scale[0], d->eta, model->floats->eta);
  VECTOR->convert_to_floats(model->padded, taxon_scale[1], d->xi, model->floats->xi);
  if (!d->needs_hessian)
    return;
  const double *columns[N_WEIGHTS] = {d->eta_eta, d->eta_xi, d->xi_xi, d->eta_theta, d->xi_theta};
  const double factors[N_WEIGHTS] = {
      taxon_scale[0] * taxon_scale[0], taxon_scale[0] * taxon_scale[1],
      taxon_scale[1] * taxon_scale[1], taxon_scale[0] * theta, taxon_scale[1] * theta};
  for (size_t c = 0; c < N_WEIGHTS; c++)
    VECTOR->convert_to_floats(model->padded, factors[c], columns[c],
                              model->floats->weights + c * model->padded);
  model->theta_curvature = theta * theta * compute_sample_mean(model, d->theta_theta);
}

// As compute_single_score(), for any family.
static double compute_double_score(Model *model, size_t taxon, double *whitened,
                                   bool needs_hessian) {
  Node *node = &model->nodes[taxon];
  predict_natural(model, taxon, whitened, count_dense_features(model->problem), node->degree);
  const Observed observed = load_observations(model, taxon);
  model->derivatives.has_diverged = false;
  model->derivatives.needs_hessian = needs_hessian;
  const double total = node->family->compute_score(&observed, &model->natural, &model->derivatives);
  node->has_diverged = model->derivatives.has_diverged;
  if (isfinite(total)) {
    node->gradient[0] = node->theta_scale * compute_sample_mean(model, model->derivatives.theta);
    round_derivatives(model, taxon);
  }
  return total / (double)model->problem->n;
}

static double get_whitened_centre(const Problem *problem, const Link *link, size_t entry) {
  const size_t component = 2 * link->other + entry / 2;
  return problem->scale[component] * problem->centre[component];
}

// The score at whitened local coefficients, with its gradient in them. The passes over the samples
// use the links' statistics uncentred, which keeps them sparse.
static double compute_centred_score(Model *model, size_t taxon, double *whitened,
                                    bool needs_hessian) {
  const Problem *problem = model->problem;
  const Node *node = &model->nodes[taxon];
  const size_t first = 1 + 2 * count_dense_features(problem);
  for (size_t slot = 0; slot < node->degree; slot++)
    FOR_SMALL (entry, 4) {
      whitened[1 + entry % 2] -= whitened[first + 4 * slot + entry] *
                                 get_whitened_centre(problem, &node->links[slot], entry);
    }
  double *gradient = node->gradient;
  const double loss = (model->is_single ? compute_single_score : compute_double_score)(
      model, taxon, whitened, needs_hessian);
  compute_feature_gradient(model, taxon, gradient + 1);
  for (size_t slot = 0; slot < node->degree; slot++)
    FOR_SMALL (entry, 4) {
      gradient[first + 4 * slot + entry] -=
          gradient[1 + entry % 2] * get_whitened_centre(problem, &node->links[slot], entry);
    }
  return loss;
}

double get_local_ridge(const Model *model, size_t taxon, size_t index) {
  const Problem *problem = model->problem;
  if (index < 3)
    return 0;
  const double ridge =
      index < count_unpenalised(problem) ? problem->covariate_ridge : model->block_ridge;
  return ridge * problem->curvature[2 * taxon + (index - 1) % 2];
}

void evaluate_taxon(Model *model, size_t taxon, bool needs_hessian) {
  Node *node = &model->nodes[taxon];
  const size_t length = count_local_coefs(model, taxon);
  double *whitened = model->local;
  double *unit = whitened + length;
  gather_local_coefficients(model, taxon, model->coef, whitened);
  gather_local_coefficients(model, taxon, model->unit, unit);
  for (size_t k = 0; k < length; k++)
    whitened[k] *= unit[k];
  rotate_effects(model, taxon, 1, whitened + count_unpenalised(model->problem));
  if (model->problem->fixed_effects != NULL)
    memcpy(whitened + count_unpenalised(model->problem),
           model->problem->fixed_effects + taxon * count_effect_coefs(model),
           count_effect_coefs(model) * sizeof(double));
  node->loss = compute_centred_score(model, taxon, whitened, needs_hessian);
  if (!isfinite(node->loss)) {
    node->loss = INFINITY;
    return;
  }
  const size_t ridge_count = model->block_ridge > 0 ? length : count_unpenalised(model->problem);
  for (size_t k = 0; k < ridge_count; k++) {
    const double ridge_gradient = get_local_ridge(model, taxon, k) * whitened[k];
    node->loss += 0.5 * ridge_gradient * whitened[k];
    node->gradient[k] += ridge_gradient;
  }
  rotate_effects(model, taxon, -1, node->gradient + count_unpenalised(model->problem));
  for (size_t k = 0; k < length; k++)
    node->gradient[k] *= unit[k];
}

void set_offsets(Model *model, const double *offset_coef) {
  const Problem *problem = model->problem;
  model->offsets = TASK_NEW(model->task, double, model->padded * problem->p);
  for (size_t taxon = 0; taxon < problem->p; taxon++) {
    const Node *node = &model->nodes[taxon];
    if (node->family->compute_offsets == NULL)
      continue;
    predict_natural(model, taxon, offset_coef + taxon * count_unpenalised(problem),
                    count_fixed_features(problem), 0);
    node->family->compute_offsets(&node->observed, model->natural.eta,
                                  model->offsets + taxon * model->padded);
  }
}

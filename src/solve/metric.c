#include "solve/metric.h"

#include "base/vector.h"
#include "sample/information.h"

// An approximate metric suffices: DRAWS draws, divided among at most MAX_SAMPLES samples.
enum { DRAWS = 400, MAX_SAMPLES = 100, BURN_IN = 20 };

static Reparametrisation build_reparametrisation(const Model *model, size_t taxon) {
  const Observed *observed = &model->nodes[taxon].observed;
  const double *centre = model->problem->centre + 2 * taxon;
  // A shift without a presence component is a centre.
  const double shift = observed->has_presence ? observed->shift : 0;
  Reparametrisation transform = {
      shift, {centre[0] + observed->shift - shift, centre[1]}, -observed->shift, shift * shift / 2};
  if (observed->total != NULL) {
    const double totals = VECTOR->dot(model->padded, observed->mask, observed->total);
    transform.u_on_t = totals / (double)model->problem->n / 2 - transform.centre[0];
  }
  return transform;
}

// The factor from an edge's stored entry to its coefficient on the centred statistics.
static double get_edge_factor(const Model *model, size_t edge, size_t entry) {
  const double *scale = model->problem->scale;
  return model->unit[get_edge_start(model, edge) + entry] *
         scale[2 * model->edges[edge].from + entry % 2] *
         scale[2 * model->edges[edge].to + entry / 2];
}

// The sampler's weights, and in `intercept` the centres' contribution to each taxon's (eta, xi).
static void unwhiten_edges(const Model *model, const Reparametrisation *transforms, int *endpoints,
                           double *weights, double *intercept) {
  for (size_t edge = 0; edge < model->n_edges; edge++, weights += 4) {
    const size_t j = model->edges[edge].from, l = model->edges[edge].to;
    endpoints[edge] = (int)j;
    endpoints[model->n_edges + edge] = (int)l;
    for (size_t entry = 0; entry < 4; entry++) {
      const double w =
          model->coef[get_edge_start(model, edge) + entry] * get_edge_factor(model, edge, entry);
      weights[transpose_index(entry)] = w;
      intercept[2 * j + entry % 2] -= w * transforms[l].centre[entry / 2];
      intercept[2 * l + entry / 2] -= w * transforms[j].centre[entry % 2];
    }
    for (size_t component = 0; component < 2; component++)
      weights[2 + component] -= transforms[j].shift * weights[component];
    for (size_t component = 0; component < 2; component++)
      weights[2 * component + 1] -= transforms[l].shift * weights[2 * component];
  }
}

typedef struct {
  size_t count, *rows;
  double *eta, *xi, *totals, *proportions, *features;
} Samples;

static void set_natural_parameters(const Model *model, size_t taxon, Reparametrisation transform,
                                   const double intercept[2], double theta, Samples samples) {
  const Problem *problem = model->problem;
  const size_t n_features = count_dense_features(problem), p = problem->p;
  const Observed *observed = &model->nodes[taxon].observed;
  double *local = model->local, *unit = local + count_local_coefs(model, taxon);
  gather_local_coefficients(model, taxon, model->coef, local);
  gather_local_coefficients(model, taxon, model->unit, unit);
  for (size_t k = 1; k <= 2 * n_features; k++)
    local[k] *= unit[k];
  rotate_effects(model, taxon, 1, local + count_unpenalised(problem));
  for (size_t i = 0; i < samples.count; i++) {
    double natural[2] = {intercept[0], intercept[1]};
    for (size_t k = 0; k < 2 * n_features; k++)
      natural[k % 2] += local[1 + k] * problem->scale[2 * taxon + k % 2] *
                        samples.features[i * n_features + k / 2];
    if (model->offsets != NULL)
      natural[1] += model->offsets[taxon * model->padded + samples.rows[i]];
    samples.eta[i * p + taxon] = natural[0] + theta * transform.u_on_t;
    samples.xi[i * p + taxon] = observed->has_presence ? natural[1] - transform.shift * natural[0] +
                                                             theta * transform.u_on_nu
                                                       : INFINITY;
  }
}

static Samples select_samples(const Model *model) {
  const Problem *problem = model->problem;
  const size_t count = problem->n < MAX_SAMPLES ? problem->n : MAX_SAMPLES;
  const size_t n_features = count_dense_features(problem);
  double *memory = TASK_NEW(model->task, double, count *(2 * problem->p + 2 + n_features));
  const Samples samples = {.count = count,
                           .rows = TASK_NEW(model->task, size_t, count),
                           .totals = memory,
                           .proportions = memory + count,
                           .features = memory + 2 * count,
                           .eta = memory + count * (2 + n_features),
                           .xi = memory + count * (2 + n_features + problem->p)};
  for (size_t i = 0; i < count; i++) {
    const size_t row = samples.rows[i] = i * problem->n / count;
    samples.proportions[i] = 1 / (double)count;
    samples.totals[i] = problem->reference != NULL ? problem->reference[problem->n + row] : 0;
    for (size_t k = 0; k < n_features; k++)
      samples.features[i * n_features + k] = model->dense[k * model->padded + row];
  }
  return samples;
}

// Takes a row or a column of B's block from whitened units to stored ones.
static void convert_effect_vector(const Model *model, size_t taxon, double *vector, size_t step) {
  for (size_t k = 0; k < count_effect_coefs(model); k++)
    model->local[k] = vector[k * step];
  rotate_effects(model, taxon, -1, model->local);
  for (size_t k = 0; k < count_effect_coefs(model); k++)
    vector[k * step] = model->local[k] * model->unit[get_effect_start(model, taxon) + k];
}

static void store_taxon_blocks(const Model *model, size_t taxon, Information blocks,
                               Metric metric) {
  const Problem *problem = model->problem;
  const size_t r = count_dense_features(problem), fixed = 2 * count_fixed_features(problem);
  const double *scale = problem->scale + 2 * taxon, *dense = blocks.outcome + 4 * r * r * taxon;
  const double theta = model->nodes[taxon].theta_scale, *taxon_block = blocks.taxon + 9 * taxon;
  double *unpenalised = metric.entries + taxon * count_unpenalised(problem) * metric.stride;
  double *effects = metric.entries + get_effect_start(model, taxon) * metric.stride;
  for (size_t a = 0; a < 2 * r; a++)
    for (size_t b = 0; b < 2 * r; b++) {
      const double entry =
          scale[a % 2] * scale[b % 2] * dense[(a % 2 * r + a / 2) * 2 * r + b % 2 * r + b / 2];
      // Covariates are separated from the intercepts, which share a block with theta.
      if (a < fixed && b < fixed && (a < 2) == (b < 2))
        unpenalised[(1 + a) * metric.stride + 1 + b] = entry;
      if (a >= fixed && b >= fixed)
        effects[(a - fixed) * metric.stride + b - fixed] = entry;
    }
  unpenalised[0] = theta * theta * taxon_block[8];
  for (size_t component = 0; component < 2; component++)
    unpenalised[1 + component] = unpenalised[(1 + component) * metric.stride] =
        theta * scale[component] * taxon_block[6 + component];
  for (size_t k = 0; k < count_effect_coefs(model); k++)
    convert_effect_vector(model, taxon, effects + k * metric.stride, 1);
  for (size_t k = 0; k < count_effect_coefs(model); k++)
    convert_effect_vector(model, taxon, effects + k, metric.stride);
}

void estimate_gibbs_metric(const Model *model, Random *random, Metric metric) {
  const Problem *problem = model->problem;
  Task *task = model->task;
  const size_t p = problem->p, n_edges = model->n_edges, r = count_dense_features(problem);
  const Samples samples = select_samples(model);
  Reparametrisation *transforms = TASK_NEW(task, Reparametrisation, p);
  int *endpoints = TASK_NEW(task, int, 2 * n_edges);
  double *theta = TASK_NEW(task, double, 4 * p + 4 * n_edges);
  double *constants = theta + p, *intercept = constants + p, *weights = intercept + 2 * p;
  for (size_t taxon = 0; taxon < p; taxon++)
    transforms[taxon] = build_reparametrisation(model, taxon);
  unwhiten_edges(model, transforms, endpoints, weights, intercept);
  for (size_t taxon = 0; taxon < p; taxon++) {
    theta[taxon] =
        model->coef[taxon * count_unpenalised(problem)] * model->nodes[taxon].theta_scale;
    constants[taxon] = model->nodes[taxon].observed.has_abundance ? NAN : 1;
    set_natural_parameters(model, taxon, transforms[taxon], intercept + 2 * taxon, theta[taxon],
                           samples);
  }
  const Distribution *distribution = find_distribution(problem->distribution);
  // The solver represents the Ising model as presences with no abundance.
  const bool is_hurdle = problem->zero_inflated || distribution == find_distribution("ising");
  const GibbsModel chains = {distribution, is_hurdle, problem->truncation, p,      theta, constants,
                             n_edges,      endpoints, endpoints + n_edges, weights};
  const InformationPlan plan = {
      .settings = {samples.count, samples.eta, samples.xi, samples.totals},
      .proportions = samples.proportions,
      .n_basis = r,
      .basis = samples.features,
      .n_pairs = n_edges,
      .from = endpoints,
      .to = endpoints + n_edges,
      .transforms = transforms,
      .draws = DRAWS,
      .burn_in = BURN_IN,
      .thin = 1};
  double *entries = TASK_NEW(task, double, (9 + 4 * r * r) * p + 16 * n_edges);
  const Information blocks = {entries, entries + 9 * p, entries + (9 + 4 * r * r) * p};
  estimate_information(task, &chains, &plan, (double)(draw_bits(random) >> 11), blocks);

  for (size_t taxon = 0; taxon < p; taxon++)
    store_taxon_blocks(model, taxon, blocks, metric);
  for (size_t edge = 0; edge < n_edges; edge++)
    for (size_t a = 0; a < 4; a++)
      for (size_t b = 0; b < 4; b++)
        metric.entries[(get_edge_start(model, edge) + a) * metric.stride + b] =
            get_edge_factor(model, edge, a) * get_edge_factor(model, edge, b) *
            blocks.pair[16 * edge + 4 * transpose_index(a) + transpose_index(b)];
  task_free_from(task, samples.totals);
}

#include "solve/model.h"

#include "family/table.h"

#include <math.h>
#include <string.h>

static double get_taxon_curvature(const Problem *problem, size_t taxon) {
  return max_double(problem->curvature[2 * taxon], problem->curvature[2 * taxon + 1]);
}

static BlockScale compute_block_scale(const double *unit, size_t size, double curvature,
                                      double score_sd) {
  double max_unit = 0, min_value = INFINITY;
  for (size_t k = 0; k < size; k++) {
    max_unit = max_double(unit[k], max_unit);
    min_value = unit[k] > 0 && unit[k] < min_value ? unit[k] : min_value;
  }
  return (BlockScale){max_unit > 0 ? max_unit * max_unit * curvature : 1,
                      1 / (min_value * score_sd)};
}

static void initialise_node(Model *model, size_t taxon) {
  const Problem *problem = model->problem;
  const double *scale = problem->scale + 2 * taxon;
  const bool has_presence = scale[1] > 0;
  const double prevalence = has_presence ? problem->centre[2 * taxon + 1] : 1;
  Node *node = &model->nodes[taxon];
  node->family =
      scale[0] > 0 || !problem->zero_inflated ? problem->family : find_family("bernoulli");
  node->theta_scale = node->family->has_theta ? scale[0] * scale[0] * sqrt(prevalence) : 0;
  node->observed = (Observed){.padded = model->padded,
                              .mask = model->dense,
                              .abundance = model->abundance,
                              .present = has_presence ? model->present : model->dense,
                              .shift = problem->shift[taxon],
                              .truncation = problem->truncation,
                              .prevalence = prevalence,
                              .mean = problem->centre[2 * taxon],
                              .variance = 1 / (scale[0] * scale[0] * prevalence),
                              .has_abundance = scale[0] > 0,
                              .has_presence = has_presence};
  double *unpenalised = model->unit + taxon * count_unpenalised(problem);
  unpenalised[0] = node->theta_scale > 0;
  for (size_t k = 0; k < 2 * count_fixed_features(problem); k++)
    unpenalised[1 + k] = scale[k % 2] > 0;
  for (size_t k = 0; k < count_effect_coefs(model); k++)
    if (scale[k % 2] > 0 && problem->fixed_effects == NULL)
      model->unit[get_effect_start(model, taxon) + k] =
          1 / sqrt(problem->effect_metric[2 * taxon + k % 2]);
  node->scale =
      compute_block_scale(model->unit + get_effect_start(model, taxon), count_effect_coefs(model),
                          get_taxon_curvature(problem, taxon) + problem->outcome_weight,
                          problem->score_sd[taxon] + problem->outcome_weight);
}

static void copy_columns(const Model *model, const double *from, size_t count, double *to) {
  for (size_t k = 0; k < count; k++)
    memcpy(to + k * model->padded, from + k * model->problem->n,
           model->problem->n * sizeof(double));
}

static void allocate_samples(Model *model) {
  const Problem *problem = model->problem;
  const size_t padded = model->padded;
  // A column of zeros completes the last pair of features.
  model->dense = TASK_NEW(model->task, double, padded *(count_dense_features(problem) + 1));
  for (size_t i = 0; i < problem->n; i++)
    model->dense[i] = 1;
  copy_columns(model, problem->covariates, problem->n_covariates, model->dense + padded);
  copy_columns(model, problem->basis, problem->n_basis,
               model->dense + padded * count_fixed_features(problem));
  Derivatives *d = &model->derivatives;
  double **columns[] = {&model->abundance, &model->present, &model->natural.eta, &model->natural.xi,
                        &d->eta,           &d->xi,          &d->theta,           &d->eta_eta,
                        &d->eta_xi,        &d->xi_xi,       &d->eta_theta,       &d->xi_theta,
                        &d->theta_theta};
  const size_t column_count = sizeof columns / sizeof *columns;
  double *memory = TASK_NEW(model->task, double, (column_count * padded));
  for (size_t k = 0; k < column_count; k++)
    *columns[k] = memory + k * padded;
  model->local = TASK_NEW(model->task, double, 2 * count_max_local_coefs(problem));
}

static void attach_reference(Model *model) {
  double *columns = TASK_NEW(model->task, double, 2 * model->padded);
  copy_columns(model, model->problem->reference, 2, columns);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++) {
    model->nodes[taxon].observed.reference = columns;
    model->nodes[taxon].observed.total = columns + model->padded;
  }
}

Model *new_model(Task *task, const Problem *problem) {
  Model *model = TASK_NEW(task, Model, 1);
  *model = (Model){.task = task,
                   .problem = problem,
                   .kernels = SIMD_PICK(solver_kernels),
                   .padded = pad_simd_length(problem->n),
                   .nodes = TASK_NEW(task, Node, problem->p),
                   .first_effect = problem->p * count_unpenalised(problem)};
  model->first_edge = get_effect_start(model, problem->p);
  model->coef = TASK_NEW(task, double, model->first_edge);
  model->gradient = TASK_NEW(task, double, model->first_edge);
  model->unit = TASK_NEW(task, double, model->first_edge);
  model->evaluated = TASK_NEW(task, double, model->first_edge);
  allocate_samples(model);
  model->floats = new_float_copies(task, problem, model->dense);
  for (size_t taxon = 0; taxon < problem->p; taxon++)
    initialise_node(model, taxon);
  if (problem->reference != NULL)
    attach_reference(model);
  if (problem->null_coef != NULL)
    memcpy(model->coef, problem->null_coef, model->first_effect * sizeof(double));
  update_model_links(model);
  return model;
}

static void compute_edge_units(const Problem *problem, size_t from, size_t to, double unit[4]) {
  const double *response = problem->response_metric;
  const double *regressor = problem->regressor_metric;
  for (size_t entry = 0; entry < 4; entry++) {
    const size_t a = 2 * from + entry % 2, b = 2 * to + entry / 2;
    const bool exists = problem->scale[a] > 0 && problem->scale[b] > 0;
    unit[entry] = exists ? 1 / sqrt(response[a] * regressor[b] + regressor[a] * response[b]) : 0;
  }
}

size_t append_model_edge(Model *model, size_t from, size_t to) {
  if (model->n_edges == model->edge_capacity) {
    model->edge_capacity = 2 * model->edge_capacity + 256;
    const size_t length = get_edge_start(model, model->edge_capacity);
    model->edges = task_resize(model->task, model->edges, model->edge_capacity, sizeof(Edge));
    double **vectors[] = {&model->coef, &model->gradient, &model->unit, &model->evaluated};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
      *vectors[k] = task_resize(model->task, *vectors[k], length, sizeof(double));
  }
  const size_t start = count_coefs(model);

  memset(model->coef + start, 0, 4 * sizeof(double));
  memset(model->evaluated + start, 0, 4 * sizeof(double));
  const Problem *problem = model->problem;
  compute_edge_units(problem, from, to, model->unit + start);
  model->edges[model->n_edges++] =
      (Edge){.from = from,
             .to = to,
             .scale = compute_block_scale(
                 model->unit + start, 4,
                 get_taxon_curvature(problem, from) + get_taxon_curvature(problem, to),
                 max_double(problem->score_sd[from], problem->score_sd[to]) * sqrt(2.0))};
  return start;
}

void filter_model_edges(Model *model, size_t first, const bool *is_retained) {
  size_t n_retained = first;
  for (size_t edge = first; edge < model->n_edges; edge++) {
    if (!is_retained[edge])
      continue;
    const size_t from = get_edge_start(model, edge), to = get_edge_start(model, n_retained);
    double *vectors[] = {model->coef, model->gradient, model->unit, model->evaluated};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
      memmove(vectors[k] + to, vectors[k] + from, 4 * sizeof(double));
    model->edges[n_retained++] = model->edges[edge];
  }
  model->n_edges = n_retained;
}

static void invalidate_node(Node *node) {
  node->links_changed = true;
  node->is_evaluated = false;
}

void reset_model_nodes(Model *model) {
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    invalidate_node(&model->nodes[taxon]);
}

static size_t add_link(Node *node, size_t old_degree, Link link) {
  if (node->degree >= old_degree || node->links[node->degree].other != link.other)
    invalidate_node(node);
  node->links[node->degree] = link;
  return node->degree++;
}

void update_model_links(Model *model) {
  const size_t p = model->problem->p;
  size_t *degree = TASK_NEW(model->task, size_t, 2 * p);
  size_t *old_degree = degree + p;
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    degree[model->edges[edge].from]++;
    degree[model->edges[edge].to]++;
  }
  for (size_t taxon = 0; taxon < p; taxon++) {
    Node *node = &model->nodes[taxon];
    old_degree[taxon] = node->degree;
    if (degree[taxon] != node->degree || node->gradient == NULL) {
      invalidate_node(node);
      node->degree = degree[taxon];
      node->links = task_resize(model->task, node->links, node->degree, sizeof(Link));
      node->gradient =
          task_resize(model->task, node->gradient, count_local_coefs(model, taxon), sizeof(double));
    }
    node->degree = 0;
  }
  for (size_t index = 0; index < model->n_edges; index++) {
    Edge *edge = &model->edges[index];
    edge->from_slot =
        add_link(&model->nodes[edge->from], old_degree[edge->from], (Link){index, edge->to});
    edge->to_slot =
        add_link(&model->nodes[edge->to], old_degree[edge->to], (Link){index, edge->from});
  }
  task_free(model->task, degree);
}

void rotate_effects(const Model *model, size_t taxon, double direction, double *effects) {
  for (size_t k = 0; k < count_effect_coefs(model); k += 2)
    rotate_pair(model->problem, taxon, direction, effects + k);
}

void gather_local_coefficients(const Model *model, size_t taxon, const double *vector,
                               double *local) {
  const size_t unpenalised = count_unpenalised(model->problem);
  const Node *node = &model->nodes[taxon];
  memcpy(local, vector + taxon * unpenalised, unpenalised * sizeof(double));
  memcpy(local + unpenalised, vector + get_effect_start(model, taxon),
         count_effect_coefs(model) * sizeof(double));
  local += unpenalised + count_effect_coefs(model);
  for (size_t slot = 0; slot < node->degree; slot++, local += 4) {
    const double *block = vector + get_edge_start(model, node->links[slot].edge);
    const bool is_from = taxon < node->links[slot].other;
    local[0] = block[0];
    local[1] = block[is_from ? 1 : 2];
    local[2] = block[is_from ? 2 : 1];
    local[3] = block[3];
  }
}

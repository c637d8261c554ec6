// The constraint is A >= 0, where A is -Theta with its diagonal shrunk by MARGIN, scaled on both
// sides so that rare and common taxa weigh as they do in the loss. With multiplier Y the term is
// (|F|^2 - |Y|^2) / (2 rho), where the next multiplier F is the positive part of Y - rho A.
#include "solve/definite.h"

#include "base/small.h"
#include "base/vector.h"
#include "solve/spectrum.h"

#include <string.h>

// The parameter space is open and may contain no minimum, so the fit stops this far inside it.
static const double MARGIN = 1e-2;
// The penalty parameter rho. A fixed one fails to converge on refits of sparse tables.
static const double INITIAL_RHO = 2, MIN_RHO = 0.02, MAX_RHO = 50;
// The residual or the gap stalls if its ratio to the last is over the first bound. A residual whose
// ratio is over the second comes from new edges.
static const double STALLED_RATIO = 0.7, MAX_STALLED_RATIO = 1.2;
enum { MAX_STALLED_STEPS = 3 };

struct DefiniteConstraint {
  Spectrum multiplier, next;
  Random random;
  double accuracy, rho;
  double last_residual, last_gap;
  int stalled_steps;
  double *taxon_weight;
  double *roots; // F's factor: `rows` times the roots of `values`
};

static double compute_taxon_weight(const Model *model, size_t taxon) {
  return 1 / sqrt(sqrt(model->nodes[taxon].observed.prevalence));
}

// A times `factor`, with the given margin. A taxon with no abundance has a unit diagonal entry.
static Sparse build_constraint_matrix(const Model *model, double factor, double margin) {
  const size_t p = model->problem->p;
  Sparse matrix = {.order = p,
                   .diagonal = TASK_NEW(model->task, double, 2 * p),
                   .entries = TASK_NEW(model->task, Entry, model->n_edges)};
  double *scale = matrix.diagonal + p;
  for (size_t taxon = 0; taxon < p; taxon++) {
    const double theta = model->nodes[taxon].theta_scale > 0
                             ? model->coef[taxon * count_unpenalised(model->problem)]
                             : -1;
    matrix.diagonal[taxon] = -factor * (1 - margin) * theta;
    scale[taxon] = compute_taxon_weight(model, taxon);
  }
  for (size_t index = 0; index < model->n_edges; index++) {
    const Edge *edge = &model->edges[index];
    const double theta =
        model->coef[get_edge_start(model, index)] * model->unit[get_edge_start(model, index)];
    if (theta != 0)
      matrix.entries[matrix.n_entries++] =
          (Entry){edge->from, edge->to, -factor * theta * scale[edge->from] * scale[edge->to]};
  }
  return matrix;
}

static void free_matrix(const Model *model, Sparse matrix) {
  task_free(model->task, matrix.entries);
  task_free(model->task, matrix.diagonal);
}

static const double *get_spectrum_row(const Spectrum *spectrum, size_t taxon) {
  return spectrum->rows + taxon * spectrum->width;
}

static double compute_next_entry(const Model *model, size_t a, size_t b) {
  const DefiniteConstraint *definite = model->definite;
  const size_t width = pad_simd_length(definite->next.rank);
  return VECTOR->dot(width, definite->roots + a * width, definite->roots + b * width);
}

// The projection on F's column space.
static double compute_projection_entry(const Spectrum *next, size_t a, size_t b) {
  return compute_dot(next->rank, get_spectrum_row(next, a), get_spectrum_row(next, b));
}

static void compute_next_multiplier(const Model *model, const double *hint) {
  DefiniteConstraint *definite = model->definite;
  const Spectrum *next = &definite->next;
  const Sparse matrix = build_constraint_matrix(model, -model->definite->rho, MARGIN);
  update_spectrum(model->task, &matrix, &definite->multiplier, hint, definite->accuracy,
                  &definite->random, &definite->next);
  free_matrix(model, matrix);
  const size_t p = model->problem->p, width = pad_simd_length(next->rank);
  task_free(model->task, definite->roots);
  definite->roots = TASK_NEW(model->task, double, (p + 1) * width);
  double *root = definite->roots + p * width;
  for (size_t k = 0; k < next->rank; k++)
    root[k] = sqrt(next->values[k]);
  for (size_t taxon = 0; taxon < p; taxon++)
    for (size_t k = 0; k < next->rank; k++)
      definite->roots[taxon * width + k] = root[k] * get_spectrum_row(next, taxon)[k];
}

double compute_constraint_gradient(const Model *model, size_t from, size_t to) {
  return 2 * model->definite->taxon_weight[from] * model->definite->taxon_weight[to] *
         compute_next_entry(model, from, to);
}

double compute_constraint_term(const Model *model) {
  const Spectrum *next = &model->definite->next;
  return compute_dot(next->rank, next->values, next->values) / (2 * model->definite->rho);
}

static void add_term(Model *model, double sign) {
  model->loss += sign * compute_constraint_term(model);
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    if (model->nodes[taxon].theta_scale > 0)
      model->gradient[taxon * count_unpenalised(model->problem)] +=
          sign * (1 - MARGIN) * compute_next_entry(model, taxon, taxon);
  for (size_t edge = 0; edge < model->n_edges; edge++)
    model->gradient[get_edge_start(model, edge)] +=
        sign * model->unit[get_edge_start(model, edge)] *
        compute_constraint_gradient(model, model->edges[edge].from, model->edges[edge].to);
}

void evaluate_constraint(Model *model, const double *hint) {
  compute_next_multiplier(model, hint);
  add_term(model, 1);
}

// How far the coefficients and the multiplier are from feasible and complementary, in root mean
// square over the directions that bind.
static double compute_constraint_gap(const Model *model) {
  const Spectrum *next = &model->definite->next, *multiplier = &model->definite->multiplier;
  // |F - Y|^2 = |F|^2 + |Y|^2 - 2 tr(F Y).
  const double square = compute_dot(next->rank, next->values, next->values) +
                        compute_dot(multiplier->rank, multiplier->values, multiplier->values) -
                        2 * compute_product_trace(model->task, model->problem->p, next, multiplier);
  return sqrt(max_double(square, 0) / max_double((double)next->rank, 1)) / model->definite->rho;
}

static void update_multiplier(Model *model, double growth, const double *hint) {
  const Spectrum *next = &model->definite->next;
  Spectrum *multiplier = &model->definite->multiplier;
  const size_t n_entries = model->problem->p * next->width;
  add_term(model, -1);
  model->definite->rho = fmin(fmax(growth * model->definite->rho, MIN_RHO), MAX_RHO);
  model->definite->stalled_steps = 0;
  task_free(model->task, multiplier->rows);
  double *copy = TASK_NEW(model->task, double, n_entries + next->width);
  memcpy(copy, next->rows, n_entries * sizeof(double));
  memcpy(copy + n_entries, next->values, next->width * sizeof(double));
  *multiplier = (Spectrum){next->width, next->rank, copy, copy + n_entries};
  evaluate_constraint(model, hint);
}

// A large rho reduces the constraint gap quickly, but slows the Newton steps, whose Hessians
// overstate it. So rho doubles when the gap stalls, and halves when the residual does.
bool update_constraint_if_due(Model *model, double residual, double tolerance) {
  DefiniteConstraint *definite = model->definite;
  const double gap = compute_constraint_gap(model);
  const bool is_stalled = residual > STALLED_RATIO * definite->last_residual &&
                          residual < MAX_STALLED_RATIO * definite->last_residual;
  definite->last_residual = residual;
  definite->stalled_steps = is_stalled ? definite->stalled_steps + 1 : 0;
  if (gap > fmax(residual, tolerance)) {
    update_multiplier(
        model, gap > STALLED_RATIO * definite->last_gap && gap < definite->last_gap ? 2 : 1, NULL);
    definite->last_gap = gap;
    return true;
  }
  if (residual > tolerance && definite->stalled_steps >= MAX_STALLED_STEPS) {
    update_multiplier(model, 0.5, NULL);
    return true;
  }
  return false;
}

static void attach_constraint(Model *model, double tolerance, const double *hint) {
  model->definite = TASK_NEW(model->task, DefiniteConstraint, 1);
  *model->definite =
      (DefiniteConstraint){.random = new_random_stream(1),
                           .accuracy = tolerance / 2,
                           .rho = INITIAL_RHO,
                           .last_gap = INFINITY,
                           .taxon_weight = TASK_NEW(model->task, double, model->problem->p)};
  for (size_t taxon = 0; taxon < model->problem->p; taxon++)
    model->definite->taxon_weight[taxon] = compute_taxon_weight(model, taxon);
  evaluate_constraint(model, hint);
}

bool check_definiteness(Model *model, double tolerance) {
  if (model->definite != NULL && compute_constraint_gap(model) > tolerance)
    return false;
  const Sparse matrix = build_constraint_matrix(model, 1, 0);
  double *direction = TASK_NEW(model->task, double, model->problem->p);
  Random random = new_random_stream(0);
  const bool is_feasible = is_positive_definite(model->task, &matrix, &random, direction);
  if (!is_feasible && model->definite == NULL)
    attach_constraint(model, tolerance, direction);
  else if (!is_feasible)
    update_multiplier(model, 1, direction);
  task_free(model->task, direction);
  free_matrix(model, matrix);
  return is_feasible;
}

// The term's Hessian is close to rho |D P|^2 for a change D of A and the projection P, and
// that is a sum over the rows of D.
void add_constraint_curvature(const Model *model, size_t taxon, size_t stride, float *eta_eta,
                              float *eta_theta, double *theta_theta) {
  const DefiniteConstraint *definite = model->definite;
  const Node *node = &model->nodes[taxon];
  const size_t dense = count_dense_features(model->problem);
  const double weight = definite->taxon_weight[taxon];
  *theta_theta += definite->rho * compute_projection_entry(&definite->next, taxon, taxon);
  for (size_t a = 0; a < node->degree; a++) {
    const size_t first = node->links[a].other;
    const double factor = model->definite->rho * weight * definite->taxon_weight[first];
    eta_theta[dense + 2 * a] +=
        (float)(factor * compute_projection_entry(&definite->next, taxon, first));
    for (size_t b = 0; b <= a; b++) {
      const size_t second = node->links[b].other;
      float *lower = eta_eta + (dense + 2 * a) * stride + dense + 2 * b;
      *lower += (float)(factor * weight * definite->taxon_weight[second] *
                        compute_projection_entry(&definite->next, first, second));
      eta_eta[(dense + 2 * b) * stride + dense + 2 * a] = *lower;
    }
  }
}

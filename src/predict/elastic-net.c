#include "predict/elastic-net.h"

#include "base/small.h"
#include "base/vector.h"

#include <math.h>
#include <string.h>

// The ridge makes descent converge at a linear rate, in tens of sweeps on real tables.
enum { MAX_SWEEPS = 2000 };

// The residuals are those of the columns' responses for the raw Z, and are stored beside their
// coefficients on the fixed columns.
typedef struct {
  Task *task;
  const ElasticProblem *problem;
  ElasticColumns columns;
  size_t width, fixed_width;
  bool *is_active;
  double *residuals;      // laid out like the responses
  double *fixed_coefs;    // a row of `fixed_width` for each response
  double *coef;           // two rows for each taxon
  double *pairs, *target; // workspace of two rows each
  double total;           // the trace of cov(Y)
} ElasticNet;

static ElasticNet initialise_net(Task *task, const ElasticProblem *problem) {
  const size_t n = problem->table.n, p = problem->table.p, r = problem->n_responses;
  const size_t width = get_row_width(r), fixed_width = get_row_width(problem->n_fixed);
  const ElasticColumns columns = build_elastic_columns(task, problem);
  const size_t length = pad_simd_length(columns.n_rows) * width;
  const ElasticNet net = {task,
                          problem,
                          columns,
                          width,
                          fixed_width,
                          .is_active = TASK_NEW(task, bool, p),
                          .residuals = TASK_NEW(task, double, length),
                          .fixed_coefs = TASK_NEW(task, double, (r * fixed_width)),
                          .coef = TASK_NEW(task, double, 2 * width * p),
                          .pairs = TASK_NEW(task, double, 2 * width),
                          .target = TASK_NEW(task, double, 2 * width),
                          .total = VECTOR->dot(n * r, problem->responses, problem->responses) /
                                   (double)n};
  memcpy(net.residuals, columns.responses, length * sizeof(double));
  return net;
}

// Sets `target` to curvature times B less the gradient of the squares, and returns its squared
// norm.
ALWAYS_INLINE double compute_target(const ElasticNet *net, size_t taxon, size_t r, size_t fixed) {
  const TaxonColumns *columns = &net->columns.taxa[taxon];
  const size_t width = get_row_width(r), n = net->problem->table.n;
  const double *means = net->columns.fixed_means + 2 * fixed * taxon,
               *coef = net->coef + 2 * width * taxon;
  const double inverse_n = 1 / (double)n;
  if (net->columns.is_gram)
    memcpy(net->pairs, net->residuals + 2 * width * taxon, 2 * width * sizeof(double));
  else if (columns->dense[0] != NULL)
    VECTOR->dot_columns(pad_simd_length(n), 2, (const float *const *)columns->dense, net->residuals,
                        net->pairs);
  else
    ENTRIES->multiply_rows(get_sparse_columns(columns), width, net->residuals, net->pairs);
  double square = 0;
  for (size_t k = 0; k < r; k++)
    FOR_SMALL (a, 2) {
      const double target = inverse_n * net->pairs[a * width + k] +
                            (columns->curvature * coef[a * width + k] -
                             compute_dot(fixed, means + a * fixed, net->fixed_coefs + k * fixed));
      net->target[a * width + k] = target;
      square += target * target;
    }
  return square;
}

// Minimises a majoriser of the objective over one taxon. Returns the squared step, in units of the
// gradient.
ALWAYS_INLINE double update_taxon(ElasticNet *net, size_t taxon, double lambda, double ridge,
                                  size_t r, size_t fixed) {
  const TaxonColumns *columns = &net->columns.taxa[taxon];
  const double target_square = compute_target(net, taxon, r, fixed);
  const bool was_active = net->is_active[taxon];
  net->is_active[taxon] = target_square > lambda * lambda;
  if (!net->is_active[taxon] && !was_active)
    return 0;
  const size_t width = get_row_width(r);
  const double norm = sqrt(target_square), curvature = columns->curvature + ridge;
  const double shrink = net->is_active[taxon] ? (norm - lambda) / (norm * curvature) : 0;
  const double *means = net->columns.fixed_means + 2 * fixed * taxon;
  double *coef = net->coef + 2 * width * taxon, square = 0;
  for (size_t k = 0; k < r; k++) {
    double decrease[2];
    FOR_SMALL (a, 2) {
      const double next = shrink * net->target[a * width + k];
      net->pairs[a * width + k] = decrease[a] = coef[a * width + k] - next;
      coef[a * width + k] = next;
      square += decrease[a] * decrease[a];
    }
    double *coefs = net->fixed_coefs + k * fixed;
    if (fixed == 1) {
      coefs[0] += compute_dot(2, decrease, means);
      continue;
    }
    for (size_t c = 0; c < fixed; c += 2)
      *(Pair *)(coefs + c) += decrease[0] * *(const Pair *)(means + c) +
                              decrease[1] * *(const Pair *)(means + fixed + c);
  }
  if (columns->dense[0] != NULL)
    VECTOR->add_columns(pad_simd_length(net->problem->table.n), 2,
                        (const float *const *)columns->dense, net->pairs, net->residuals);
  else if (net->columns.is_gram && r == 1)
    VECTOR->add_double_columns(columns->length, 2, (const double *const *)columns->sparse,
                               net->pairs, net->residuals);
  else
    ENTRIES->add_to_rows(get_sparse_columns(columns), width, net->pairs, net->residuals);
  return curvature * curvature * square;
}

// Returns the largest step.
static double sweep_taxa(ElasticNet *net, double lambda, double ridge, bool sweeps_all) {
  const size_t r = net->problem->n_responses, fixed = net->fixed_width;
  double max_step = 0;
  task_checkpoint(net->task);
  for (size_t taxon = 0; taxon < net->problem->table.p; taxon++) {
    if (!sweeps_all && !net->is_active[taxon])
      continue;
    const double step = fixed > 1 ? update_taxon(net, taxon, lambda, ridge, r, fixed)
                        : r != 1  ? update_taxon(net, taxon, lambda, ridge, r, 1)
                                  : update_taxon(net, taxon, lambda, ridge, 1, 1);
    max_step = max_double(step, max_step);
  }
  return sqrt(max_step);
}

// The responses are orthogonal to the fixed columns, so the residuals' coefficients are those of -Z
// B.
static void summarise_fit(const ElasticNet *net, ElasticPoint *point) {
  const size_t n = net->problem->table.n, r = net->problem->n_responses;
  for (size_t index = 0; index < net->columns.n_rows * net->width; index++) {
    const double response = net->columns.responses[index];
    const double fitted = response - net->residuals[index];
    const double factor = net->columns.is_gram ? net->coef[index] : fitted;
    point->variance += factor * fitted;
    point->explained += factor * response;
  }
  point->variance /= (double)n;
  point->explained /= (double)n;
  point->variance -= VECTOR->dot(r * net->fixed_width, net->fixed_coefs, net->fixed_coefs);
  point->objective = (net->total + point->variance) / 2 - point->explained;
}

static void save_point(const ElasticNet *net, double lambda, double ridge, ElasticPoint *point) {
  const size_t p = net->problem->table.p, width = net->width, r = net->problem->n_responses;
  for (size_t taxon = 0; taxon < p; taxon++)
    point->n_taxa += net->is_active[taxon];
  point->taxa = TASK_RESULT(net->task, int, point->n_taxa);
  point->coefs = TASK_RESULT(net->task, double, 2 * r * point->n_taxa);
  summarise_fit(net, point);
  for (size_t taxon = 0, saved = 0; taxon < p; taxon++) {
    if (!net->is_active[taxon])
      continue;
    const double *coef = net->coef + 2 * width * taxon, *map = net->problem->maps + 4 * taxon;
    const double square = compute_dot(2 * width, coef, coef);
    point->objective += lambda * sqrt(square) + ridge * square / 2;
    for (size_t k = 0; k < r; k++)
      for (size_t b = 0; b < 2; b++)
        point->coefs[2 * (saved * r + k) + b] =
            map[2 * b] * coef[k] + map[2 * b + 1] * coef[width + k];
    point->taxa[saved++] = (int)taxon;
  }
}

// The warm start: the multiple of the last point's B that minimises the next objective.
static void rescale_coefficients(ElasticNet *net, const ElasticPoint *last, double lambda,
                                 double ridge) {
  const size_t p = net->problem->table.p, r = net->problem->n_responses;
  double linear = last->explained, quadratic = last->variance;
  for (size_t index = 0; index < last->n_taxa; index++) {
    const double *coef = net->coef + 2 * net->width * (size_t)last->taxa[index];
    const double square = compute_dot(2 * net->width, coef, coef);
    linear -= lambda * sqrt(square);
    quadratic += ridge * square;
  }
  if (!(linear > 0 && quadratic > 0))
    return;
  const double growth = linear / quadratic - 1;
  VECTOR->add_scaled(2 * net->width * p, growth, net->coef, net->coef);
  VECTOR->add_scaled(r * net->fixed_width, growth, net->fixed_coefs, net->fixed_coefs);
  for (size_t index = 0; index < net->columns.n_rows * net->width; index++)
    net->residuals[index] -= growth * (net->columns.responses[index] - net->residuals[index]);
}

void solve_elastic_path(Task *task, const ElasticProblem *problem, ElasticPath *path) {
  ElasticNet net = initialise_net(task, problem);
  for (size_t k = 0; k < path->length; k++) {
    ElasticPoint *point = &path->points[k];
    if (k > 0)
      rescale_coefficients(&net, point - 1, path->lambda[k], path->ridge[k]);
    // Sweeps of the active taxa alone save time only while those are few.
    const bool is_sparse =
        path->lambda[k] > 0 && (k == 0 || 8 * point[-1].n_taxa < problem->table.p);
    bool sweeps_all = true;
    for (size_t sweeps = 0; sweeps < MAX_SWEEPS; sweeps++) {
      point->residual = sweep_taxa(&net, path->lambda[k], path->ridge[k], sweeps_all);
      const bool is_converged = point->residual <= path->tolerance;
      if (is_converged && sweeps_all)
        break;
      sweeps_all = is_converged || !is_sparse;
    }
    save_point(&net, path->lambda[k], path->ridge[k], point);
    task_advance(task, 1);
    if (point->n_taxa > path->max_taxa)
      path->length = k + 1;
  }
}

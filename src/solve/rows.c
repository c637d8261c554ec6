// A row's norm is the minimum over t > 0 of (norm^2 / t + t) / 2. Given every row's t, the penalty
// is a ridge, and a block with magnitude a and metric m has norm a / (m + sum of lambda / t over
// its rows). What is left is convex in the p values of t, and is minimised by coordinate descent.
#include "solve/rows.h"

#include <math.h>

enum { MAX_SWEEPS = 2000, MAX_ROOT_ITERATIONS = 50, HALF_RELAXATION_SWEEPS = 20 };
// The relative change of t within which a linear approximation is accurate enough.
static const double LINEAR_RANGE = 0.2;
// A row's KKT conditions hold to this fraction of the tolerance, or of lambda if that is tighter.
static const double TOLERANCE_FRACTION = 0.05, MAX_RELATIVE_ERROR = 1e-3;
// Rows that are zero only jointly divide their edges by the ratios of their t, so t has a positive
// lower bound. It is this fraction of the norm under which a row is set to zero.
static const double FLOOR_FRACTION = 1e-3;
// The relative gap between the upper and lower bounds at which the dual norm is accepted.
static const double DUAL_NORM_GAP = 1e-3;

void sum_row_squares(const Model *model, const double *coef, double *squares) {
  const size_t p = model->problem->p;
  for (size_t taxon = 0; taxon < p; taxon++)
    squares[taxon] = sum_block_squares(model, coef, taxon);
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    const double square = sum_block_squares(model, coef, p + edge);
    squares[model->edges[edge].from] += square;
    squares[model->edges[edge].to] += square;
  }
}

// A block of a row. `other` is its second row, or p for a B.
typedef struct {
  double magnitude, metric;
  size_t other;
} RowEntry;

// Lists the non-zero blocks of row j from start[j] to start[j + 1].
static RowEntry *list_entries(const Model *model, const double *metric, const double *magnitude,
                              size_t *start) {
  const size_t p = model->problem->p;
  for (size_t edge = 0; edge < model->n_edges; edge++) {
    start[model->edges[edge].from] += magnitude[p + edge] > 0;
    start[model->edges[edge].to] += magnitude[p + edge] > 0;
  }
  for (size_t row = 0; row < p; row++)
    start[row] += (magnitude[row] > 0) + (row > 0 ? start[row - 1] : 0);
  start[p] = start[p - 1];
  RowEntry *entries = TASK_NEW(model->task, RowEntry, start[p]);
  for (size_t block = 0; block < count_blocks(model); block++) {
    if (!(magnitude[block] > 0))
      continue;
    const size_t from = block < p ? block : model->edges[block - p].from;
    const size_t to = block < p ? p : model->edges[block - p].to;
    entries[--start[from]] = (RowEntry){magnitude[block], metric[block], to};
    if (to < p)
      entries[--start[to]] = (RowEntry){magnitude[block], metric[block], from};
  }
  return entries;
}

// Solves norm(t) = t for one row, by Newton's method on t / norm(t). `ridge` contains lambda / t
// for each row, and a last 0. Returns the row's KKT violation before the update, relative to
// lambda.
static double update_row(const RowEntry *entries, size_t count, const double *ridge, double lambda,
                         double min_t, double *t) {
  double violation = 0;
  for (size_t iteration = 0; iteration < MAX_ROOT_ITERATIONS; iteration++) {
    double square = 0, derivative = 0;
    for (size_t k = 0; k < count; k++) {
      const double curvature = entries[k].metric + ridge[entries[k].other];
      const double inverse = 1 / (*t * curvature + lambda), ratio = entries[k].magnitude * inverse;
      square += ratio * ratio;
      derivative += ratio * ratio * inverse * curvature;
    }
    const double excess = sqrt(square) - 1, previous = *t;
    if (iteration == 0)
      violation = previous > min_t ? fabs(excess) : excess;
    *t = max_double(previous + excess * square / derivative, min_t);
    // The error after a Newton step is of the order of its square.
    if (fabs(*t - previous) <= LINEAR_RANGE * *t)
      break;
  }
  return violation;
}

void apply_row_prox(const Model *model, double lambda, const double *metric, double tolerance,
                    double *magnitude) {
  const size_t p = model->problem->p;
  const double accuracy = fmin(TOLERANCE_FRACTION * tolerance, MAX_RELATIVE_ERROR * lambda);
  size_t *start = TASK_NEW(model->task, size_t, p + 1);
  RowEntry *entries = list_entries(model, metric, magnitude, start);
  double *t = TASK_NEW(model->task, double, 3 * p + 1), *min_t = t + p, *ridge = min_t + p;
  sum_row_squares(model, model->coef, t);
  for (size_t row = 0; row < p; row++) {
    double max_metric = metric[row];
    for (size_t k = start[row]; k < start[row + 1]; k++)
      max_metric = max_double(entries[k].metric, max_metric);
    min_t[row] = FLOOR_FRACTION * accuracy / max_metric;
    t[row] = max_double(sqrt(t[row]), min_t[row]);
    ridge[row] = lambda / t[row];
  }
  double violation = INFINITY;
  for (size_t sweep = 0; sweep < MAX_SWEEPS && lambda * violation > accuracy; sweep++) {
    task_checkpoint(model->task);
    violation = 0;
    // Rows that leave zero together converge slowly, so over-relaxation grows with the sweeps.
    const double relaxation = (double)sweep / (double)(sweep + HALF_RELAXATION_SWEEPS);
    for (size_t row = 0; row < p; row++) {
      const double previous = t[row];
      violation = max_double(update_row(entries + start[row], start[row + 1] - start[row], ridge,
                                        lambda, min_t[row], &t[row]),
                             violation);
      if (fabs(t[row] - previous) <= LINEAR_RANGE * t[row])
        t[row] = max_double(t[row] + relaxation * (t[row] - previous), min_t[row]);
      ridge[row] = lambda / t[row];
    }
  }
  for (size_t row = 0; row < p; row++)
    if (FLOOR_FRACTION * t[row] <= min_t[row])
      ridge[row] = INFINITY;
  for (size_t block = 0; block < count_blocks(model); block++) {
    const Edge *edge = block < p ? NULL : &model->edges[block - p];
    const double total = block < p ? ridge[block] : ridge[edge->from] + ridge[edge->to];
    magnitude[block] *= metric[block] / (metric[block] + total);
  }
  task_free_from(model->task, start);
}

// Near zero the metric drops out, and t -> norm(t) is monotone and homogeneous. Its eigenvalue is
// the dual norm, which power iteration bounds from above (Collatz and Wielandt) and from below.
double compute_row_dual_norm(const Model *model, const double *magnitude) {
  const size_t p = model->problem->p;
  size_t *start = TASK_NEW(model->task, size_t, p + 1);
  RowEntry *entries = list_entries(model, magnitude, magnitude, start);
  double *inverse_t = TASK_NEW(model->task, double, 2 * p + 1), *ratio = inverse_t + p + 1;
  for (size_t row = 0; row < p; row++)
    inverse_t[row] = 1;
  double upper = INFINITY, lower = 0;
  for (size_t sweep = 0; sweep < MAX_SWEEPS && upper > (1 + DUAL_NORM_GAP) * lower; sweep++) {
    task_checkpoint(model->task);
    double inner_product = 0, penalty = 0;
    upper = 0;
    for (size_t row = 0; row < p; row++) {
      double square = 0;
      for (size_t k = start[row]; k < start[row + 1]; k++)
        square += pow(entries[k].magnitude / (1 + inverse_t[entries[k].other] / inverse_t[row]), 2);
      ratio[row] = sqrt(square);
      upper = max_double(ratio[row], upper);
      inner_product += square / inverse_t[row];
      penalty += ratio[row] / inverse_t[row];
    }
    lower = inner_product / penalty;
    for (size_t row = 0; row < p; row++)
      inverse_t[row] = fmin(inverse_t[row] * upper / ratio[row], 1e100);
  }
  task_free_from(model->task, start);
  return upper;
}

#include "taxa/ridge.h"

#include "base/blas.h"
#include "base/cholesky.h"
#include "base/vector.h"
#include "features/panel.h"

#include <math.h>

enum { PRIOR_UPDATES = 3 };
// The columns of one task. They are fixed, so the result does not depend on the number of threads.
enum { BLOCK_WIDTH = 64, FACTOR_PANEL = 256 };
// At their smallest prior variances, all taxa together explain this fraction of the noise variance.
static const double min_total_prior = 0.05;
// The cap keeps the factor accurate when one taxon separates the classes.
static const double max_prior = 100;

typedef struct {
  const RidgeProblem *problem;
  RidgeResult result;
  size_t n, n_statistics;
  bool is_tall;  // whether there are more samples than statistics
  size_t order;  // the smaller of the two
  bool is_final; // whether the priors have had their last update
  double min_prior;
  double *statistics;
  double *gram;             // S'S if tall, or else S S'; its lower triangle
  double *factor;           // the Cholesky factor L of S'S + D^-1 if tall, or else of P^-1
  double *diagonal, *cross; // of S'PS: for each statistic, and within each taxon
  size_t n_raised;          // if wide, the statistics whose prior is over the smallest
  size_t panel;             // the first column of the panel that is being factored
} Ridge;

static size_t count_blocks(size_t n_columns) {
  return (n_columns + BLOCK_WIDTH - 1) / BLOCK_WIDTH;
}

static void fill_statistics(Task *task, size_t index, void *data) {
  const Ridge *ridge = data;
  const RidgeProblem *problem = ridge->problem;
  const SparseMatrix *table = problem->abundance;
  const size_t n = ridge->n, end = min_size((index + 1) * BLOCK_WIDTH, ridge->n_statistics);
  PanelRow *panel = TASK_NEW(task, PanelRow, n);
  const PanelBasis basis = new_panel_basis(task, n, problem->n_basis, problem->basis);
  for (size_t first = index * BLOCK_WIDTH; first < end; first += PANEL_WIDTH) {
    const size_t count = min_size(end - first, PANEL_WIDTH);
    memset(panel, 0, n * sizeof *panel);
    for (size_t a = 0, j = first / 2; a < count; a += 2, j++)
      for (int entry = table->start[j]; entry < table->start[j + 1]; entry++) {
        panel[table->row[entry]][a] = table->value[entry] * problem->scale[2 * j];
        panel[table->row[entry]][a + 1] = problem->scale[2 * j + 1];
      }
    FEATURE_PANEL->residualise(panel, &basis);
    copy_panel_columns(n, panel, count, ridge->statistics + first * n);
  }
}

// Adds the cross-products of `x`, which has `count` columns if wide, to one block of columns of the
// lower triangle `sums`.
static void add_gram_block(const Ridge *ridge, size_t index, const double *x, size_t count,
                           double *sums) {
  const size_t order = ridge->order, first = index * BLOCK_WIDTH, n = ridge->n;
  const double *start = x + first * (ridge->is_tall ? n : 1);
  gemm_block(ridge->is_tall ? "TN" : "NT", order - first, min_size(order - first, BLOCK_WIDTH),
             ridge->is_tall ? n : count, 1, start, n, start, n, 1, sums + first * (order + 1),
             order);
}

static void form_gram(Task *task, size_t index, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t first = index * BLOCK_WIDTH, count = min_size(ridge->order - first, BLOCK_WIDTH);
  memset(ridge->gram + first * ridge->order, 0, count * ridge->order * sizeof(double));
  memset(ridge->factor + first * ridge->order, 0, count * ridge->order * sizeof(double));
  add_gram_block(ridge, index, ridge->statistics, ridge->n_statistics, ridge->gram);
}

// Most taxa stay at the smallest prior variance, which `gram` accounts for. The others' statistics
// go to `taxon_residuals`, times the root of their excess variance.
static void collect_raised_statistics(Ridge *ridge) {
  const size_t n = ridge->n;
  ridge->n_raised = 0;
  for (size_t a = 0; !ridge->is_tall && a < ridge->n_statistics; a++) {
    const double excess = sqrt(ridge->result.prior[a / 2] - ridge->min_prior);
    double *column = ridge->result.taxon_residuals + ridge->n_raised * n;
    for (size_t i = 0; excess > 0 && i < n; i++)
      column[i] = excess * ridge->statistics[a * n + i];
    ridge->n_raised += excess > 0;
  }
}

static void form_system(Task *task, size_t index, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t order = ridge->order;
  const double scale = ridge->is_tall ? 1 : ridge->min_prior;
  for (size_t a = index * BLOCK_WIDTH; a < min_size((index + 1) * BLOCK_WIDTH, order); a++) {
    for (size_t b = a; b < order; b++)
      ridge->factor[a * order + b] = scale * ridge->gram[a * order + b];
    ridge->factor[a * order + a] += ridge->is_tall ? 1 / ridge->result.prior[a / 2] : 1;
  }
  if (ridge->n_raised > 0)
    add_gram_block(ridge, index, ridge->result.taxon_residuals, ridge->n_raised, ridge->factor);
}

// Solves one block of the rows under the current panel's diagonal.
static void solve_panel_rows(Task *task, size_t index, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t first = ridge->panel + FACTOR_PANEL + index * BLOCK_WIDTH;
  const int sizes[] = {(int)min_size(ridge->order - first, BLOCK_WIDTH), FACTOR_PANEL,
                       (int)ridge->order};
  double *columns = ridge->factor + ridge->panel * ridge->order;
  const double one = 1;
  F77_CALL(dtrsm)
  ("R", "L", "T", "N", sizes, sizes + 1, &one, columns + ridge->panel, sizes + 2, columns + first,
   sizes + 2 FCONE FCONE FCONE FCONE);
}

// Subtracts the panel's products from one block of the later columns.
static void update_later_columns(Task *task, size_t index, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t order = ridge->order, first = ridge->panel + FACTOR_PANEL + index * BLOCK_WIDTH;
  const double *rows = ridge->factor + ridge->panel * order + first;
  gemm_block("NT", order - first, min_size(order - first, BLOCK_WIDTH), FACTOR_PANEL, -1, rows,
             order, rows, order, 1, ridge->factor + first * (order + 1), order);
}

// Cholesky's factorisation by panels, whose updates run on the threads.
static void factor_system(Ridge *ridge, RunFunction run, void *context) {
  const size_t order = ridge->order;
  for (size_t first = 0; first < order; first += FACTOR_PANEL) {
    const size_t width = min_size(order - first, FACTOR_PANEL);
    factor_cholesky_block(width, ridge->factor + first * (order + 1), order);
    ridge->panel = first;
    run(context, count_blocks(order - first - width), solve_panel_rows, ridge);
    run(context, count_blocks(order - first - width), update_later_columns, ridge);
  }
}

// Fills one outcome's `coefficients` and `outcome_residuals`.
static void regress_outcome(Task *task, size_t outcome, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t n = ridge->n, m = ridge->n_statistics;
  double *residuals = ridge->result.outcome_residuals + outcome * n;
  double *coefficients = ridge->result.coefficients + outcome * m;
  memcpy(residuals, ridge->problem->outcomes + outcome * n, n * sizeof *residuals);
  if (!ridge->is_tall)
    solve_cholesky(n, ridge->factor, residuals);
  for (size_t a = 0; a < m; a++)
    coefficients[a] = VECTOR->dot(n, ridge->statistics + a * n, residuals) *
                      (ridge->is_tall ? 1 : ridge->result.prior[a / 2]);
  if (ridge->is_tall)
    solve_cholesky(m, ridge->factor, coefficients);
  for (size_t a = 0; ridge->is_tall && a < m; a++)
    VECTOR->add_scaled(n, -coefficients[a], ridge->statistics + a * n, residuals);
}

// Fills `diagonal` and `cross` for one block, and in the final pass `taxon_residuals` with P S. If
// wide, S'PS = X'X for X = L^-1 S. If tall, S'PS = D^-1 - X'X for X = L^-1 D^-1.
static void solve_statistics(Task *task, size_t index, void *data) {
  const Ridge *ridge = data;
  const size_t n = ridge->n, order = ridge->order, first = index * BLOCK_WIDTH;
  const size_t count = min_size(ridge->n_statistics - first, BLOCK_WIDTH);
  const double *prior = ridge->result.prior + first / 2, sign = ridge->is_tall ? -1 : 1;
  double *residuals = ridge->result.taxon_residuals + first * n;
  double *x = ridge->is_tall
                  ? TASK_NEW(task, double, order *count)
                  : memcpy(residuals, ridge->statistics + first * n, n * count * sizeof *x);
  for (size_t a = 0; ridge->is_tall && a < count; a++)
    x[a * order + first + a] = 1 / prior[a / 2];
  // The rows of D^-1 above the block are zero, and stay so.
  const size_t top = ridge->is_tall ? first : 0, length = order - top;
  trsm("N", length, count, ridge->factor + top * (order + 1), order, x + top);
  for (size_t a = 0; a < count; a++) {
    const double *column = x + a * order + top;
    ridge->diagonal[first + a] =
        sign * VECTOR->dot(length, column, column) + (ridge->is_tall ? 1 / prior[a / 2] : 0);
    if (a % 2 == 0)
      ridge->cross[(first + a) / 2] = sign * VECTOR->dot(length, column, column + order);
  }
  if (ridge->is_final)
    trsm("T", order, count, ridge->factor, order, x);
  if (ridge->is_final && ridge->is_tall)
    gemm("NN", n, count, order, 1, ridge->statistics, n, x, order, 0, residuals);
}

// MacKay's (1992) update multiplies each prior variance by the taxon's squared score over its
// expectation. Taxa that explain the outcome are then shrunk less, so little of their signal is
// left to their neighbours.
static void update_priors(Task *task, size_t index, void *data) {
  (void)index;
  Ridge *ridge = data;
  const RidgeProblem *problem = ridge->problem;
  const size_t n = ridge->n, m = ridge->n_statistics;
  double *prior = ridge->result.prior, *squares = TASK_NEW(task, double, m / 2);
  for (size_t k = 0; k < problem->n_outcomes; k++) {
    const double noise =
        VECTOR->dot(n, ridge->result.outcome_residuals + k * n, problem->outcomes + k * n) /
        (double)(n - problem->n_basis);
    for (size_t a = 0; noise > 0 && a < m; a++) {
      const double score = ridge->result.coefficients[k * m + a] / prior[a / 2];
      squares[a / 2] += score * score / noise;
    }
  }
  for (size_t j = 0; 2 * j < m; j++) {
    const double expected = fmax(ridge->diagonal[2 * j] + ridge->diagonal[2 * j + 1], 1e-12);
    const double ratio = squares[j] / (double)problem->n_outcomes / expected;
    prior[j] = fmin(fmax(prior[j] * ratio, ridge->min_prior), max_prior);
  }
  collect_raised_statistics(ridge);
}

// For R = P S and the basis B, P^2 less its projection on B is I - B B' - R D (S + R)'.
static void compute_unit_covariances(Task *task, size_t index, void *data) {
  const Ridge *ridge = data;
  const RidgeProblem *problem = ridge->problem;
  const size_t n = ridge->n, m = ridge->n_statistics, width = m + problem->n_basis;
  const size_t first_unit = index * BLOCK_WIDTH;
  const size_t end_unit = min_size(first_unit + BLOCK_WIDTH, problem->n_units);
  const int *start = problem->unit_start, *rows = problem->unit_rows + start[first_unit];
  const size_t count = (size_t)(start[end_unit] - start[first_unit]);
  // The rows of (R, B) and of ((S + R) D, B), each one contiguous.
  double *left = TASK_NEW(task, double, 2 * count * width), *right = left + count * width;
  for (size_t a = 0; a < width; a++)
    for (size_t i = 0; i < count; i++) {
      const size_t entry = a * n + (size_t)rows[i];
      const double value = left[i * width + a] =
          a < m ? ridge->result.taxon_residuals[entry] : problem->basis[entry - m * n];
      right[i * width + a] =
          a < m ? ridge->result.prior[a / 2] * (value + ridge->statistics[entry]) : value;
    }
  double *block = ridge->result.unit_covariances + count_block_entries(start, first_unit);
  for (size_t unit = first_unit; unit < end_unit; unit++) {
    const size_t size = (size_t)(start[unit + 1] - start[unit]);
    for (size_t column = 0; column < size; column++)
      for (size_t row = 0; row < size; row++)
        *block++ = (row == column) - VECTOR->dot(width, left + row * width, right + column * width);
    left += size * width;
    right += size * width;
  }
}

// Replaces each taxon's P S_j by P S_j (I - d_j S_j'P S_j)^-1.
static void omit_tested_statistics(Task *task, size_t index, void *data) {
  (void)task;
  const Ridge *ridge = data;
  const size_t n = ridge->n, end = min_size((index + 1) * BLOCK_WIDTH, ridge->n_statistics);
  for (size_t j = index * BLOCK_WIDTH / 2; 2 * j < end; j++) {
    const double prior = ridge->result.prior[j], cross = prior * ridge->cross[j];
    const double first = 1 - prior * ridge->diagonal[2 * j];
    const double second = 1 - prior * ridge->diagonal[2 * j + 1];
    const double scale = 1 / (first * second - cross * cross);
    double *abundance = ridge->result.taxon_residuals + 2 * j * n, *presence = abundance + n;
    for (size_t i = 0; i < n; i++) {
      const double previous = abundance[i];
      abundance[i] = scale * (second * previous + cross * presence[i]);
      presence[i] = scale * (first * presence[i] + cross * previous);
    }
  }
}

size_t get_ridge_workspace_size(const SparseMatrix *abundance) {
  const size_t n = abundance->n_rows, m = 2 * abundance->n_columns, order = min_size(n, m);
  return n * m + 2 * order * order + 2 * m;
}

void fit_conditional_ridge(const RidgeProblem *problem, RidgeResult result, double *workspace,
                           RunFunction run, void *context) {
  const size_t n = problem->abundance->n_rows, m = 2 * problem->abundance->n_columns;
  const size_t order = min_size(n, m);
  Ridge ridge = {.problem = problem,
                 .result = result,
                 .n = n,
                 .n_statistics = m,
                 .is_tall = m < n,
                 .order = order,
                 .min_prior = min_total_prior / (double)m};
  ridge.statistics = workspace;
  ridge.gram = ridge.statistics + n * m;
  ridge.factor = ridge.gram + order * order;
  ridge.diagonal = ridge.factor + order * order;
  ridge.cross = ridge.diagonal + m;
  for (size_t j = 0; 2 * j < m; j++)
    result.prior[j] = ridge.min_prior;
  run(context, count_blocks(m), fill_statistics, &ridge);
  run(context, count_blocks(order), form_gram, &ridge);
  for (int update = 0; update <= PRIOR_UPDATES; update++) {
    if (update > 0)
      run(context, 1, update_priors, &ridge);
    ridge.is_final = update == PRIOR_UPDATES;
    run(context, count_blocks(order), form_system, &ridge);
    factor_system(&ridge, run, context);
    run(context, problem->n_outcomes, regress_outcome, &ridge);
    run(context, count_blocks(m), solve_statistics, &ridge);
  }
  run(context, count_blocks(problem->n_units), compute_unit_covariances, &ridge);
  run(context, count_blocks(m), omit_tested_statistics, &ridge);
}

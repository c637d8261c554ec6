#include "knockoff/copies.h"

#include "base/blas.h"
#include "base/cholesky.h"
#include "base/newton.h"
#include "base/vector.h"
#include "features/sparse.h"
#include "knockoff/covariance.h"

#include <R_ext/Lapack.h>
#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 50, START_ITERATIONS = 15 };
// The graphical lasso's accuracy, relative to its penalty.
static const double COVARIANCE_TOLERANCE = 0.03;
// The Newton decrement for each column of each copy. The entropy is then within half of it.
static const double ENTROPY_TOLERANCE = 5e-3;

void compute_covariance_panel(const CopyBlock *block, size_t first, size_t end) {
  const size_t n = block->n, size = block->size, width = end - first;
  const double *panel = block->x + first * n;
  double *corner = block->matrix + first * (size + 1);
  syrk_block("LT", width, n, 1 / (double)n, panel, n, 0, corner, size);
  gemm_block("TN", size - end, width, n, 1 / (double)n, block->x + end * n, n, panel, n, 0,
             corner + width, size);
}

void estimate_precision(Task *task, const CopyBlock *block, double penalty) {
  const size_t size = block->size;
  double *sample = block->matrix, *covariance = TASK_NEW(task, double, (size * size));
  int *start = TASK_NEW(task, int, size + 1), *partners = TASK_NEW(task, int, size);
  for (size_t j = 0; j < size; j++) {
    for (size_t k = 0; k < j; k++)
      sample[j * size + k] = sample[k * size + j];
    for (size_t k = 0; k < size; k++)
      covariance[j * size + k] = (1 - penalty) * sample[j * size + k];
    covariance[j * (size + 1)] += penalty;
    // A taxon has one column, or two adjacent ones.
    const size_t other = j > 0 && block->taxon[j - 1] == block->taxon[j] ? j - 1 : j + 1;
    partners[start[j]] = (int)other;
    start[j + 1] = start[j] + (other < size && block->taxon[other] == block->taxon[j]);
  }
  const CovarianceProblem problem = {size,  sample,  penalty, COVARIANCE_TOLERANCE * penalty,
                                     start, partners};
  const SparseRegression *regressions =
      COVARIANCE->maximise_determinant(task, &problem, covariance);
  for (size_t j = 0; j < size; j++)
    memset(block->matrix + j * size, 0, j * sizeof(double));
  // Column j of P is (1, -coefficients) over the residual variance of column j's regression.
  for (size_t j = 0; j < size; j++) {
    const SparseRegression *regression = regressions + j;
    double variance = covariance[j * (size + 1)];
    for (size_t a = 0; a < regression->count; a++)
      variance -= regression->value[a] * covariance[j * size + (size_t)regression->index[a]];
    block->diagonal[j] = 1 / variance;
    for (size_t a = 0; a < regression->count; a++) {
      const size_t k = (size_t)regression->index[a];
      block->matrix[k < j ? j * size + k : k * size + j] -= regression->value[a] / (2 * variance);
    }
  }
  task_free_from(task, covariance);
}

// The non-zero entries of P off its diagonal, in both triangles.
static SparseMatrix list_precision_entries(Task *task, const CopyBlock *block) {
  const size_t size = block->size;
  int *start = TASK_NEW(task, int, size + 2), *upper_end = TASK_NEW(task, int, size);
  int *upper_rows = TASK_NEW(task, int, size *(size + 1) / 2), count = 0;
  for (size_t j = 0; j < size; j++) {
    const int first = count;
    const double *column = block->matrix + j * size;
    for (size_t l = 0; l < j; l++) {
      upper_rows[count] = (int)l;
      count += fabs(column[l]) > 0;
    }
    upper_end[j] = count;
    start[j + 2] += count - first;
    for (int k = first; k < count; k++)
      start[upper_rows[k] + 2]++;
  }
  for (size_t j = 0; j < size; j++)
    start[j + 2] += start[j + 1];
  int *rows = TASK_NEW(task, int, 2 * (size_t)count);
  double *values = TASK_NEW(task, double, 2 * (size_t)count);
  for (size_t j = 0, k = 0; j < size; j++)
    for (; k < (size_t)upper_end[j]; k++) {
      const int l = upper_rows[k], upper = start[j + 1]++, lower = start[l + 1]++;
      rows[upper] = l;
      rows[lower] = (int)j;
      values[upper] = values[lower] = block->matrix[j * size + (size_t)l];
    }
  task_free(task, upper_rows);
  return (SparseMatrix){size, size, start, rows, values};
}

typedef struct {
  const CopyBlock *block;
  double *hessian, *gradient;
  double *last_separation, last_value; // of the factor that is in the block's matrix
} EntropySolver;

// For k copies the entropy is (k + 1) sum(log d) + log det M, up to a constant and a factor, with
// M = (k + 1) / d - k P. Returns its negative.
static double factor_entropy(const CopyBlock *block, const double *separation) {
  const size_t size = block->size;
  const double k = (double)block->n_copies;
  for (size_t j = 0; j < size; j++) {
    if (!(separation[j] > 0))
      return INFINITY;
    block->matrix[j * (size + 1)] = (k + 1) / separation[j] - k * block->diagonal[j];
    for (size_t l = j + 1; l < size; l++)
      block->matrix[j * size + l] = -k * block->matrix[l * size + j];
  }
  if (!factor_cholesky(size, block->matrix))
    return INFINITY;
  double entropy = 0;
  for (size_t j = 0; j < size; j++)
    entropy += (k + 1) * log(separation[j]) + 2 * log(block->matrix[j * (size + 1)]);
  return -entropy;
}

// Newton's method starts from the point that was just found to be feasible.
static double evaluate_entropy(void *context, const double *separation) {
  EntropySolver *solver = context;
  bool is_new = false;
  for (size_t j = 0; j < solver->block->size; j++) {
    is_new |= separation[j] != solver->last_separation[j];
    solver->last_separation[j] = separation[j];
  }
  return solver->last_value =
             is_new ? factor_entropy(solver->block, separation) : solver->last_value;
}

// With A = ((k + 1) D^-1/2 M^-1 D^-1/2 - I) / k, the gradient in the relative changes of d is
// k (1 - diag(A)), and the Hessian is -k (I + k A * A), entry by entry.
static double compute_entropy_step(void *context, const double *separation, double *step) {
  const EntropySolver *solver = context;
  const size_t size = solver->block->size;
  const double k = (double)solver->block->n_copies;
  double *hessian = memcpy(solver->hessian, solver->block->matrix, size * size * sizeof(double));
  int order = (int)size, info = 0;
  F77_CALL(dpotri)("L", &order, hessian, &order, &info FCONE);
  for (size_t j = 0; j < size; j++) {
    double *column = hessian + j * size;
    const double diagonal = ((k + 1) * column[j] / separation[j] - 1) / k;
    solver->gradient[j] = step[j] = 1 - diagonal;
    column[j] = 1 + k * diagonal * diagonal;
    for (size_t l = j + 1; l < size; l++)
      column[l] *= column[l] * (k + 1) * (k + 1) / (k * separation[j] * separation[l]);
  }
  if (!factor_cholesky(size, hessian))
    return NAN;
  solve_cholesky(size, hessian, step);
  const double decrement = k * VECTOR->dot(size, solver->gradient, step);
  for (size_t j = 0; j < size; j++)
    step[j] *= separation[j];
  return decrement;
}

// The maximum has diag(M^-1) = d. Under the Bethe approximation, which is exact if P's graph is a
// forest, that is d[j] P[j, j] + sum over l of (sqrt(1 + 4 k^2 P[j, l]^2 d[j] d[l]) - 1) / 2k = 1.
static void approximate_separations(Task *task, const CopyBlock *block, double *sums) {
  const SparseMatrix precision = list_precision_entries(task, block);
  const double k = (double)block->n_copies;
  double *d = block->separation;
  for (size_t j = 0; j < block->size; j++)
    d[j] = 1 / block->diagonal[j];
  for (size_t iteration = 0; iteration < START_ITERATIONS; iteration++) {
    for (size_t j = 0; j < block->size; j++) {
      sums[j] = d[j] * block->diagonal[j];
      for (int entry = precision.start[j];
           entry < precision.start[j + 1] && (size_t)precision.row[entry] < j; entry++) {
        const double coupling = 2 * k * precision.value[entry];
        const int l = precision.row[entry];
        const double term = (sqrt(1 + coupling * coupling * d[j] * d[l]) - 1) * (0.5 / k);
        sums[j] += term;
        sums[l] += term;
      }
    }
    for (size_t j = 0; j < block->size; j++)
      d[j] /= sums[j];
  }
}

void maximise_entropy(Task *task, const CopyBlock *block, bool is_exact) {
  const size_t size = block->size;
  EntropySolver solver = {block, TASK_NEW(task, double, (size * size)),
                          TASK_NEW(task, double, size), TASK_NEW(task, double, size), INFINITY};
  approximate_separations(task, block, solver.gradient);
  // Small enough separations are always feasible.
  size_t n_halvings = 0;
  for (; isinf(evaluate_entropy(&solver, block->separation)) && n_halvings < MAX_ITERATIONS;
       n_halvings++)
    for (size_t j = 0; j < size; j++)
      block->separation[j] /= 2;
  const NewtonProblem problem = {size,
                                 is_exact || n_halvings > 0 ? MAX_ITERATIONS : 1,
                                 ENTROPY_TOLERANCE * (double)(size * block->n_copies),
                                 &solver,
                                 evaluate_entropy,
                                 compute_entropy_step};
  minimise_by_newton(task, &problem, block->separation, TASK_NEW(task, double, 2 * size));
}

// With noise E_c, its mean E over the copies, and M = L L', copy c is
// X + (E L' - X P) D + (E_c - E) D^1/2.
void draw_copy_rows(Task *task, const CopyBlock *block, size_t first, size_t rows) {
  const size_t n = block->n, size = block->size, k = block->n_copies,
               stride = pad_simd_length(rows);
  double *common = TASK_NEW(task, double, (stride * size));
  double *noise = TASK_NEW(task, double, (stride * k));
  float *copies = block->copies + first, *single = TASK_NEW(task, float, stride);
  for (size_t j = 0; j < size; j++) {
    double *mean = common + j * stride;
    for (size_t c = 0; c < k; c++) {
      const int *source = block->permutations + c * block->permutation_stride +
                          (size_t)(block->taxon[j] - 1) * n + first;
      const double *column = block->noise + j * n;
      double *permuted = noise + c * stride;
      for (size_t i = 0; i < rows; i++)
        permuted[i] = source[i] > 0 ? column[source[i] - 1] : -column[-source[i] - 1];
      VECTOR->add_scaled(rows, 1 / (double)k, noise + c * stride, mean);
    }
    for (size_t c = 0; c < k; c++) {
      VECTOR->add_scaled(rows, -1, mean, noise + c * stride);
      VECTOR->convert_to_floats(stride, block->scale[j] * sqrt(block->separation[j]),
                                noise + c * stride,
                                copies + c * block->copy_stride + j * pad_simd_length(n));
    }
  }
  const int height = (int)rows, lead = (int)stride, order = (int)size;
  const double one = 1;
  F77_CALL(dtrmm)
  ("R", "L", "T", "N", &height, &order, &one, block->matrix, &order, common,
   &lead FCONE FCONE FCONE FCONE);
  const SparseMatrix precision = list_precision_entries(task, block);
  const double **columns = TASK_NEW(task, const double *, size);
  double *weights = TASK_NEW(task, double, size);
  for (size_t j = 0; j < size; j++) {
    // The non-zero entries of a column of D^-1 - P.
    size_t count = 1;
    columns[0] = block->x + j * n + first;
    weights[0] = 1 / block->separation[j] - block->diagonal[j];
    for (int entry = precision.start[j]; entry < precision.start[j + 1]; entry++, count++) {
      columns[count] = block->x + (size_t)precision.row[entry] * n + first;
      weights[count] = -precision.value[entry];
    }
    VECTOR->add_double_columns(rows, count, columns, weights, common + j * stride);
    VECTOR->convert_to_floats(stride, block->scale[j] * block->separation[j], common + j * stride,
                              single);
    for (size_t c = 0; c < k; c++)
      VECTOR->add_rows(1, (const float[]){1}, single, stride,
                       copies + c * block->copy_stride + j * pad_simd_length(n));
  }
}

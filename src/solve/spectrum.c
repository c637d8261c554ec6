// Subspace iteration with a Chebyshev filter (Zhou, Saad, Tiago and Chelikowsky 2006), started from
// the last eigenvectors. A block of vectors is stored by rows, which BLAS reads as its transpose.
#include "solve/spectrum.h"

#include "base/blas.h"
#include "base/vector.h"

#include <R_ext/Lapack.h>
#include <string.h>

enum { MAX_GRADIENT_STEPS = 3000, MAX_FILTERS = 60, MAX_DEGREE = 60 };
// The filter needs a gap after the last positive eigenvalue, which these further vectors give it.
enum { MIN_GUARD_VECTORS = 6 };
// The log of the maximum amplification by one filter: half the digits of a double, less one.
static const double MAX_LOG_GAIN = 16;

// y = matrix x, or |matrix| x.
static void multiply_sparse(const Sparse *matrix, bool absolute, const double *x, double *y) {
  for (size_t a = 0; a < matrix->order; a++)
    y[a] = (absolute ? fabs(matrix->diagonal[a]) : matrix->diagonal[a]) * x[a];
  for (size_t k = 0; k < matrix->n_entries; k++) {
    const Entry entry = matrix->entries[k];
    const double value = absolute ? fabs(entry.value) : entry.value;
    y[entry.row] += value * x[entry.column];
    y[entry.column] += value * x[entry.row];
  }
}

// While every curvature is positive, the residual retains its component along any eigenvector with
// a non-positive eigenvalue. So it can vanish only if there is none.
bool is_positive_definite(Task *task, const Sparse *matrix, Random *random, double *direction) {
  const size_t order = matrix->order;
  double *residual = TASK_NEW(task, double, 2 * order), *product = residual + order;
  double square = 0;
  for (size_t a = 0; a < order; a++) {
    residual[a] = (draw_uniform(random) - 0.5) * sqrt(matrix->diagonal[a]);
    direction[a] = residual[a] / matrix->diagonal[a];
    square += residual[a] * direction[a];
  }
  const double threshold = 1e-16;
  for (int step = 0; step < MAX_GRADIENT_STEPS && square > threshold; step++) {
    multiply_sparse(matrix, false, direction, product);
    const double length = square / VECTOR->dot(order, direction, product), previous_square = square;
    if (!(length > 0 && isfinite(length)))
      break;
    square = 0;
    for (size_t a = 0; a < order; a++) {
      residual[a] -= length * product[a];
      square += residual[a] * residual[a] / matrix->diagonal[a];
    }
    for (size_t a = 0; a < order; a++)
      direction[a] = residual[a] / matrix->diagonal[a] + square / previous_square * direction[a];
  }
  task_free(task, residual);
  return square <= threshold;
}

// A bound on the size of the eigenvalues (Collatz and Wielandt).
static double bound_spectral_radius(Task *task, const Sparse *matrix) {
  double *x = TASK_NEW(task, double, 2 * matrix->order), *y = x + matrix->order, bound = 0;
  for (size_t a = 0; a < matrix->order; a++)
    y[a] = 1;
  for (int step = 0; step < 6; step++) {
    memcpy(x, y, matrix->order * sizeof(double));
    multiply_sparse(matrix, true, x, y);
    bound = 0;
    for (size_t a = 0; a < matrix->order; a++)
      bound = y[a] > bound * x[a] ? y[a] / x[a] : bound;
  }
  task_free(task, x);
  return bound;
}

double compute_product_trace(Task *task, size_t order, const Spectrum *a, const Spectrum *b) {
  if (a->rank == 0 || b->rank == 0)
    return 0;
  double *inner = TASK_NEW(task, double, a->rank * b->rank), trace = 0;
  gemm("NT", a->rank, b->rank, order, 1, a->rows, a->width, b->rows, b->width, 0, inner);
  for (size_t l = 0; l < b->rank; l++)
    for (size_t k = 0; k < a->rank; k++)
      trace += a->values[k] * b->values[l] * inner[l * a->rank + k] * inner[l * a->rank + k];
  task_free(task, inner);
  return trace;
}

typedef struct {
  Task *task;
  const Sparse *matrix;
  const Spectrum *added;
  Spectrum *spectrum;
} Eigensolver;

// y += scale (the searched matrix - shift) x, for blocks as wide as the spectrum.
static void add_product(const Eigensolver *solver, double scale, double shift, const double *x,
                        double *y) {
  const Sparse *matrix = solver->matrix;
  const Spectrum *added = solver->added;
  const size_t width = solver->spectrum->width;
  task_checkpoint(solver->task);
  for (size_t a = 0; a < matrix->order; a++)
    VECTOR->add_scaled(width, scale * (matrix->diagonal[a] - shift), x + a * width, y + a * width);
  for (const Entry *entry = matrix->entries; entry < matrix->entries + matrix->n_entries; entry++) {
    const size_t a = entry->row * width, b = entry->column * width;
    VECTOR->add_scaled(width, scale * entry->value, x + b, y + a);
    VECTOR->add_scaled(width, scale * entry->value, x + a, y + b);
  }
  if (added->rank == 0)
    return;
  double *inner = TASK_NEW(solver->task, double, width * added->rank);
  gemm("NT", width, added->rank, matrix->order, 1, x, width, added->rows, added->width, 0, inner);
  for (size_t k = 0; k < added->rank; k++)
    for (size_t c = 0; c < width; c++)
      inner[k * width + c] *= added->values[k];
  gemm("NN", width, matrix->order, added->rank, scale, inner, width, added->rows, added->width, 1,
       y);
  task_free(solver->task, inner);
}

// The number of vectors in use. Beyond the matrix's order the block is padding, and zero.
static size_t count_vectors(const Eigensolver *solver) {
  const size_t width = solver->spectrum->width, order = solver->matrix->order;
  return width < order ? width : order;
}

static void orthonormalise_vectors(const Eigensolver *solver) {
  const Spectrum *spectrum = solver->spectrum;
  const int count = (int)count_vectors(solver), order = (int)solver->matrix->order;
  const int width = (int)spectrum->width, work_length = 64 * count;
  double *tau = TASK_NEW(solver->task, double, 65 * (size_t)count), *work = tau + count;
  int info = 0;
  F77_CALL(dgelqf)(&count, &order, spectrum->rows, &width, tau, work, &work_length, &info);
  F77_CALL(dorglq)(&count, &order, &count, spectrum->rows, &width, tau, work, &work_length, &info);
  task_free(solver->task, tau);
}

// Drops the last vectors, or adds random ones. Past half the order it is quicker to take them all.
static void set_width(const Eigensolver *solver, size_t width, Random *random) {
  Spectrum *spectrum = solver->spectrum;
  const size_t order = solver->matrix->order, old_width = spectrum->width;
  double *old = spectrum->rows;
  width = spectrum->width = pad_simd_length(2 * width > order ? order : width);
  spectrum->rows = TASK_NEW(solver->task, double, order *width);
  spectrum->values = task_resize(solver->task, spectrum->values, width, sizeof(double));
  for (size_t a = 0; a < order; a++)
    for (size_t c = 0; c < count_vectors(solver); c++)
      spectrum->rows[a * width + c] =
          c < old_width ? old[a * old_width + c] : draw_uniform(random) - 0.5;
  task_free(solver->task, old);
  orthonormalise_vectors(solver);
}

// Replaces the block by its Ritz vectors. Returns the largest residual among the positive Ritz
// values, and the next one if it could be positive.
static double apply_rayleigh_ritz(const Eigensolver *solver) {
  Spectrum *spectrum = solver->spectrum;
  const size_t width = spectrum->width, order = solver->matrix->order,
               count = count_vectors(solver);
  double *product = TASK_NEW(solver->task, double, 2 * order * width),
         *old = product + order * width;
  double *axes = TASK_NEW(solver->task, double, width *(width + 65)), *work = axes + width * width;
  // The matrix is negated, since LAPACK sorts eigenvalues in increasing order.
  add_product(solver, -1, 0, spectrum->rows, product);
  gemm("NT", width, width, order, 1, spectrum->rows, width, product, width, 0, axes);
  const int sizes[] = {(int)count, (int)width, 64 * (int)width};
  int info = 0;
  F77_CALL(dsyev)
  ("V", "L", sizes, axes, sizes + 1, spectrum->values, work, sizes + 2, &info FCONE FCONE);
  memcpy(old, spectrum->rows, order * width * sizeof(double));
  gemm("TN", width, order, width, 1, axes, width, old, width, 0, spectrum->rows);
  gemm("TN", width, order, width, 1, axes, width, product, width, 0, old);
  spectrum->rank = 0;
  for (size_t c = 0; c < count; c++) {
    spectrum->values[c] = -spectrum->values[c];
    spectrum->rank += spectrum->values[c] > 0;
  }
  const size_t checked_count = spectrum->rank + (spectrum->rank < count);
  memset(work, 0, width * sizeof(double));
  for (size_t a = 0; a < order; a++)
    for (size_t c = 0; c < checked_count; c++) {
      const double residual =
          old[a * width + c] + spectrum->values[c] * spectrum->rows[a * width + c];
      work[c] += residual * residual;
    }
  double max_value = 0;
  for (size_t c = 0; c < checked_count; c++)
    max_value = fmax(sqrt(work[c]) + fmin(spectrum->values[c] / 2, 0), max_value);
  task_free_from(solver->task, product);
  return max_value;
}

// Multiplies the block by a polynomial that is small from `min_eigenvalue` to the block's last
// eigenvalue. Its degree gains about the factor `target_gain` at zero, but never so much at the top
// that the other vectors fall below the rounding error.
static void apply_chebyshev_filter(const Eigensolver *solver, double min_eigenvalue,
                                   double target_gain) {
  Spectrum *spectrum = solver->spectrum;
  const size_t n_entries = solver->matrix->order * spectrum->width;
  const double last = spectrum->values[count_vectors(solver) - 1];
  const double half_width = fmax((last - min_eigenvalue) / 2, 1e-3 * fabs(min_eigenvalue)),
               centre = last - half_width;
  const double degree =
      fmin(fmin(log(2 * target_gain) / acosh(fmax(-centre / half_width, 1.01)), MAX_DEGREE),
           MAX_LOG_GAIN / acosh(fmax((spectrum->values[0] - centre) / half_width, 1.01)));
  double *previous = TASK_NEW(solver->task, double, n_entries);
  for (int step = 0; step < 1 || step < degree; step++) {
    for (size_t k = 0; k < n_entries && step > 0; k++)
      previous[k] = -previous[k];
    add_product(solver, (step == 0 ? 1 : 2) / half_width, centre, spectrum->rows, previous);
    double *next = previous;
    previous = spectrum->rows;
    spectrum->rows = next;
  }
  task_free(solver->task, previous);
  orthonormalise_vectors(solver);
}

void update_spectrum(Task *task, const Sparse *matrix, const Spectrum *added, const double *hint,
                     double accuracy, Random *random, Spectrum *spectrum) {
  const Eigensolver solver = {task, matrix, added, spectrum};
  const double min_eigenvalue = -bound_spectral_radius(task, matrix);
  if (spectrum->width == 0)
    set_width(&solver, 2 * (size_t)MIN_GUARD_VECTORS, random);
  if (hint != NULL) {
    for (size_t a = 0; a < matrix->order; a++)
      spectrum->rows[a * spectrum->width + count_vectors(&solver) - 1] = hint[a];
    orthonormalise_vectors(&solver);
  }
  for (int round = 0; round < MAX_FILTERS; round++) {
    const double residual = apply_rayleigh_ritz(&solver);
    const size_t min_width = spectrum->rank + spectrum->rank / 4 + MIN_GUARD_VECTORS;
    if (spectrum->width >= matrix->order || !isfinite(residual))
      return;
    if (min_width > spectrum->width || 3 * pad_simd_length(min_width + 4) <= 2 * spectrum->width)
      set_width(&solver, min_width + spectrum->rank / 8, random);
    else if (residual > accuracy)
      apply_chebyshev_filter(&solver, min_eigenvalue, 2 * residual / accuracy);
    else
      return;
  }
  apply_rayleigh_ritz(&solver);
}

#include "diversity/location.h"

#include "base/blas.h"
#include "base/vector.h"

// Sets `out` to some columns of F B' + B F'.
static void multiply_factors(const PairScoreProblem *problem, const double *factor, size_t first,
                             size_t width, double *out) {
  const size_t n = problem->n, q = problem->n_basis;
  gemm("NT", n, width, q, 1, factor, n, problem->basis + first, n, 0, out);
  gemm("NT", n, width, q, 1, problem->basis, n, factor + first, n, 1, out);
}

void compute_pair_scores(Task *task, size_t block, void *data) {
  enum { WIDTH = 8 };
  const PairScoreProblem problem = *(const PairScoreProblem *)data;
  const size_t n = problem.n, end = min_size((block + 1) * SYMMETRIC_BLOCK, n);
  double *kernels = TASK_NEW(task, double, 2 * n * WIDTH), *products = kernels + n * WIDTH;
  for (size_t j = block * SYMMETRIC_BLOCK; j < end; j++) {
    if (j % WIDTH == 0) {
      multiply_factors(&problem, problem.kernel_factor, j, min_size(end - j, WIDTH), kernels);
      multiply_factors(&problem, problem.contrast_factor, j, min_size(end - j, WIDTH), products);
    }
    double *kernel = kernels + j % WIDTH * n, *product = products + j % WIDTH * n;
    const double weight = problem.weights[j], contrast = problem.contrast[j];
    for (size_t i = 0; i < n; i++) {
      kernel[i] = problem.kernel[j * n + i] * problem.weights[i] * weight - kernel[i];
      product[i] = problem.contrast[i] * contrast - product[i];
    }
    product[j] = 0;
    problem.score_sums[j] = VECTOR->dot(n, product, kernel);
    problem.information[j] = VECTOR->dot(n, product, product);
    double *scaled = problem.scaled + j * n;
    for (size_t i = 0; i < n; i++)
      scaled[i] = problem.previous == NULL ? 0 : problem.previous[j * n + i];
    VECTOR->add_products(n, problem.multiplier, product, kernel, scaled);
  }
}

// Copies the rows from `first` to before `end` of some columns from `column`, with zeros on and
// under the diagonal.
static void copy_upper_entries(const TraceProblem *problem, size_t first, size_t end, size_t column,
                               size_t width, double *out) {
  for (size_t j = column; j < column + width; j++)
    for (size_t i = first; i < end; i++)
      *out++ = i < j ? problem->matrix[j * problem->n + i] : 0;
}

// With U the upper triangle, the trace of the cube is 6 sum(U * (U U)), at a third of the cost of
// the square. The last columns cost most, so they come first.
void compute_power_traces(Task *task, size_t index, void *data) {
  const TraceProblem *problem = data;
  const size_t n = problem->n, column = (count_symmetric_blocks(n) - 1 - index) * SYMMETRIC_BLOCK;
  const size_t width = min_size(n - column, SYMMETRIC_BLOCK), end = column + width;
  double *panel = TASK_NEW(task, double, (end * width));
  double *squares = TASK_NEW(task, double, (end * width));
  double *corner = TASK_NEW(task, double, (size_t)SYMMETRIC_BLOCK *SYMMETRIC_BLOCK);
  copy_upper_entries(problem, 0, end, column, width, panel);
  for (size_t first = 0; first < end; first += SYMMETRIC_BLOCK) {
    task_checkpoint(task);
    const size_t size = min_size(end - first, SYMMETRIC_BLOCK);
    copy_upper_entries(problem, first, first + size, first, size, corner);
    gemm_block("NN", size, width, size, 1, corner, size, panel + first, end, 1, squares + first,
               end);
    gemm_block("NN", first, width, size, 1, problem->matrix + first * n, n, panel + first, end, 1,
               squares, end);
  }
  problem->traces[2 * index] = 2 * VECTOR->dot(end * width, panel, panel);
  problem->traces[2 * index + 1] = 6 * VECTOR->dot(end * width, panel, squares);
}

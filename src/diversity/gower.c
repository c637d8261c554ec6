#include "diversity/gower.h"

#include "base/small.h"

ALWAYS_INLINE double compute_square(const GowerProblem *problem, GowerInput type,
                                    const double *sizes, size_t i, size_t j) {
  const double value = problem->input[j * problem->n + i];
  if (type == INPUT_AITCHISON)
    return sizes[i] + sizes[j] - 2 * (value - problem->offsets[i] * problem->offsets[j]);
  const double distance = type == INPUT_BRAY      ? 1 - value
                          : type == INPUT_JACCARD ? 1 - value / (sizes[i] + sizes[j] - value)
                                                  : value;
  return distance * distance;
}

void square_distances(Task *task, Range range, void *data) {
  const GowerProblem problem = *(const GowerProblem *)data;
  const size_t n = problem.n;
  double *sizes = TASK_NEW(task, double, n);
  for (size_t i = 0; i < n; i++)
    sizes[i] = problem.input[i * (n + 1)] - problem.offsets[i] * problem.offsets[i];
  for (size_t j = range.first; j < range.end; j++) {
    double *column = problem.gower + j * n, sum = 0;
    for (size_t i = 0; i < n; i++)
      sum += column[i] = compute_square(&problem, problem.type, sizes, i, j);
    problem.means[j] = sum / (double)n;
  }
}

void centre_squares(Task *task, Range range, void *data) {
  (void)task;
  const GowerProblem problem = *(const GowerProblem *)data;
  const size_t n = problem.n;
  double grand_mean = 0;
  for (size_t i = 0; i < n; i++)
    grand_mean += problem.means[i] / (double)n;
  for (size_t j = range.first; j < range.end; j++) {
    double *column = problem.gower + j * n;
    for (size_t i = 0; i < n; i++)
      column[i] = (problem.means[i] + problem.means[j] - grand_mean - column[i]) / 2;
  }
}

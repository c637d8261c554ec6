#include "knockoff/outcome.h"

#include <math.h>
#include <string.h>

static void read_classes(Outcome *outcome, size_t n_classes, const double *y) {
  for (size_t i = 0; i < outcome->n; i++) {
    outcome->response[(size_t)y[i] * outcome->rows + i] = 1;
    outcome->class_proportion[(size_t)y[i]] += outcome->weight[i];
  }
  const double *proportion = outcome->class_proportion;
  double cumulative = 0;
  for (size_t c = 0; c + 1 < n_classes; c++) {
    cumulative += proportion[c];
    outcome->start[c] = log(outcome->family == OUTCOME_ADJACENT ? proportion[c + 1] / proportion[c]
                                                                : (1 - cumulative) / cumulative);
  }
}

Outcome new_outcome(Task *task, OutcomeFamily family, size_t n, size_t width, const double *y) {
  const bool ordinal = family == OUTCOME_ADJACENT || family == OUTCOME_CUMULATIVE;
  const size_t rows = pad_simd_length(n);
  const size_t n_predictors = ordinal ? 1 : width, n_cuts = ordinal ? width - 1 : 0;
  Outcome outcome = {.family = family,
                     .n = n,
                     .rows = rows,
                     .n_predictors = n_predictors,
                     .n_cuts = n_cuts,
                     .length = rows * n_predictors + n_cuts,
                     .weight = TASK_NEW(task, double, rows),
                     .response = TASK_NEW(task, double, (rows * width)),
                     .class_proportion = TASK_NEW(task, double, width),
                     .start = TASK_NEW(task, double, width),
                     .curvature = TASK_NEW(task, double, (rows * width)),
                     .cut_hessian = TASK_NEW(task, double, (n_cuts * n_cuts + 1)),
                     .scratch = TASK_NEW(task, double, (rows * width))};
  for (size_t i = 0; i < n; i++)
    outcome.weight[i] = 1 / (double)n;
  if (ordinal || family == OUTCOME_MULTINOMIAL)
    read_classes(&outcome, width, y);
  else
    for (size_t c = 0; c < width; c++)
      memcpy(outcome.response + c * rows, y + c * n, n * sizeof(double));
  return outcome;
}

#include "taxa/variance.h"

#include "base/cpu.h"

#include <math.h>

typedef struct {
  double size, outcome, score[2], residual[2];
} GroupSums;

static void add_square(Symmetric *sum, double weight, const double x[2]) {
  sum->first += weight * x[0] * x[0];
  sum->cross += weight * x[0] * x[1];
  sum->second += weight * x[1] * x[1];
}

double compute_score_variances(Task *task, const ScoreSamples *samples, const double *residuals,
                               const double *taxon_coefficients, Symmetric *sandwich,
                               Symmetric *model) {
  const size_t n = samples->n, n_groups = samples->n_groups;
  GroupSums *groups = TASK_NEW(task, GroupSums, n_groups);
  Symmetric within = {0};
  double squares = 0, sd_squares = 0;
  for (size_t i = 0; i < n; i++) {
    const double outcome = samples->outcome[i] + residuals[i] * taxon_coefficients[0] +
                           residuals[n + i] * taxon_coefficients[1];
    const double outcome_sd = samples->outcome_sd[i];
    const double scaled[2] = {outcome_sd * residuals[i], outcome_sd * residuals[n + i]};
    GroupSums *sums = &groups[samples->group[i]];
    sums->size++;
    sums->outcome += outcome;
    for (size_t k = 0; k < 2; k++) {
      sums->score[k] += outcome * residuals[k * n + i];
      sums->residual[k] += scaled[k];
    }
    add_square(&within, 1, scaled);
    squares += outcome * outcome;
    sd_squares += outcome_sd * outcome_sd;
  }

  // The outcome's variance within and between groups, by moments.
  double mean_squares = 0, inverse_sizes = 0;
  for (size_t g = 0; g < n_groups; g++) {
    const double mean = groups[g].outcome / groups[g].size;
    squares -= mean * groups[g].outcome;
    mean_squares += mean * mean;
    inverse_sizes += 1 / groups[g].size;
  }
  const double inside = n > n_groups ? fmax(squares, 0) / (double)(n - n_groups) : 0;
  const double between = (mean_squares - inside * inverse_sizes) / (double)n_groups;
  const double unit = (double)n / sd_squares;

  *sandwich = (Symmetric){0};
  const double noise = unit * (inside + samples->min_noise);
  *model = (Symmetric){noise * within.first, noise * within.cross, noise * within.second};
  for (size_t g = 0; g < n_groups; g++) {
    add_square(sandwich, 1, groups[g].score);
    add_square(model, unit * max_double(between, -inside / groups[g].size), groups[g].residual);
  }
  task_free(task, groups);
  return inside + between;
}

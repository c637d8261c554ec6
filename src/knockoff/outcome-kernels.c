#include "knockoff/outcome.h"

#include "base/simd.h"
#include "base/vector.h"

#include <math.h>

#define FOR_ROWS(i, outcome) for (size_t i = 0; (i) < (outcome)->rows; (i) += DOUBLE_LANES)

SIMD_FN void compute_numeric_residual(Outcome *outcome, const double *point, bool update_hessian,
                                      double *residual) {
  const bool poisson = outcome->family == OUTCOME_POISSON;
  for (size_t offset = 0; offset < outcome->length; offset += outcome->rows)
    FOR_ROWS(i, outcome) {
      const vdouble weight = vload(outcome->weight + i), predictor = vload(point + offset + i);
      const vdouble mean = poisson ? vexp(predictor) : predictor;
      vstore(residual + offset + i, weight * (vload(outcome->response + offset + i) - mean));
      if (update_hessian)
        vstore(outcome->curvature + offset + i, poisson ? weight * mean : weight);
    }
}

// Turns the columns of `scores`, which are logs up to a constant in each row, into probabilities.
SIMD_FN void apply_softmax(const Outcome *outcome, size_t n_classes, double *scores) {
  const size_t rows = outcome->rows;
  FOR_ROWS(i, outcome) {
    vdouble maximum = vload(scores + i), total = vset(0);
    for (size_t c = 1; c < n_classes; c++)
      maximum = vmax(maximum, vload(scores + c * rows + i));
    for (size_t c = 0; c < n_classes; c++) {
      const vdouble odds = vexp(vload(scores + c * rows + i) - maximum);
      vstore(scores + c * rows + i, odds);
      total += odds;
    }
    const vdouble inverse = 1.0 / total;
    for (size_t c = 0; c < n_classes; c++)
      vstore(scores + c * rows + i, vload(scores + c * rows + i) * inverse);
  }
}

// The stored curvature is the class probabilities.
SIMD_FN void compute_multinomial_residual(Outcome *outcome, const double *point,
                                          bool update_hessian, double *residual) {
  double *probability = update_hessian ? outcome->curvature : outcome->scratch;
  memcpy(probability, point, outcome->length * sizeof(double));
  apply_softmax(outcome, outcome->n_predictors, probability);
  for (size_t offset = 0; offset < outcome->length; offset += outcome->rows)
    FOR_ROWS(i, outcome) {
      const vdouble error = vload(outcome->response + offset + i) - vload(probability + offset + i);
      vstore(residual + offset + i, vload(outcome->weight + i) * error);
    }
}

// Cut c has the statistic 1(class > c), and the predictor has their sum. With S_c for
// P(class > c), the covariance of the statistics of cuts b <= c is S_c (1 - S_b).
SIMD_FN void compute_adjacent_hessian(Outcome *outcome, const double *above) {
  const size_t rows = outcome->rows, n_cuts = outcome->n_cuts;
  double *cross = outcome->curvature + rows;
  memset(outcome->curvature, 0, rows * (n_cuts + 1) * sizeof(double));
  for (size_t c = 0; c < n_cuts; c++)
    for (size_t b = 0; b <= c; b++) {
      vdouble sum = vset(0);
      FOR_ROWS(i, outcome) {
        const vdouble covariance = vload(outcome->weight + i) * vload(above + c * rows + i) *
                                   vmax(1.0 - vload(above + b * rows + i), vset(0));
        sum += covariance;
        vstore(cross + c * rows + i, vload(cross + c * rows + i) + covariance);
        if (b < c)
          vstore(cross + b * rows + i, vload(cross + b * rows + i) + covariance);
      }
      outcome->cut_hessian[c * n_cuts + b] = outcome->cut_hessian[b * n_cuts + c] = vsum(sum);
    }
  for (size_t c = 0; c < n_cuts; c++)
    VECTOR->add_scaled(rows, 1, cross + c * rows, outcome->curvature);
}

SIMD_FN void compute_adjacent_residual(Outcome *outcome, const double *point, bool update_hessian,
                                       double *residual) {
  const size_t rows = outcome->rows, n_cuts = outcome->n_cuts;
  double *probability = outcome->scratch;
  memset(probability, 0, rows * sizeof(double));
  for (size_t c = 0; c < n_cuts; c++)
    FOR_ROWS(i, outcome) {
      vstore(probability + (c + 1) * rows + i,
             vload(probability + c * rows + i) + vload(point + i) + point[rows + c]);
    }
  apply_softmax(outcome, n_cuts + 1, probability);
  memset(residual, 0, rows * sizeof(double));
  double proportion_above = 0;
  for (size_t c = n_cuts; c > 0; c--) {
    double *above = probability + c * rows;
    if (c < n_cuts)
      VECTOR->add_scaled(rows, 1, above + rows, above);
    FOR_ROWS(i, outcome) {
      const vdouble error = (double)c * vload(outcome->response + c * rows + i) - vload(above + i);
      vstore(residual + i, vload(residual + i) + vload(outcome->weight + i) * error);
    }
    proportion_above += outcome->class_proportion[c];
    residual[rows + c - 1] = proportion_above - VECTOR->dot(rows, outcome->weight, above);
  }
  if (update_hessian)
    compute_adjacent_hessian(outcome, probability + rows);
}

// For the logistic function s, s(a) - s(b) = s(a) s(-b) (1 - exp(b - a)). So each cut is a
// logistic regression on its two classes, and the difference between two cuts adds one term.
SIMD_FN bool compute_cumulative_residual(Outcome *outcome, const double *point, bool update_hessian,
                                         double *residual) {
  const size_t rows = outcome->rows, n_cuts = outcome->n_cuts;
  const double *cuts = point + rows;
  double *hessian = outcome->cut_hessian;
  for (size_t c = 1; c < n_cuts; c++)
    if (!(cuts[c] < cuts[c - 1]))
      return false;
  memset(residual, 0, rows * sizeof(double));
  if (update_hessian)
    memset(outcome->curvature, 0, rows * sizeof(double));
  for (size_t c = 0; c < n_cuts; c++) {
    vdouble sum = vset(0), curvature_sum = sum;
    FOR_ROWS(i, outcome) {
      const vdouble weight = vload(outcome->weight + i);
      const vdouble lower = weight * vload(outcome->response + c * rows + i);
      const vdouble upper = weight * vload(outcome->response + (c + 1) * rows + i);
      const VLogistic above = vlogistic(vload(point + i) + cuts[c]);
      const vdouble error = upper * above.complement - lower * above.probability;
      sum += error;
      vstore(residual + i, vload(residual + i) + error);
      if (update_hessian) {
        const vdouble curvature = (lower + upper) * above.probability * above.complement;
        curvature_sum += curvature;
        vstore(outcome->curvature + (c + 1) * rows + i, curvature);
        vstore(outcome->curvature + i, vload(outcome->curvature + i) + curvature);
      }
    }
    residual[rows + c] = vsum(sum);
    if (update_hessian)
      hessian[c * n_cuts + c] = vsum(curvature_sum);
  }
  for (size_t c = 1; c < n_cuts; c++) {
    const double inverse = 1 / expm1(cuts[c - 1] - cuts[c]);
    const double width_gradient = outcome->class_proportion[c] * inverse,
                 width_curvature = width_gradient * (1 + inverse);
    residual[rows + c - 1] += width_gradient;
    residual[rows + c] -= width_gradient;
    if (update_hessian) {
      hessian[(c - 1) * (n_cuts + 1)] += width_curvature;
      hessian[c * (n_cuts + 1)] += width_curvature;
      hessian[c * n_cuts + c - 1] = hessian[(c - 1) * n_cuts + c] = -width_curvature;
    }
  }
  return true;
}

SIMD_FN bool compute_residual(Outcome *outcome, const double *point, bool update_hessian,
                              double *residual) {
  if (outcome->family == OUTCOME_CUMULATIVE)
    return compute_cumulative_residual(outcome, point, update_hessian, residual);
  if (outcome->family == OUTCOME_ADJACENT)
    compute_adjacent_residual(outcome, point, update_hessian, residual);
  else if (outcome->family == OUTCOME_MULTINOMIAL)
    compute_multinomial_residual(outcome, point, update_hessian, residual);
  else
    compute_numeric_residual(outcome, point, update_hessian, residual);
  return true;
}

SIMD_FN void multiply_multinomial_hessian(const Outcome *outcome, const double *direction,
                                          double *product) {
  const double *probability = outcome->curvature;
  FOR_ROWS(i, outcome) {
    vdouble mean = vset(0);
    for (size_t offset = i; offset < outcome->length; offset += outcome->rows)
      mean += vload(probability + offset) * vload(direction + offset);
    for (size_t offset = i; offset < outcome->length; offset += outcome->rows)
      vstore(product + offset, vload(outcome->weight + i) * vload(probability + offset) *
                                   (vload(direction + offset) - mean));
  }
}

SIMD_FN void multiply_hessian(const Outcome *outcome, const double *direction, double *product) {
  if (outcome->family == OUTCOME_MULTINOMIAL) {
    multiply_multinomial_hessian(outcome, direction, product);
    return;
  }
  const size_t rows = outcome->rows, n_cuts = outcome->n_cuts;
  for (size_t i = 0; i < rows * outcome->n_predictors; i += DOUBLE_LANES)
    vstore(product + i, vload(outcome->curvature + i) * vload(direction + i));
  for (size_t c = 0; c < n_cuts; c++) {
    const double *cross = outcome->curvature + (c + 1) * rows;
    if (direction[rows + c] != 0)
      VECTOR->add_scaled(rows, direction[rows + c], cross, product);
    product[rows + c] = VECTOR->dot(rows, cross, direction) +
                        VECTOR->dot(n_cuts, outcome->cut_hessian + c * n_cuts, direction + rows);
  }
}

const OutcomeKernels SIMD_NAME(outcome_kernels) = {compute_residual, multiply_hessian};

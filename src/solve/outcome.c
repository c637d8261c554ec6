// With f and z taken given the covariates, F = cov(f) and M = cov(R), the term is the minimum over
// P of (tr(P F) + tr(P^-1 M) - log det P) / 2 - tr(cov(R, f)). Where F = I that P solves P^2 - P =
// M.
#include "solve/outcome.h"

#include "base/blas.h"
#include "solve/features.h"

#include <R_ext/Lapack.h>
#include <math.h>
#include <string.h>

// Of f's variance, the fraction that is retained even if the covariates explain it all.
static const double MIN_VARIANCE = 1e-6;

// A taxon's "stored statistics" are those that its stored B multiplies.
struct OutcomeTerm {
  double *to_stored;   // 4 for each taxon: entry a + 2 b is stored statistic a on feature b
  double *fixed_means; // 2 by fixed features for each taxon: mean products with stored statistics
  double *covariance;  // 4 for each taxon: of its stored statistics, given the covariates
  double *outcome_covariance; // laid out as B: their covariance with f, given the covariates
  double *root;               // F^(1/2)
  double *variance;           // P^-1, times the weight
  // Linear combinations of stored statistics, and their mean products with the fixed features.
  ColumnPair combinations; // the first pair; the others follow it
  double *fixed;
  // P moves with M. In the axes T, where both are diagonal, a change of M changes the weighted P^-1
  // by its entries times minus those of `sensitivity`.
  double *axes, *sensitivity;
  double *products; // laid out as B: the covariance of stored statistics with R, in those axes
  double *variance_decrease; // over the step so far, in those axes
  double *scratch;
};

// The combinations of the basis functions `first` and `first` + 1.
static ColumnPair get_combinations(const Model *model, size_t first) {
  const ColumnPair all = model->outcome->combinations;
  return (ColumnPair){all.is_single, all.doubles + first * model->padded,
                      all.floats + first * model->padded};
}

// Adds the taxon's covariances, given the covariates, with the combinations.
static void add_covariances(const Model *model, size_t taxon, double *gradient) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis, fixed = count_fixed_features(model->problem);
  const Pair *means = (const Pair *)(term->fixed_means + 2 * fixed * taxon);
  const Pair *map = (const Pair *)(term->to_stored + 4 * taxon);
  const double inverse_n = 1 / (double)model->problem->n;
  double sums[4] = {0};
  for (size_t k = 0; k < r; k++) {
    if (k % 2 == 0)
      dot_features(model, taxon, get_combinations(model, k), sums);
    Pair product = inverse_n * (map[0] * sums[k % 2] + map[1] * sums[2 + k % 2]);
    for (size_t c = 0; c < fixed; c++)
      product -= means[c] * term->fixed[k * fixed + c];
    *(Pair *)(gradient + 2 * k) += product;
  }
}

// Eigenvectors replace the symmetric `matrix`.
static void compute_eigenvectors(const Model *model, double *matrix, double *values) {
  const int order = (int)model->problem->n_basis, work_length = 3 * order;
  int info = 0;
  F77_CALL(dsyev)
  ("V", "L", &order, matrix, &order, values, values + order, &work_length, &info FCONE FCONE);
}

// out = V diag(values) V'.
static void multiply_eigenvectors(size_t r, const double *vectors, const double *values,
                                  double *out) {
  memset(out, 0, r * r * sizeof(double));
  for (size_t k = 0; k < r; k++)
    for (size_t a = 0; a < r; a++)
      for (size_t b = 0; b < r; b++)
        out[a * r + b] += vectors[k * r + a] * values[k] * vectors[k * r + b];
}

// The residuals of f on the covariates, which are orthonormal. Sets F^(1/2).
static double *residualise_basis(Model *model) {
  const Problem *problem = model->problem;
  const size_t r = problem->n_basis, padded = model->padded, fixed = count_fixed_features(problem);
  const double inverse_n = 1 / (double)problem->n;
  double *f = TASK_NEW(model->task, double, r *padded);
  double *moments = model->outcome->scratch, *values = moments + r * r;
  memcpy(f, model->dense + fixed * padded, r * padded * sizeof(double));
  for (size_t k = 0; k < r; k++) {
    double *column = f + k * padded;
    const double min_value = MIN_VARIANCE * inverse_n * VECTOR->dot(padded, column, column);
    for (size_t c = 1; c < fixed; c++) {
      const double *covariate = model->dense + c * padded;
      VECTOR->add_scaled(padded, -inverse_n * VECTOR->dot(padded, covariate, column), covariate,
                         column);
    }
    for (size_t l = 0; l <= k; l++)
      moments[l * r + k] =
          inverse_n * VECTOR->dot(padded, column, f + l * padded) + (l == k ? min_value : 0);
  }
  compute_eigenvectors(model, moments, values);
  for (size_t k = 0; k < r; k++)
    values[k] = sqrt(max_double(values[k], 0));
  multiply_eigenvectors(r, moments, values, model->outcome->root);
  return f;
}

// The mean products of a taxon's stored statistics with a padded column.
static void compute_stored_means(const Model *model, size_t taxon, const double *feature,
                                 double out[2]) {
  const Problem *problem = model->problem;
  const double *map = model->outcome->to_stored + 4 * taxon;
  const Column column = get_taxon_column(problem, taxon);
  Pair sums = {0, 0};
  for (size_t k = 0; k < column.length; k++)
    sums += feature[column.row[k]] * (Pair){column.value[k], 1};
  sums *= *(const Pair *)(problem->scale + 2 * taxon);
  for (size_t a = 0; a < 2; a++)
    out[a] = (map[a] * sums[0] + map[2 + a] * sums[1]) / (double)problem->n;
}

static void compute_taxon_moments(Model *model, size_t taxon, const double *f) {
  const Problem *problem = model->problem;
  OutcomeTerm *term = model->outcome;
  const double *unit = model->unit + get_effect_start(model, taxon);
  double *map = term->to_stored + 4 * taxon;
  for (size_t b = 0; b < 2; b++) {
    double pair[2] = {b == 0, b == 1};
    rotate_pair(problem, taxon, -1, pair);
    *(Pair *)(map + 2 * b) = (Pair){unit[0] * pair[0], unit[1] * pair[1]};
  }
  const size_t fixed = count_fixed_features(problem);
  double *means = term->fixed_means + 2 * fixed * taxon, *covariance = term->covariance + 4 * taxon;
  covariance[0] = unit[0] * unit[0];
  covariance[3] = unit[1] * unit[1];
  for (size_t c = 0; c < fixed; c++) {
    compute_stored_means(model, taxon, model->dense + c * model->padded, means + 2 * c);
    for (size_t entry = 0; entry < 4 && c > 0; entry++)
      covariance[entry] -= means[2 * c + entry % 2] * means[2 * c + entry / 2];
  }
  for (size_t k = 0; k < problem->n_basis; k++)
    compute_stored_means(model, taxon, f + k * model->padded,
                         term->outcome_covariance + count_effect_coefs(model) * taxon + 2 * k);
}

void attach_outcome_term(Model *model) {
  const Problem *problem = model->problem;
  const size_t p = problem->p, r = problem->n_basis, fixed = count_fixed_features(problem);
  Task *task = model->task;
  OutcomeTerm *term = model->outcome = TASK_NEW(task, OutcomeTerm, 1);
  *term = (OutcomeTerm){.to_stored = TASK_NEW(task, double, 4 * p),
                        .fixed_means = TASK_NEW(task, double, 2 * fixed * p),
                        .covariance = TASK_NEW(task, double, 4 * p),
                        .outcome_covariance = TASK_NEW(task, double, 2 * r * p),
                        .root = TASK_NEW(task, double, r *r),
                        .variance = TASK_NEW(task, double, r *r),
                        .combinations = {false, TASK_NEW(task, double, (r + 1) * model->padded),
                                         TASK_NEW(task, float, (r + 1) * model->padded)},
                        .fixed = TASK_NEW(task, double, fixed *r),
                        .axes = TASK_NEW(task, double, r *r),
                        .sensitivity = TASK_NEW(task, double, r *r),
                        .variance_decrease = TASK_NEW(task, double, r *r),
                        .products = TASK_NEW(task, double, 2 * r * p),
                        .scratch = TASK_NEW(task, double, r *(2 * r + 4) + 2)};
  double *f = residualise_basis(model);
  for (size_t taxon = 0; taxon < p; taxon++)
    compute_taxon_moments(model, taxon, f);
  task_free(task, f);
}

static void clear_combination(Model *model, bool is_single) {
  const Problem *problem = model->problem;
  ColumnPair *all = &model->outcome->combinations;
  all->is_single = is_single;
  memset(is_single ? (void *)all->floats : all->doubles, 0,
         problem->n_basis * model->padded * (is_single ? sizeof(float) : sizeof(double)));
  memset(model->outcome->variance_decrease, 0,
         problem->n_basis * problem->n_basis * sizeof(double));
  memset(model->outcome->fixed, 0,
         count_fixed_features(problem) * problem->n_basis * sizeof(double));
}

void begin_outcome_step(Model *model) {
  clear_combination(model, true);
}

// Adds the taxon's stored statistics times `weights`, which are laid out as B.
static void add_taxon(const Model *model, size_t taxon, const double *weights) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis, fixed = count_fixed_features(model->problem);
  const double *map = term->to_stored + 4 * taxon, *means = term->fixed_means + 2 * fixed * taxon;
  for (size_t first = 0; first < r; first += 2) {
    double feature_weights[4] = {0};
    for (size_t k = first; k < min_size(first + 2, r); k++) {
      for (size_t b = 0; b < 2; b++)
        feature_weights[k % 2 + 2 * b] = compute_dot(2, map + 2 * b, weights + 2 * k);
      for (size_t c = 0; c < fixed; c++)
        term->fixed[k * fixed + c] += compute_dot(2, means + 2 * c, weights + 2 * k);
    }
    add_features(model, taxon, feature_weights, get_combinations(model, first));
  }
}

// out = x m, or x m' if `transpose`, for x laid out as a taxon's B and m stored by columns.
static inline void multiply_effects(size_t r, const double *x, const double *m, bool transpose,
                                    double *out) {
  for (size_t k = 0; k < r; k++) {
    Pair sum = {0, 0};
    FOR_SMALL (l, r) {
      sum += *(const Pair *)(x + 2 * l) * (transpose ? m[l * r + k] : m[k * r + l]);
    }
    *(Pair *)(out + 2 * k) = sum;
  }
}

void add_outcome_gradient_change(const Model *model, size_t taxon, double *gradient) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis;
  double *in_axes = term->scratch, *decrease = in_axes + 2 * r;
  add_covariances(model, taxon, gradient);
  multiply_effects(r, term->products + 2 * r * taxon, term->variance_decrease, false, in_axes);
  multiply_effects(r, in_axes, term->axes, true, decrease);
  for (size_t entry = 0; entry < 2 * r; entry++)
    gradient[entry] -= decrease[entry];
}

void record_outcome_step(const Model *model, size_t taxon, const double *step) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis;
  const double *products = term->products + 2 * r * taxon;
  double *rotated = term->scratch;
  multiply_effects(r, step, term->variance, false, rotated);
  add_taxon(model, taxon, rotated);
  multiply_effects(r, step, term->axes, false, rotated);
  for (size_t a = 0; a < r; a++)
    for (size_t b = 0; b < r; b++)
      term->variance_decrease[a * r + b] +=
          term->sensitivity[a * r + b] * (compute_dot(2, rotated + 2 * a, products + 2 * b) +
                                          compute_dot(2, rotated + 2 * b, products + 2 * a));
}

void add_outcome_hessian(const Model *model, size_t taxon, double *hessian) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis;
  const Pair *covariance = (const Pair *)(term->covariance + 4 * taxon);
  for (size_t a = 0; a < 2 * r; a++)
    for (size_t l = 0; l < r; l++)
      *(Pair *)(hessian + 2 * (a * r + l)) += covariance[a % 2] * term->variance[a / 2 * r + l];
}

// Sets the axes, the weighted P^-1 and its sensitivity from M, which it overwrites. Returns the
// summands of the term that depend on P.
static double profile_precision(const Model *model, double *moments) {
  const OutcomeTerm *term = model->outcome;
  const size_t r = model->problem->n_basis;
  const double weight = model->problem->outcome_weight;
  double *scratch = moments + r * r, *precision = scratch + r * r, total = 0;
  gemm("NN", r, r, r, 1, term->root, r, moments, r, 0, scratch);
  gemm("NN", r, r, r, 1, scratch, r, term->root, r, 0, moments);
  compute_eigenvectors(model, moments, precision);
  for (size_t k = 0; k < r; k++) {
    precision[k] = 0.5 + sqrt(0.25 + max_double(precision[k], 0));
    total += precision[k] - 1 - 0.5 * log(precision[k]);
    scratch[k] = weight / precision[k];
  }
  for (size_t a = 0; a < r; a++)
    for (size_t b = 0; b < r; b++) {
      term->axes[a * r + b] = compute_dot(r, moments + a * r, term->root + b * r);
      term->sensitivity[a * r + b] =
          weight / (precision[a] * precision[b] * (precision[a] + precision[b] - 1));
    }
  multiply_eigenvectors(r, term->axes, scratch, term->variance);
  return total;
}

void evaluate_outcome_term(Model *model) {
  const OutcomeTerm *term = model->outcome;
  const size_t p = model->problem->p, r = model->problem->n_basis;
  const double *effects = model->coef + model->first_effect,
               weight = model->problem->outcome_weight;
  clear_combination(model, model->is_single);
  for (size_t taxon = 0; taxon < p; taxon++)
    if (sum_block_squares(model, model->coef, taxon) > 0)
      add_taxon(model, taxon, effects + 2 * r * taxon);
  double *moments = term->scratch;
  memset(moments, 0, r * r * sizeof(double));
  memset(term->products, 0, 2 * r * p * sizeof(double));
  for (size_t taxon = 0; taxon < p; taxon++) {
    double *products = term->products + 2 * r * taxon;
    add_covariances(model, taxon, products);
    if (sum_block_squares(model, model->coef, taxon) == 0)
      continue;
    for (size_t k = 0; k < r; k++)
      for (size_t l = 0; l < r; l++)
        moments[k * r + l] += compute_dot(2, effects + 2 * (r * taxon + k), products + 2 * l);
  }
  model->loss += weight * (profile_precision(model, moments) -
                           VECTOR->dot(2 * r * p, effects, term->outcome_covariance));
  for (size_t taxon = 0; taxon < p; taxon++) {
    double *products = term->products + 2 * r * taxon, *derivative = term->scratch;
    const size_t start = get_effect_start(model, taxon);
    multiply_effects(r, products, term->variance, false, derivative);
    // A refit fixes the taxa that were not selected at zero, through units of 0.
    for (size_t entry = 0; entry < 2 * r; entry++)
      if (model->unit[start + entry] > 0)
        model->gradient[start + entry] +=
            derivative[entry] - weight * term->outcome_covariance[2 * r * taxon + entry];
    memcpy(derivative, products, 2 * r * sizeof(double));
    multiply_effects(r, derivative, term->axes, false, products);
  }
}

#include "score/score.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"
#include "score/cumulants.h"
#include "score/permutations.h"

#include <string.h>

static const double *get_optional_doubles(SEXP list, const char *name, size_t length) {
  return Rf_isNull(ffi_get_field(list, name)) ? NULL : ffi_get_doubles(list, name, length);
}

static Stratum unpack_stratum(SEXP list) {
  const size_t n = ffi_get_length(list, "scale");
  const bool is_last = Rf_isNull(ffi_get_field(list, "label"));
  return (Stratum){.n_members = n,
                   .n_blocks = is_last ? n : ffi_get_size(list, "n_classes"),
                   .block = is_last ? NULL : ffi_get_labels(list, n),
                   .weight = get_optional_doubles(list, "weight", n),
                   .scale = ffi_get_doubles(list, "scale", n)};
}

static ScoreCoefficients unpack_coefficients(SEXP list, const Stratum *stratum, size_t m) {
  const size_t size = stratum->n_blocks * m;
  return (ScoreCoefficients){.variance = ffi_get_doubles(list, "variance", size),
                             .third = ffi_get_doubles(list, "third", size),
                             .fourth = ffi_get_doubles(list, "fourth", size),
                             .noise = ffi_get_doubles(list, "noise", size),
                             .fourth_squared = get_optional_doubles(list, "fourth_squared", size),
                             .noise_squared = get_optional_doubles(list, "noise_squared", size),
                             .contrast = ffi_get_doubles(list, "contrast", stratum->n_members * m),
                             .squared_contrast =
                                 get_optional_doubles(list, "squared_contrast", size),
                             .fourth_offset = get_optional_doubles(list, "fourth_offset", m),
                             .noise_offset = get_optional_doubles(list, "noise_offset", m),
                             .are_constant = ffi_get_flag(list, "are_constant")};
}

static ScoreDesign unpack_design(SEXP list) {
  SEXP strata = ffi_get_field(list, "strata");
  ScoreDesign design = {.n_strata = (size_t)Rf_xlength(strata)};
  Stratum *unpacked = FFI_NEW(Stratum, design.n_strata);
  for (size_t s = 0; s < design.n_strata; s++) {
    unpacked[s] = unpack_stratum(VECTOR_ELT(strata, (R_xlen_t)s));
    design.n_rows += unpacked[s].n_members;
  }
  if (design.n_rows == 0)
    Rf_error("internal error: the design has no samples");
  design.strata = unpacked;
  design.basis = ffi_get_doubles(list, "basis", FFI_ANY_LENGTH);
  design.n_basis = ffi_get_length(list, "basis") / design.n_rows;
  return design;
}

static ScoreProblem unpack_features(SEXP list) {
  ScoreProblem params = {.design = unpack_design(list)};
  const size_t n = params.design.strata->n_members;
  params.features = Rf_isNull(ffi_get_field(list, "start"))
                        ? (SparseMatrix){.n_rows = ffi_get_size(list, "n_rows"),
                                         .n_columns = ffi_get_length(list, "value") / n,
                                         .value = ffi_get_doubles(list, "value", FFI_ANY_LENGTH)}
                        : ffi_get_sparse(list);
  if (params.features.n_rows != n)
    Rf_error("internal error: the features and the design have different samples");
  return params;
}

static void run_score_task(Task *task, size_t index, void *data) {
  const ScoreProblem *problem = data;
  const size_t end = get_task_end(problem->features.n_columns, index);
  score_features(task, problem, (Range){index, index * COLUMNS_PER_TASK, end});
}

SEXP ffi_residualise_features(SEXP list, SEXP control) {
  ScoreProblem params = unpack_features(list);
  const size_t p = params.features.n_columns;
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)params.design.n_rows, (int)p));
  params.residuals = REAL(result);
  ffi_run(control, count_column_tasks(p), run_score_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

static double *new_zero_matrix(SEXP list, R_xlen_t index, size_t n_rows, size_t n_columns) {
  double *values =
      REAL(SET_VECTOR_ELT(list, index, Rf_allocMatrix(REALSXP, (int)n_rows, (int)n_columns)));
  return n_rows * n_columns == 0 ? values : memset(values, 0, n_rows * n_columns * sizeof *values);
}

// The `squares` and `products` are padded beyond the features, and `dispersion` is rows by tasks.
SEXP ffi_summarise_residuals(SEXP list, SEXP control) {
  ScoreProblem params = unpack_features(list);
  const size_t n = params.design.n_rows, p = params.features.n_columns;
  const size_t n_axes = ffi_get_length(list, "axes") / n;
  SEXP result = PROTECT(FFI_NEW_LIST("squares", "products", "dispersion"));
  params.summary = &(ResidualSummary){n_axes,
                                      ffi_get_doubles(list, "axes", n * n_axes),
                                      ffi_get_doubles(list, "precision", p),
                                      new_zero_matrix(result, 0, 1, p + PANEL_WIDTH),
                                      new_zero_matrix(result, 1, n_axes, p + PANEL_WIDTH),
                                      new_zero_matrix(result, 2, n, count_column_tasks(p))};
  ffi_run(control, count_column_tasks(p), run_score_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

// A cache line of each result.
enum { CONTRASTS_PER_TASK = 8 };

typedef struct {
  CumulantProblem problem;
  ScoreCumulants result;
} CumulantParams;

static void run_cumulant_task(Task *task, size_t index, void *data) {
  const CumulantParams *params = data;
  const size_t first = index * CONTRASTS_PER_TASK, count = params->problem.design->n_contrasts;
  compute_cumulants(task, &params->problem, first, min_size(first + CONTRASTS_PER_TASK, count),
                    &params->result);
}

SEXP ffi_score_features(SEXP list, SEXP control) {
  ScoreProblem params = unpack_features(list);
  const size_t n_strata = params.design.n_strata, p = params.features.n_columns;
  const size_t m = params.design.n_contrasts = ffi_get_size(list, "n_contrasts");
  ScoreCoefficients *coefficients = FFI_NEW(ScoreCoefficients, n_strata);
  params.design.coefficients = coefficients;
  ScoreSums *sums = FFI_NEW(ScoreSums, n_strata);
  params.sums = sums;
  const size_t padded = p + PANEL_WIDTH;
  for (R_xlen_t s = 0; s < (R_xlen_t)n_strata; s++) {
    SEXP fields = VECTOR_ELT(ffi_get_field(list, "coefficients"), s);
    coefficients[s] = unpack_coefficients(fields, params.design.strata + s, m);
    sums[s] = (ScoreSums){.score = FFI_NEW(double, m *padded),
                          .variance = FFI_NEW(double, m *padded),
                          .third = FFI_NEW(double, m *padded),
                          .fourth = FFI_NEW(double, m *padded),
                          .sandwich = FFI_NEW(double, m *padded),
                          .noise = FFI_NEW(double, m *padded),
                          .dispersion = FFI_NEW(double, m *padded),
                          .powers = FFI_NEW(double, 3 * padded)};
  }
  ffi_run(control, count_column_tasks(p), run_score_task, NULL, &params);
  SEXP result = PROTECT(FFI_NEW_LIST("score", "variance", "skewness", "kurtosis", "df", "norm"));
  CumulantParams cumulants = {.problem = {.design = &params.design,
                                          .sums = params.sums,
                                          .residual_df = ffi_get_doubles(list, "df", n_strata),
                                          .n_features = p,
                                          .are_ranks = ffi_get_flag(list, "are_ranks")},
                              .result = {.score = new_zero_matrix(result, 0, m, p),
                                         .variance = new_zero_matrix(result, 1, m, p),
                                         .skewness = new_zero_matrix(result, 2, m, p),
                                         .kurtosis = new_zero_matrix(result, 3, m, p),
                                         .df = new_zero_matrix(result, 4, m, p),
                                         .norm = new_zero_matrix(result, 5, m, p)}};
  ffi_run(control, (m + CONTRASTS_PER_TASK - 1) / CONTRASTS_PER_TASK, run_cumulant_task, NULL,
          &cumulants);
  UNPROTECT(1);
  return result;
}

static void run_rearrangement_task(Task *task, size_t index, void *data) {
  const RearrangementProblem *problem = data;
  permute_contrasts(task, problem, index * COLUMNS_PER_TASK,
                    get_task_end(problem->n_permutations, index));
}

SEXP ffi_permute_contrasts(SEXP list, SEXP control) {
  RearrangementProblem problem = {.design = unpack_design(list),
                                  .n_permutations = ffi_get_size(list, "count"),
                                  .contrasts = ffi_get_doubles(list, "contrasts", FFI_ANY_LENGTH)};
  const ScoreDesign design = problem.design;
  const size_t m = problem.design.n_contrasts = ffi_get_length(list, "contrasts") / design.n_rows;
  problem.targets = ffi_get_ints(list, "targets", design.strata[design.n_strata - 1].n_members);
  problem.draws = FFI_NEW(const double *, design.n_strata);
  for (size_t s = 0; s < design.n_strata; s++)
    problem.draws[s] = ffi_get_doubles(VECTOR_ELT(ffi_get_field(list, "strata"), (R_xlen_t)s),
                                       "draws", design.strata[s].n_blocks * problem.n_permutations);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)m));
  problem.permuted = FFI_NEW(double *, m);
  for (size_t k = 0; k < m; k++)
    problem.permuted[k] =
        new_zero_matrix(result, (R_xlen_t)k, design.n_rows, problem.n_permutations);
  ffi_run(control, count_column_tasks(problem.n_permutations), run_rearrangement_task, NULL,
          &problem);
  UNPROTECT(1);
  return result;
}

typedef struct {
  PermutationProblem problem;
  double *sums, *largest;
} PermutationParams;

enum { PERMUTATIONS_PER_TASK = 128 };

static void run_permutation_task(Task *task, size_t index, void *data) {
  const PermutationParams *params = data;
  const size_t first = index * PERMUTATIONS_PER_TASK, end = first + PERMUTATIONS_PER_TASK;
  const size_t count = params->problem.n_permutations;
  summarise_permutations(task, &params->problem, first, end < count ? end : count, params->sums,
                         params->largest);
}

// `directions` has a list for each: a sparse table, and the permutations' `weights`.
SEXP ffi_summarise_permutations(SEXP list, SEXP control) {
  SEXP directions = ffi_get_field(list, "directions");
  const size_t n_directions = (size_t)Rf_xlength(directions), count = ffi_get_size(list, "count");
  SparseMatrix *features = FFI_NEW(SparseMatrix, n_directions);
  const double **weights = FFI_NEW(const double *, n_directions);
  for (size_t k = 0; k < n_directions; k++) {
    features[k] = ffi_get_sparse(VECTOR_ELT(directions, (R_xlen_t)k));
    weights[k] =
        ffi_get_doubles(VECTOR_ELT(directions, (R_xlen_t)k), "weights", count * features->n_rows);
  }
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)count, 2));
  PermutationParams params = {
      {n_directions, count, features, weights}, REAL(result), REAL(result) + count};
  ffi_run(control, (count + PERMUTATIONS_PER_TASK - 1) / PERMUTATIONS_PER_TASK,
          run_permutation_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

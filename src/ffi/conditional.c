#include "ffi/routines.h"
#include "ffi/sparse.h"
#include "taxa/ridge.h"
#include "taxa/variance.h"

static void run_ridge_step(void *control, size_t n_tasks, TaskFunction task, void *params) {
  ffi_run(control, n_tasks, task, NULL, params);
}

SEXP ffi_fit_conditional_ridge(SEXP list, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(list);
  const size_t n = table.n_rows, p = table.n_columns;
  const size_t n_basis = ffi_get_length(list, "basis") / n;
  const size_t n_outcomes = ffi_get_length(list, "outcomes") / n;
  const RidgeProblem problem = {.abundance = &table,
                                .scale = ffi_get_doubles(list, "scale", 2 * p),
                                .n_basis = n_basis,
                                .n_outcomes = n_outcomes,
                                .n_units = ffi_get_length(list, "unit_start") - 1,
                                .basis = ffi_get_doubles(list, "basis", n * n_basis),
                                .outcomes = ffi_get_doubles(list, "outcomes", n * n_outcomes),
                                .unit_start = ffi_get_ints(list, "unit_start", FFI_ANY_LENGTH),
                                .unit_rows = ffi_get_ints(list, "unit_rows", n)};
  const size_t block_length = count_block_entries(problem.unit_start, problem.n_units);
  SEXP result = PROTECT(FFI_NEW_LIST("prior", "outcome_residuals", "taxon_residuals",
                                     "coefficients", "unit_covariances"));
  const RidgeResult fields = {ffi_new_doubles(result, "prior", p),
                              ffi_new_doubles(result, "outcome_residuals", n * n_outcomes),
                              ffi_new_doubles(result, "taxon_residuals", 2 * n * p),
                              ffi_new_doubles(result, "coefficients", 2 * p * n_outcomes),
                              ffi_new_doubles(result, "unit_covariances", block_length)};
  fit_conditional_ridge(&problem, fields, FFI_RESERVE(double, get_ridge_workspace_size(&table)),
                        run_ridge_step, control);
  UNPROTECT(1);
  return result;
}

typedef struct {
  ScoreSamples samples;
  size_t p;
  const double *residuals, *taxon_coefficients, *min_noise;
  Symmetric *sandwich, *model;
  double *noise;
} VarianceParams;

// Each task takes a block of taxa, for one column of the outcome.
static void run_variance_task(Task *task, size_t index, void *data) {
  const VarianceParams *params = data;
  const size_t block_count = count_column_tasks(params->p);
  const size_t column = index / block_count, block = index % block_count;
  ScoreSamples samples = params->samples;
  samples.outcome += column * samples.n;
  samples.min_noise = params->min_noise[column];
  samples.outcome_sd += column * samples.n;
  for (size_t j = block * COLUMNS_PER_TASK; j < get_task_end(params->p, block); j++) {
    const size_t test = column * params->p + j;
    params->noise[test] = compute_score_variances(
        task, &samples, params->residuals + 2 * j * samples.n,
        params->taxon_coefficients + 2 * test, params->sandwich + test, params->model + test);
  }
}

SEXP ffi_compute_score_variances(SEXP list, SEXP control) {
  const size_t n = ffi_get_length(list, "group"), p = ffi_get_size(list, "p");
  const size_t columns = ffi_get_size(list, "columns");
  VarianceParams params = {
      .samples = {.n = n,
                  .n_groups = ffi_get_size(list, "n_groups"),
                  .group = ffi_get_ints(list, "group", n),
                  .outcome = ffi_get_doubles(list, "outcome", n * columns),
                  .outcome_sd = ffi_get_doubles(list, "outcome_sd", n * columns)},
      .p = p,
      .min_noise = ffi_get_doubles(list, "min_noise", columns),
      .residuals = ffi_get_doubles(list, "residuals", 2 * n * p),
      .taxon_coefficients = ffi_get_doubles(list, "taxon_coefficients", 2 * p * columns)};
  SEXP result = PROTECT(FFI_NEW_LIST("sandwich", "model", "noise"));
  params.sandwich = (Symmetric *)ffi_new_doubles(result, "sandwich", 3 * p * columns);
  params.model = (Symmetric *)ffi_new_doubles(result, "model", 3 * p * columns);
  params.noise = ffi_new_doubles(result, "noise", p * columns);
  ffi_run(control, columns * count_column_tasks(p), run_variance_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

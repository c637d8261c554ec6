#include "family/table.h"
#include "ffi/routines.h"
#include "solve/null.h"
#include "solve/path.h"

static Problem unpack_table(SEXP list) {
  const size_t n = ffi_get_size(list, "n"), p = ffi_get_length(list, "shift");
  const int *start = ffi_get_ints(list, "start", p + 1);
  const Problem problem = {.n = n,
                           .p = p,
                           .n_covariates = ffi_get_length(list, "covariates") / n,
                           .n_basis = ffi_get_length(list, "basis") / n,
                           .start = start,
                           .row = ffi_get_ints(list, "row", (size_t)start[p]),
                           .value = ffi_get_doubles(list, "value", (size_t)start[p]),
                           .shift = ffi_get_doubles(list, "shift", p),
                           .centre = ffi_get_doubles(list, "centre", 2 * p),
                           .scale = ffi_get_doubles(list, "scale", 2 * p),
                           .covariates = ffi_get_doubles(list, "covariates", FFI_ANY_LENGTH),
                           .basis = ffi_get_doubles(list, "basis", FFI_ANY_LENGTH),
                           .reference = ffi_get_length(list, "reference") > 0
                                            ? ffi_get_doubles(list, "reference", 2 * n)
                                            : NULL,
                           .family = find_family(ffi_get_string(list, "kernel")),
                           .distribution = ffi_get_string(list, "distribution"),
                           .truncation = ffi_get_double(list, "truncation"),
                           .zero_inflated = ffi_get_flag(list, "zero_inflated"),
                           .covariate_ridge = ffi_get_double(list, "covariate_ridge")};
  if (problem.family == NULL)
    Rf_error("internal error: unknown kernel");
  return problem;
}

static Problem unpack_problem(SEXP list) {
  Problem problem = unpack_table(list);
  const size_t p = problem.p, unpenalised = p * count_unpenalised(&problem);
  problem.null_coef = ffi_get_doubles(list, "null_coef", unpenalised);
  problem.offset_coef =
      ffi_get_doubles(list, "offset_coef", needs_offsets(&problem) ? unpenalised : 0);
  problem.curvature = ffi_get_doubles(list, "curvature", 2 * p);
  problem.score_sd = ffi_get_doubles(list, "score_sd", p);
  problem.effect_metric = ffi_get_doubles(list, "effect_metric", 2 * p);
  problem.response_metric = ffi_get_doubles(list, "response_metric", 2 * p);
  problem.regressor_metric = ffi_get_doubles(list, "regressor_metric", 2 * p);
  problem.effect_axes =
      ffi_get_length(list, "effect_axes") > 0 ? ffi_get_doubles(list, "effect_axes", 2 * p) : NULL;
  if (ffi_get_length(list, "fixed_effects") > 0)
    problem.fixed_effects = ffi_get_doubles(list, "fixed_effects", 2 * problem.n_basis * p);
  problem.outcome_weight = ffi_get_double(list, "outcome_weight");
  problem.joint_likelihood = ffi_get_flag(list, "joint_likelihood");
  problem.hierarchical = ffi_get_flag(list, "hierarchical");
  return problem;
}

static const Point *unpack_point(SEXP list, const Problem *problem) {
  const size_t n_edges = ffi_get_length(list, "endpoints") / 2;
  const size_t length = problem->p * (1 + 2 * count_dense_features(problem)) + 4 * n_edges;
  Point *point = FFI_NEW(Point, 1);
  *point = (Point){n_edges, ffi_get_doubles(list, "coef", length),
                   ffi_get_indices(list, "endpoints", 2 * n_edges, problem->p)};
  return point;
}

typedef struct {
  Problem problem;
  double tolerance;
  NullFit buffers;
} NullParams;

static void run_null_task(Task *task, size_t index, void *data) {
  const NullParams *params = (const NullParams *)data + index;
  fit_null_model(task, &params->problem, params->tolerance, params->buffers);
}

SEXP ffi_fit_null_models(SEXP args, SEXP control) {
  const size_t count = (size_t)Rf_xlength(args);
  NullParams *tasks = FFI_NEW(NullParams, count);
  SEXP fits = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
  for (size_t k = 0; k < count; k++) {
    const Problem problem = unpack_table(VECTOR_ELT(args, (R_xlen_t)k));
    const size_t unpenalised = problem.p * count_unpenalised(&problem);
    SEXP fit = SET_VECTOR_ELT(fits, (R_xlen_t)k,
                              FFI_NEW_LIST("null_coef", "offset_coef", "curvature", "score_sd"));
    tasks[k] = (NullParams){
        problem,
        ffi_get_double(VECTOR_ELT(args, (R_xlen_t)k), "tolerance"),
        {ffi_new_doubles(fit, "null_coef", unpenalised),
         ffi_new_doubles(fit, "offset_coef", needs_offsets(&problem) ? unpenalised : 0),
         ffi_new_doubles(fit, "curvature", 2 * problem.p),
         ffi_new_doubles(fit, "score_sd", problem.p)}};
  }
  ffi_run(control, count, run_null_task, NULL, tasks);
  UNPROTECT(1);
  return fits;
}

typedef struct {
  Problem problem;
  double lambda_edges;
  Lambda max_lambda;
} MaxPenaltyParams;

static void run_max_penalty_task(Task *task, size_t index, void *data) {
  (void)index;
  MaxPenaltyParams *params = data;
  params->max_lambda = compute_max_penalties(task, &params->problem, params->lambda_edges);
}

SEXP ffi_compute_max_penalties(SEXP args, SEXP control) {
  MaxPenaltyParams params = {
      unpack_problem(ffi_get_field(args, "problem")), ffi_get_double(args, "lambda_edges"), {0, 0}};
  ffi_run(control, 1, run_max_penalty_task, NULL, &params);
  SEXP result = PROTECT(FFI_NEW_LIST("taxa", "edges"));
  *ffi_new_doubles(result, "taxa", 1) = params.max_lambda.taxa;
  *ffi_new_doubles(result, "edges", 1) = params.max_lambda.edges;
  UNPROTECT(1);
  return result;
}

typedef struct {
  size_t count;
  Path *paths;
} PathParams;

static void run_path_task(Task *task, size_t index, void *data) {
  solve_path(task, &((PathParams *)data)->paths[index]);
}

static SEXP pack_point(const SolvedPoint *solved, const Problem *problem) {
  const Point point = solved->point;
  const int p = (int)problem->p, n_edges = (int)point.n_edges;
  SEXP list = PROTECT(FFI_NEW_LIST("unpenalised", "effects", "edges", "endpoints", "status",
                                   "n_edges", "residual", "loss", "penalty"));
  SET_VECTOR_ELT(list, 0, Rf_allocMatrix(REALSXP, (int)count_unpenalised(problem), p));
  SET_VECTOR_ELT(list, 1, Rf_alloc3DArray(REALSXP, 2, (int)problem->n_basis, p));
  SET_VECTOR_ELT(list, 2, Rf_allocMatrix(REALSXP, 4, n_edges));
  const double *coef = point.coef;
  for (R_xlen_t field = 0; field < 3; field++) {
    double *values = REAL(VECTOR_ELT(list, field));
    for (R_xlen_t k = 0, length = XLENGTH(VECTOR_ELT(list, field)); k < length; k++)
      values[k] = *coef++;
  }
  int *endpoints = INTEGER(SET_VECTOR_ELT(list, 3, Rf_allocMatrix(INTSXP, 2, n_edges)));
  for (size_t k = 0; k < 2 * point.n_edges; k++)
    endpoints[k] = point.endpoints[k] + 1;
  const char *statuses[] = {"converged", "stopped", "diverged"};
  SET_VECTOR_ELT(list, 4, Rf_mkString(statuses[solved->convergence.status]));
  *ffi_new_ints(list, "n_edges", 1) = (int)solved->n_edges;
  *ffi_new_doubles(list, "residual", 1) = solved->convergence.residual;
  *ffi_new_doubles(list, "loss", 1) = solved->loss;
  *ffi_new_doubles(list, "penalty", 1) = solved->penalty;
  UNPROTECT(1);
  return list;
}

static SEXP collect_paths(void *data) {
  const PathParams *params = data;
  SEXP paths = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)params->count));
  for (size_t k = 0; k < params->count; k++) {
    const Path *path = &params->paths[k];
    SEXP points =
        SET_VECTOR_ELT(paths, (R_xlen_t)k, Rf_allocVector(VECSXP, (R_xlen_t)path->length));
    for (size_t index = 0; index < path->length; index++)
      SET_VECTOR_ELT(points, (R_xlen_t)index, pack_point(&path->points[index], path->problem));
  }
  UNPROTECT(1);
  return paths;
}

SEXP ffi_solve_paths(SEXP args, SEXP control) {
  const size_t count = (size_t)Rf_xlength(args);
  PathParams paths = {count, FFI_NEW(Path, count)};
  Problem *problems = FFI_NEW(Problem, count);
  for (size_t k = 0; k < count; k++) {
    SEXP list = VECTOR_ELT(args, (R_xlen_t)k);
    const size_t length = ffi_get_length(list, "lambda_taxa");
    problems[k] = unpack_problem(ffi_get_field(list, "problem"));
    paths.paths[k] = (Path){.problem = &problems[k],
                            .solver = find_solver(ffi_get_string(list, "solver")),
                            .length = length,
                            .lambda_taxa = ffi_get_doubles(list, "lambda_taxa", length),
                            .lambda_edges = ffi_get_doubles(list, "lambda_edges", length),
                            .tolerance = ffi_get_double(list, "tolerance"),
                            .max_edges = ffi_get_double(list, "max_edges"),
                            .seed = ffi_get_double(list, "seed"),
                            .refit_ridge = ffi_get_double(list, "refit_ridge"),
                            .refit_only = ffi_get_flag(list, "refit_only"),
                            .keep_definite = ffi_get_flag(list, "keep_definite"),
                            .keep_edges = ffi_get_flag(list, "keep_edges")};
    if (ffi_get_length(list, "start") > 0)
      paths.paths[k].start = unpack_point(ffi_get_field(list, "start"), &problems[k]);
    if (paths.paths[k].solver == NULL)
      Rf_error("internal error: unknown solver");
  }
  return ffi_run(control, count, run_path_task, collect_paths, &paths);
}

typedef struct {
  Problem problem;
  const Point *point;
  double *gradients;
} GradientParams;

static void run_gradient_task(Task *task, size_t index, void *data) {
  (void)index;
  const GradientParams *params = data;

  compute_sample_gradients(task, &params->problem, params->point, params->gradients);
}

SEXP ffi_compute_sample_gradients(SEXP args, SEXP control) {
  const Problem problem = unpack_problem(ffi_get_field(args, "problem"));
  SEXP result = PROTECT(Rf_alloc3DArray(REALSXP, (int)problem.n, (int)problem.p, 3));
  GradientParams params = {problem, unpack_point(args, &problem), REAL(result)};
  ffi_run(control, 1, run_gradient_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

#include "predict/elastic-net.h"
#include "ffi/entries.h"
#include "ffi/routines.h"

static ElasticProblem unpack_problem(SEXP list) {
  const EntryTable table = ffi_get_entries(list, "entries");
  return (ElasticProblem){table,
                          ffi_get_doubles(list, "maps", 4 * table.p),
                          ffi_get_length(list, "fixed") / table.n,
                          ffi_get_length(list, "responses") / table.n,
                          ffi_get_doubles(list, "fixed", FFI_ANY_LENGTH),
                          ffi_get_doubles(list, "responses", FFI_ANY_LENGTH)};
}

typedef struct {
  size_t count;
  ElasticProblem *problems;
  ElasticPath *paths;
} ElasticParams;

static void run_path_task(Task *task, size_t index, void *data) {
  const ElasticParams *params = data;
  ElasticPath *path = &params->paths[index];
  path->points = TASK_RESULT(task, ElasticPoint, path->length);
  solve_elastic_path(task, &params->problems[index], path);
}

static void pack_path(const ElasticPath *path, size_t size, SEXP list) {
  int *n_taxa = ffi_new_ints(list, "n_taxa", path->length);
  double *residual = ffi_new_doubles(list, "residual", path->length);
  double *objective = ffi_new_doubles(list, "objective", path->length);
  double *variance = ffi_new_doubles(list, "variance", path->length);
  double *explained = ffi_new_doubles(list, "explained", path->length);
  size_t total = 0;
  for (size_t k = 0; k < path->length; k++)
    total += path->points[k].n_taxa;
  int *taxa = ffi_new_ints(list, "taxa", total);
  double *coefs = ffi_new_doubles(list, "coefs", size * total);
  for (size_t k = 0; k < path->length; k++) {
    const ElasticPoint *point = &path->points[k];
    n_taxa[k] = (int)point->n_taxa;
    residual[k] = point->residual;
    objective[k] = point->objective;
    variance[k] = point->variance;
    explained[k] = point->explained;
    for (size_t index = 0; index < point->n_taxa; index++)
      *taxa++ = point->taxa[index] + 1;
    for (size_t index = 0; index < size * point->n_taxa; index++)
      *coefs++ = point->coefs[index];
  }
}

static SEXP collect_paths(void *data) {
  const ElasticParams *params = data;
  SEXP paths = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)params->count));
  for (size_t k = 0; k < params->count; k++) {
    pack_path(&params->paths[k], 2 * params->problems[k].n_responses,
              SET_VECTOR_ELT(paths, (R_xlen_t)k,
                             FFI_NEW_LIST("n_taxa", "residual", "objective", "variance",
                                          "explained", "taxa", "coefs")));
  }
  UNPROTECT(1);
  return paths;
}

SEXP ffi_solve_elastic_paths(SEXP args, SEXP control) {
  const size_t count = (size_t)Rf_xlength(args);
  ElasticParams params = {count, FFI_NEW(ElasticProblem, count), FFI_NEW(ElasticPath, count)};
  for (size_t k = 0; k < count; k++) {
    SEXP list = VECTOR_ELT(args, (R_xlen_t)k);
    const size_t length = ffi_get_length(list, "lambda");
    params.problems[k] = unpack_problem(list);
    params.paths[k] = (ElasticPath){length,
                                    ffi_get_doubles(list, "lambda", length),
                                    ffi_get_doubles(list, "ridge", length),
                                    ffi_get_double(list, "tolerance"),
                                    ffi_get_size(list, "max_taxa"),
                                    NULL};
  }
  return ffi_run(control, count, run_path_task, collect_paths, &params);
}

// The entry point for KLIEP paths: one task for each training set.
#include "kliep/kliep.h"
#include "ffi/routines.h"

#include <string.h>

typedef struct {
  KliepData data;
  const double *lambda;
  size_t n_lambda;
  double *coefficients;
  int *solved_count;
} KliepParams;

static void run_path_task(Task *task, size_t index, void *tasks) {
  const KliepParams *params = (const KliepParams *)tasks + index;
  *params->solved_count = (int)solve_kliep_path(task, &params->data, params->lambda,
                                                params->n_lambda, params->coefficients);
}

SEXP ffi_solve_kliep_path(SEXP args, SEXP control) {
  const size_t n_sets = ffi_get_length(args, "sets"), n_lambda = ffi_get_length(args, "lambda");
  KliepParams *tasks = (KliepParams *)R_alloc(n_sets, sizeof *tasks);
  SEXP paths = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)n_sets));
  for (size_t k = 0; k < n_sets; k++) {
    SEXP set = VECTOR_ELT(ffi_get_field(args, "sets"), (R_xlen_t)k);
    SEXP controls = ffi_get_field(set, "controls");
    const size_t n = (size_t)Rf_nrows(controls), q = (size_t)Rf_ncols(controls);
    if (n == 0)
      Rf_error("internal error: no controls");
    SEXP path = FFI_NEW_LIST("coefficients", "solved");
    SET_VECTOR_ELT(paths, (R_xlen_t)k, path);
    tasks[k] = (KliepParams){
        {n, q, ffi_get_doubles(set, "controls", n * q), ffi_get_double(set, "tolerance")},
        ffi_get_doubles(args, "lambda", n_lambda),
        n_lambda,
        ffi_new_doubles(path, "coefficients", q * n_lambda),
        ffi_new_ints(path, "solved", 1)};
    memset(tasks[k].coefficients, 0, q * n_lambda * sizeof(double));
  }
  ffi_run(control, n_sets, run_path_task, NULL, tasks);
  UNPROTECT(1);
  return paths;
}

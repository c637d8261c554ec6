#include "features/quantiles.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"

typedef struct {
  GroupedValues values;
  double probability, *quantiles;
} QuantileParams;

static void run_quantile_task(Task *task, size_t index, void *data) {
  (void)index;
  const QuantileParams *params = data;
  compute_group_quantiles(task, &params->values, params->probability, params->quantiles);
}

SEXP ffi_compute_group_quantiles(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  const bool by_row = ffi_get_flag(args, "by_row");
  const double *divisor = ffi_get_doubles(args, "divisor", by_row ? table.n_columns : table.n_rows);
  SEXP result =
      PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)(by_row ? table.n_rows : table.n_columns)));
  QuantileParams params = {{table, by_row, divisor, ffi_get_double(args, "lower_bound")},
                           ffi_get_double(args, "probability"),
                           REAL(result)};
  ffi_run(control, 1, run_quantile_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

SEXP ffi_compute_quantile_shifts(SEXP args, SEXP control) {
  (void)control;
  const size_t n_groups = ffi_get_length(args, "start") - 1;
  const int *start = ffi_get_ints(args, "start", n_groups + 1);
  const size_t n = (size_t)start[n_groups];
  const SortedGroups groups = {n_groups, start, ffi_get_doubles(args, "value", n),
                               ffi_get_doubles(args, "weight", n)};
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)n));
  compute_quantile_shifts(&groups, FFI_NEW(double, 2 * n), FFI_NEW(int, n_groups), REAL(result));
  UNPROTECT(1);
  return result;
}

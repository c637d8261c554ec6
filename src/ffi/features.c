#include "features/offsets.h"
#include "features/ranks.h"
#include "features/thinning.h"
#include "features/units.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"

#include <string.h>

// The table is transposed: each column is a sample.
SEXP ffi_find_read_units(SEXP list, SEXP control) {
  (void)control;
  const SparseMatrix table = ffi_get_sparse(list);
  const bool requires_all = ffi_get_flag(list, "requires_all");
  SEXP result = PROTECT(FFI_NEW_LIST("smallest", "count"));
  double *smallest = ffi_new_doubles(result, "smallest", table.n_columns);
  double *count = ffi_new_doubles(result, "count", table.n_columns);
  for (size_t i = 0; i < table.n_columns; i++) {
    const double *values = table.value + table.start[i];
    const size_t length = (size_t)(table.start[i + 1] - table.start[i]);
    smallest[i] = length > 0 ? values[0] : 1;
    for (size_t k = 0; k < length; k++)
      smallest[i] = values[k] < smallest[i] ? values[k] : smallest[i];
    // The search is slow where it fails, and one failure may already decide for the table.
    const bool is_decided = requires_all && i > 0 && count[i - 1] == 0;
    count[i] = is_decided ? 0 : find_smallest_count(length, values, smallest[i]);
  }
  UNPROTECT(1);
  return result;
}

SEXP ffi_hash_uniforms(SEXP list, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(list);
  const size_t length = count_entries(&table);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)length));
  EntryHashes hashes = {table, FFI_NEW(uint64_t, table.n_rows), FFI_NEW(uint64_t, table.n_columns),
                        REAL(result)};
  ffi_run_ranges(control, table.n_rows, length, hash_rows, &hashes);
  ffi_run_ranges(control, table.n_columns, length, hash_columns, &hashes);
  ffi_run_ranges(control, table.n_rows, length, hash_rows, &hashes);
  ffi_run_ranges(control, table.n_columns, length, hash_entries, &hashes);
  UNPROTECT(1);
  return result;
}

typedef struct {
  SparseMatrix table;
  bool by_entry, censors;
  const double *rates; // for each sample, or for each entry if `by_entry`
  const double *draws; // each entry's minimum rate if it `censors`, or else its uniform number
  double min_count, *reduced;
} DepthParams;

static void run_depth_task(Task *task, size_t index, void *data) {
  (void)task;
  const DepthParams params = *(const DepthParams *)data;
  const SparseMatrix table = params.table;
  const int end = table.start[get_task_end(table.n_columns, index)];
  for (int k = table.start[index * COLUMNS_PER_TASK]; k < end; k++) {
    const double rate = params.rates[params.by_entry ? k : table.row[k]], value = table.value[k];
    const double draw = params.censors ? value * rate * (rate >= params.draws[k])
                                       : thin_count(value, rate, params.draws[k]);
    params.reduced[k] = draw < params.min_count ? 0 : draw;
  }
}

SEXP ffi_reduce_depth(SEXP list, SEXP control) {
  DepthParams params = {.table = ffi_get_sparse(list),
                        .by_entry = ffi_get_flag(list, "by_entry"),
                        .censors = ffi_get_flag(list, "censors")};
  const size_t length = count_entries(&params.table);
  params.rates = ffi_get_doubles(list, "rate", params.by_entry ? length : params.table.n_rows);
  params.draws = ffi_get_doubles(list, params.censors ? "min_rate" : "uniform", length);
  params.min_count = params.censors ? 0 : ffi_get_double(list, "min_count");
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)length));
  params.reduced = REAL(result);
  ffi_run(control, count_column_tasks(params.table.n_columns), run_depth_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  RankProblem problem;
  double *ranks;
} RankParams;

static void run_rank_task(Task *task, size_t index, void *data) {
  const RankParams *params = data;
  rank_columns(task, &params->problem, index * COLUMNS_PER_TASK,
               get_task_end(params->problem.table->n_columns, index), params->ranks);
}

SEXP ffi_rank_entries(SEXP list, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(list);
  RankParams params = {.problem = {.table = &table,
                                   .scale = ffi_get_doubles(list, "scale", table.n_rows),
                                   .stratum = ffi_get_labels(list, table.n_rows),
                                   .n_strata = ffi_get_size(list, "n_classes"),
                                   .zero_weight = ffi_get_double(list, "zero_weight")}};
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)count_entries(&table)));
  params.ranks = REAL(result);
  ffi_run(control, count_column_tasks(table.n_columns), run_rank_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

SEXP ffi_refine_offsets(SEXP list, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(list);
  const size_t n = table.n_rows, p = table.n_columns, length = count_entries(&table);
  const size_t n_strata = ffi_get_size(list, "n_classes");
  const double *initial = ffi_get_doubles(list, "initial", n);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)n));
  OffsetProblem problem = {.table = table,
                           .weight = ffi_get_doubles(list, "weight", p),
                           .stratum = ffi_get_labels(list, n),
                           .n_strata = n_strata,
                           .offsets = memcpy(REAL(result), initial, n * sizeof *initial),
                           .groups = FFI_NEW(EntryGroup, (p * n_strata)),
                           .row = FFI_RESERVE(int, length),
                           .log_value = FFI_RESERVE(double, length)};
  ffi_run_ranges(control, p, length, collect_entry_groups, &problem);
  for (int iteration = 0; iteration < OFFSET_ITERATIONS; iteration++) {
    ffi_run_ranges(control, p, length, summarise_entry_groups, &problem);
    ffi_run_ranges(control, n, length, update_offsets, &problem);
  }
  UNPROTECT(1);
  return result;
}

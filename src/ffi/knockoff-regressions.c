// Entry points for the regressions that give knockoff statistics.
#include "base/vector.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"
#include "knockoff/nodes.h"
#include "knockoff/spanning-tree.h"
#include "knockoff/standardise.h"

#include <string.h>

typedef struct {
  SparseMatrix table;
  size_t count, n_unpenalised;
  const int *source;
  const double *weights, *unpenalised;
  double *x, *scale, *projection;
} StandardiseParams;

// The range is one of sources, since a column depends on the previous one of its source.
static void standardise_columns(Task *task, Range range, void *data) {
  (void)task;
  const StandardiseParams params = *(const StandardiseParams *)data;
  const SparseMatrix table = params.table;
  const size_t n = table.n_rows;
  const int *source = params.source;
  for (size_t c = 0; c < params.count; c++) {
    if ((size_t)source[c] <= range.first || (size_t)source[c] > range.end)
      continue;
    double *x = memset(params.x + c * n, 0, n * sizeof(double));
    for (int k = table.start[source[c] - 1]; k < table.start[source[c]]; k++)
      x[table.row[k]] = params.weights[2 * c] * table.value[k] + params.weights[2 * c + 1];
    const double *previous = c > 0 && source[c] == source[c - 1] ? x - n : NULL;
    params.scale[c] = standardise_column(n, params.n_unpenalised, params.unpenalised, previous, x,
                                         params.projection + c);
  }
}

// Column c is a weighted sum of the values and the presences in column source[c] of a sparse table.
SEXP ffi_standardise_columns(SEXP args, SEXP control) {
  const SparseMatrix table = ffi_get_sparse(args);
  const size_t n = table.n_rows, count = ffi_get_length(args, "source");
  const size_t n_unpenalised = ffi_get_length(args, "unpenalised") / n;
  SEXP list = PROTECT(FFI_NEW_LIST("x", "scale", "projection"));
  StandardiseParams params = {
      table,
      count,
      n_unpenalised,
      ffi_get_ints(args, "source", count),
      ffi_get_doubles(args, "weights", 2 * count),
      ffi_get_doubles(args, "unpenalised", n * n_unpenalised),
      REAL(SET_VECTOR_ELT(list, 0, Rf_allocMatrix(REALSXP, (int)n, (int)count))),
      ffi_new_doubles(list, "scale", count),
      ffi_new_doubles(list, "projection", count)};
  ffi_run_ranges(control, table.n_columns, n * count, standardise_columns, &params);
  UNPROTECT(1);
  return list;
}

// Converts a matrix to padded single-precision columns, times `scale` unless that is NULL. R frees
// them after the call.
static const float *read_columns(SEXP args, const char *name, size_t n, size_t width,
                                 const double *scale) {
  const size_t rows = pad_simd_length(n);
  const double *values = ffi_get_doubles(args, name, n * width);
  float *columns = (float *)R_alloc(rows * width, sizeof(float));
  double *padded = FFI_NEW(double, rows);
  for (size_t c = 0; c < width; c++) {
    memcpy(padded, values + c * n, n * sizeof(double));
    VECTOR->convert_to_floats(rows, scale == NULL ? 1 : scale[c], padded, columns + c * rows);
  }
  return columns;
}

typedef struct {
  size_t rows, count;
  const float *x;
  int *order;
} TreeParams;

static void run_tree_task(Task *task, size_t index, void *data) {
  (void)index;
  const TreeParams *params = data;
  order_by_spanning_tree(task, params->rows, params->count, params->x, params->order);
}

SEXP ffi_order_by_spanning_tree(SEXP args, SEXP control) {
  const size_t n = ffi_get_size(args, "n"), count = ffi_get_length(args, "x") / n;
  SEXP order = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)count));
  TreeParams params = {pad_simd_length(n), count, read_columns(args, "x", n, count, NULL),
                       INTEGER(order)};
  ffi_run(control, 1, run_tree_task, NULL, &params);
  UNPROTECT(1);
  return order;
}

static OutcomeFamily read_family(SEXP args) {
  static const char *const names[] = {"gaussian", "poisson", "multinomial", "adjacent",
                                      "cumulative"};
  for (OutcomeFamily family = OUTCOME_GAUSSIAN; family <= OUTCOME_CUMULATIVE; family++)
    if (strcmp(ffi_get_string(args, "family"), names[family]) == 0)
      return family;
  Rf_error("internal error: unknown outcome family");
}

static RegressionSet read_regression_set(SEXP args) {
  const size_t n = ffi_get_size(args, "n"), n_nodes = ffi_get_length(args, "widths");
  RegressionSet set = {.n = n,
                       .n_taxa = ffi_get_length(args, "first_column") - 1,
                       .n_unpenalised = ffi_get_length(args, "unpenalised") / n,
                       .first_column = ffi_get_ints(args, "first_column", FFI_ANY_LENGTH),
                       .unpenalised = read_columns(args, "unpenalised", n,
                                                   ffi_get_length(args, "unpenalised") / n, NULL),
                       .is_network = ffi_get_flag(args, "is_network"),
                       .family = read_family(args),
                       .y = ffi_get_doubles(args, "y", FFI_ANY_LENGTH),
                       .response_column = ffi_get_ints(args, "response_column", n_nodes),
                       .widths = ffi_get_ints(args, "widths", n_nodes)};
  const size_t width = (size_t)set.first_column[set.n_taxa];
  set.x = read_columns(args, "x", n, width, ffi_get_doubles(args, "column_scale", width));
  const size_t copy_size = pad_simd_length(n) * width;
  set.n_copies = ffi_get_size(args, "n_copies");
  if (ffi_get_length(args, "permutations") > 0)
    set.permutations = ffi_get_ints(args, "permutations", n * n_nodes);
  else
    set.copies = (const float *)ffi_get_ints(args, "copies", copy_size * set.n_copies);
  if (ffi_get_length(args, "resampling_shift") > 0) {
    set.resampling_shift = read_columns(args, "resampling_shift", n, width, NULL);
    set.update_start = ffi_get_ints(args, "update_start", width + 1);
    set.update_column = ffi_get_ints(args, "update_column", (size_t)set.update_start[width]);
    set.update_weight = ffi_get_doubles(args, "update_weight", (size_t)set.update_start[width]);
  }
  return set;
}

typedef struct {
  RegressionSet set;
  size_t n_nodes;
  StoppingRules rules;
  double penalty_multiplier;
  NodeResult *results;
} StatisticParams;

static void run_entry_task(Task *task, size_t node, void *data) {
  StatisticParams *params = data;
  params->results[node] = compute_node_entry_statistics(task, &params->set, node, &params->rules);
  task_advance(task, 1);
}

static void run_group_task(Task *task, size_t node, void *data) {
  StatisticParams *params = data;
  params->results[node] = compute_node_group_statistics(
      task, &params->set, node, params->penalty_multiplier, params->rules.tolerance);
  task_advance(task, 1);
}

static SEXP collect_statistics(void *data) {
  const StatisticParams *params = data;
  size_t total = 0;
  for (size_t k = 0; k < params->n_nodes; k++)
    total += params->results[k].count;
  SEXP list = PROTECT(FFI_NEW_LIST("node", "taxon", "w", "effect", "converged"));
  int *node = ffi_new_ints(list, "node", total), *taxon = ffi_new_ints(list, "taxon", total);
  double *w = ffi_new_doubles(list, "w", total);
  double *effect = ffi_new_doubles(list, "effect", 2 * total);
  int *converged = ffi_new_ints(list, "converged", params->n_nodes);
  for (size_t k = 0, index = 0; k < params->n_nodes; k++) {
    const NodeResult *result = params->results + k;
    for (size_t r = 0; r < result->count; r++, index++) {
      node[index] = (int)k + 1;
      taxon[index] = result->taxon[r] + 1;
      w[index] = result->w[r];
      memcpy(effect + 2 * index, result->effect + 2 * r, 2 * sizeof(double));
    }
    converged[k] = result->converged;
  }
  UNPROTECT(1);
  return list;
}

SEXP ffi_compute_knockoff_statistics(SEXP args, SEXP control) {
  const size_t n_nodes = ffi_get_length(args, "widths");
  StatisticParams params = {.set = read_regression_set(args),
                            .n_nodes = n_nodes,
                            .rules = {.tolerance = ffi_get_double(args, "tolerance")},
                            .results = FFI_NEW(NodeResult, n_nodes)};
  if (ffi_get_flag(args, "is_group_lasso")) {
    params.penalty_multiplier = ffi_get_double(args, "penalty_multiplier");
    return ffi_run(control, n_nodes, run_group_task, collect_statistics, &params);
  }
  params.rules.min_penalty_ratio = ffi_get_double(args, "min_penalty_ratio");
  params.rules.min_penalty = ffi_get_double(args, "min_penalty");
  params.rules.fdr = ffi_get_double(args, "fdr");
  params.rules.offset = ffi_get_double(args, "offset");
  return ffi_run(control, n_nodes, run_entry_task, collect_statistics, &params);
}

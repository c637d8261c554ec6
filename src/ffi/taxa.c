#include "ffi/routines.h"
#include "ffi/sparse.h"
#include "taxa/effects.h"

#include <string.h>

typedef struct {
  SparseMatrix table;
  ModelMatrix model;
  const double *offset, *leverage;
  double min_count;
  // Each sample's source table, and which tables measured each taxon.
  size_t n_sources;
  const int *source, *is_measured;
  // For effects, the tested column. For interactions, the directions.
  size_t column, n_directions;
  TaxonEffects *effects;
  const double *directions;
  double *scores, *variances;
} EffectParams;

static EffectParams unpack_effect_params(SEXP list) {
  const SparseMatrix table = ffi_get_sparse(list);
  const size_t n = table.n_rows, q = ffi_get_length(list, "ridge");
  return (EffectParams){
      .table = table,
      .model = {.n = n,
                .n_columns = q,
                .n_patterns = ffi_get_length(list, "x") / q,
                .n_clusters = ffi_get_size(list, "n_clusters"),
                .pattern = ffi_get_ints(list, "pattern", n),
                .cluster = ffi_get_ints(list, "cluster", n),
                .x = ffi_get_doubles(list, "x", FFI_ANY_LENGTH),
                .ridge = ffi_get_doubles(list, "ridge", q),
                .cluster_variance = ffi_get_double(list, "cluster_variance"),
                .is_within = ffi_get_flag(list, "is_within")},
      .offset = ffi_get_length(list, "offset") > 0 ? ffi_get_doubles(list, "offset", n) : NULL,
      .leverage = ffi_get_doubles(list, "leverage", n),
      .min_count = ffi_get_double(list, "min_count"),
      .n_sources = ffi_get_length(list, "is_measured") / table.n_columns,
      .source = ffi_get_ints(list, "source", n),
      .is_measured = ffi_get_ints(list, "is_measured", FFI_ANY_LENGTH)};
}

static void run_effect_task(Task *task, size_t index, void *data) {
  const EffectParams *params = data;
  const SparseMatrix *table = &params->table;
  const size_t n = table->n_rows, directions = params->n_directions;
  EffectWorkspace work = new_effect_workspace(task, &params->model, params->offset,
                                              params->leverage, params->min_count);
  double *values = TASK_NEW(task, double, 2 * n), *is_measured = values + n;
  int *present = TASK_NEW(task, int, n);
  TaxonColumn taxon = {.values = values, .is_measured = is_measured, .present = present};
  const size_t first = index * COLUMNS_PER_TASK, sources = params->n_sources;
  for (size_t j = first; j < get_task_end(table->n_columns, index); j++) {
    memset(values, 0, n * sizeof *values);
    taxon.n_present = 0;
    for (int entry = table->start[j]; entry < table->start[j + 1]; entry++) {
      values[table->row[entry]] = table->value[entry];
      present[taxon.n_present] = table->row[entry];
      taxon.n_present += table->value[entry] != 0;
    }
    const int *by_source = params->is_measured + j * sources;
    taxon.has_new_measured =
        j == first || memcmp(by_source, by_source - sources, sources * sizeof *by_source) != 0;
    for (size_t i = 0; taxon.has_new_measured && i < n; i++)
      is_measured[i] = by_source[params->source[i]];
    if (params->effects != NULL)
      params->effects[j] = estimate_taxon_effects(&work, &taxon, params->column);
    else
      score_taxon_interactions(&work, &taxon, directions, params->directions,
                               params->scores + j * directions * params->model.n_clusters,
                               params->variances + j * directions);
    task_advance(task, 1);
  }
}

SEXP ffi_estimate_effects(SEXP list, SEXP control) {
  EffectParams params = unpack_effect_params(list);
  params.column = ffi_get_size(list, "column");
  const size_t p = params.table.n_columns;
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, sizeof(TaxonEffects) / sizeof(double), (int)p));
  params.effects = (TaxonEffects *)REAL(result);
  ffi_run(control, count_column_tasks(p), run_effect_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

SEXP ffi_score_interactions(SEXP list, SEXP control) {
  EffectParams params = unpack_effect_params(list);
  params.n_directions = ffi_get_length(list, "directions") / params.model.n;
  params.directions = ffi_get_doubles(list, "directions", params.n_directions * params.model.n);
  const size_t p = params.table.n_columns, tests = params.n_directions * p;
  SEXP result = PROTECT(FFI_NEW_LIST("scores", "variances"));
  params.scores = ffi_new_doubles(result, "scores", tests * params.model.n_clusters);
  params.variances = ffi_new_doubles(result, "variances", tests);
  ffi_run(control, count_column_tasks(p), run_effect_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

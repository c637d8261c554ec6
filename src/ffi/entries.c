// The products of an entry table with columns of samples, and with the coefficients of its taxa.
#include "ffi/entries.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"
#include "predict/predict.h"

static DepthReduction unpack_depth_reduction(SEXP list, size_t n, size_t p) {
  const size_t n_rates = ffi_get_size(list, "n_rates");
  if (n_rates > MAX_RATES)
    Rf_error("internal error: field 'n_rates' is over MAX_RATES");
  return (DepthReduction){(CountStatistic)ffi_get_size(list, "statistic"),
                          ffi_get_double(list, "truncation"),
                          ffi_get_doubles(list, "log_limit", p),
                          ffi_get_double(list, "log_range"),
                          ffi_get_double(list, "min_count"),
                          n_rates,
                          ffi_get_doubles(list, "rate", n_rates * n),
                          ffi_get_doubles(list, "sample_offset", n_rates * n),
                          ffi_get_doubles(list, "taxon_offset", p)};
}

EntryTable ffi_get_entries(SEXP list, const char *name) {
  SEXP entries = ffi_get_field(list, name), reduction = ffi_get_field(entries, "reduction");
  SEXP base = ffi_get_field(entries, "base"), imputed = ffi_get_field(entries, "imputed");
  const SparseMatrix stored = ffi_get_sparse(entries);
  const size_t n = stored.n_rows, p = ffi_get_length(entries, "columns");
  EntryTable table = {.n = n,
                      .p = p,
                      .stored = stored,
                      .columns = ffi_get_indices(entries, "columns", p, stored.n_columns)};
  if (!Rf_isNull(reduction))
    table.reduction = unpack_depth_reduction(reduction, n, p);
  if (!Rf_isNull(base)) {
    table.sample_base = ffi_get_doubles(base, "sample", n * table.reduction.n_rates);
    table.taxon_base = ffi_get_doubles(base, "taxon", p);
  }
  if (!Rf_isNull(imputed)) {
    table.n_sources = ffi_get_size(imputed, "n_sources");
    table.source = ffi_get_indices(imputed, "source", n, table.n_sources);
    table.is_measured = ffi_get_ints(imputed, "is_measured", table.n_sources * p);
    table.means = ffi_get_doubles(imputed, "means", 2 * p);
  }
  return table;
}

// One set for each component of each point.
static const Effects *unpack_effects(SEXP args, size_t p) {
  const size_t points = ffi_get_length(args, "n_taxa"),
               n_components = ffi_get_size(args, "n_components");
  const size_t total = ffi_get_length(args, "taxa"), size = 2 * ffi_get_size(args, "n_basis");
  const int *counts = ffi_get_ints(args, "n_taxa", points),
            *taxa = ffi_get_ints(args, "taxa", total);
  const double *coefs = ffi_get_doubles(args, "effects", size * total);
  Effects *effects = FFI_NEW(Effects, points * n_components);
  for (size_t point = 0, first = 0; point < points; first += (size_t)counts[point++]) {
    if ((size_t)counts[point] > total - first)
      Rf_error("internal error: a point has too many effects");
    for (size_t k = first; k < first + (size_t)counts[point]; k++)
      if (taxa[k] <= (k > first ? taxa[k - 1] : 0) || (size_t)taxa[k] > p)
        Rf_error("internal error: field 'taxa' does not increase from 1 to the number of taxa");
    for (size_t component = 0; component < n_components; component++)
      effects[point * n_components + component] =
          (Effects){(size_t)counts[point], taxa + first, coefs + size * first, component == 0,
                    component + 1 == n_components};
  }
  return effects;
}

typedef struct {
  EntryTable table;
  Reduction reduction;
  size_t deficit_count; // of each block
  double *scores, *deficits;
} ReduceParams;

static void reduce_block_range(Task *task, Range range, void *data) {
  const ReduceParams *params = data;
  EntryReader reader = new_entry_reader(task, &params->table);
  for (size_t block = range.first; block < range.end; block++) {
    task_checkpoint(task);
    seek_sample_block(&reader, block);
    reduce_sample_block(task, &params->reduction, &reader, params->scores,
                        params->deficits + block * params->deficit_count);
  }
}

// The `scores` of the samples, and the mean `deficits` of those at each rate: rates by columns.
SEXP ffi_reduce_table(SEXP args, SEXP control) {
  const EntryTable table = ffi_get_entries(args, "entries");
  const Reduction reduction = {ffi_get_doubles(args, "centre", 2 * table.p),
                               ffi_get_doubles(args, "scale", 2 * table.p),
                               ffi_get_size(args, "n_basis"),
                               ffi_get_length(args, "n_taxa") * ffi_get_size(args, "n_components"),
                               unpack_effects(args, table.p)};
  const size_t columns = reduction.n_basis * reduction.n_sets, n_rates = table.reduction.n_rates;
  const size_t n_blocks = count_sample_blocks(&table), count = n_rates * columns;
  SEXP result = PROTECT(FFI_NEW_LIST("scores", "deficits"));
  SEXP scores = SET_VECTOR_ELT(result, 0, Rf_allocMatrix(REALSXP, (int)table.n, (int)columns));
  double *deficits =
      REAL(SET_VECTOR_ELT(result, 1, Rf_allocMatrix(REALSXP, (int)n_rates, (int)columns)));
  ReduceParams params = {table, reduction, count, REAL(scores),
                         FFI_NEW(double, (n_blocks * count + 1))};
  ffi_run_ranges(control, n_blocks, count_entries(&table.stored), reduce_block_range, &params);
  for (size_t k = 0; k < count; k++) {
    deficits[k] = 0;
    for (size_t block = 0; block < n_blocks; block++)
      deficits[k] += params.deficits[block * count + k] / (double)table.n;
  }
  UNPROTECT(1);
  return result;
}

typedef struct {
  EntryTable table;
  size_t count;
  const double *columns;
  double *value, *presence;
} ProductParams;

static void multiply_taxon_range(Task *task, Range range, void *data) {
  const ProductParams *params = data;
  multiply_entries(task, &params->table, params->count, params->columns, range.first, range.end,
                   params->value, params->presence);
}

SEXP ffi_multiply_entries(SEXP args, SEXP control) {
  const EntryTable table = ffi_get_entries(args, "entries");
  const size_t count = ffi_get_length(args, "columns") / table.n;
  SEXP result = PROTECT(FFI_NEW_LIST("value", "presence"));
  ProductParams params = {
      table, count, ffi_get_doubles(args, "columns", count * table.n),
      REAL(SET_VECTOR_ELT(result, 0, Rf_allocMatrix(REALSXP, (int)table.p, (int)count))),
      REAL(SET_VECTOR_ELT(result, 1, Rf_allocMatrix(REALSXP, (int)table.p, (int)count)))};
  ffi_run_ranges(control, table.p, count_entries(&table.stored), multiply_taxon_range, &params);
  UNPROTECT(1);
  return result;
}

// Linear interpolation of the rows of `losses`, which are at the decreasing `log_depths`. Beyond
// them the losses are constant, and a missing depth has the first.
SEXP ffi_interpolate_losses(SEXP args, SEXP control) {
  (void)control;
  const size_t n = ffi_get_length(args, "log_depth"), length = ffi_get_length(args, "log_depths");
  const size_t columns = ffi_get_length(args, "losses") / length;
  const double *log_depth = ffi_get_doubles(args, "log_depth", n);
  const double *grid = ffi_get_doubles(args, "log_depths", length);
  const double *losses = ffi_get_doubles(args, "losses", length * columns);
  SEXP result = Rf_allocMatrix(REALSXP, (int)n, (int)columns);
  double *out = REAL(result);
  for (size_t i = 0; i < n; i++) {
    size_t lower = 0;
    for (size_t k = 0; k + 1 < length; k++)
      lower += log_depth[i] < grid[k];
    const size_t upper = lower - (lower > 0);
    const double excess = max_double(log_depth[i] - grid[lower], 0);
    const double fraction = lower > 0 ? excess / (grid[upper] - grid[lower]) : 0;
    for (size_t k = 0; k < columns; k++)
      out[k * n + i] =
          fraction * losses[k * length + upper] + (1 - fraction) * losses[k * length + lower];
  }
  return result;
}

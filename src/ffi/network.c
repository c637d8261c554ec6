// Entry points for the tests of edges, and of their differences between classes.
#include "ffi/routines.h"
#include "network/difference.h"
#include "network/neighbours.h"
#include "network/saved-fit.h"

#include <string.h>

static TaxonTable read_table(SEXP args) {
  TaxonTable table = {.n = ffi_get_length(args, "centre_variance"),
                      .p = ffi_get_length(args, "centre_loading"),
                      .n_covariates = ffi_get_length(args, "covariate_loading"),
                      .n_groups = ffi_get_size(args, "n_groups"),
                      .is_centred = ffi_get_flag(args, "is_centred")};
  table.start = ffi_get_ints(args, "start", table.p + 1);
  table.row = ffi_get_ints(args, "row", (size_t)table.start[table.p]);
  table.abundance = ffi_get_doubles(args, "abundance", (size_t)table.start[table.p]);
  table.covariates = ffi_get_doubles(args, "covariates", table.n * table.n_covariates);
  table.group = ffi_get_ints(args, "group", table.n_groups > 0 ? table.n : 0);
  table.centre_variance = ffi_get_doubles(args, "centre_variance", table.n);
  table.centre_loading = ffi_get_doubles(args, "centre_loading", table.p);
  table.covariate_loading = ffi_get_doubles(args, "covariate_loading", table.n_covariates);
  return table;
}

typedef struct {
  TaxonTable table;
  double threshold;
  size_t limit;
  int *neighbours, *candidates;
} NeighbourParams;

static void run_neighbour_task(Task *task, size_t taxon, void *data) {
  const NeighbourParams *params = data;
  find_neighbours(task, &params->table, taxon, params->threshold, params->limit,
                  params->neighbours + taxon * MAX_NEIGHBOURS,
                  params->candidates + taxon * MAX_CANDIDATES);
  task_advance(task, 1);
}

SEXP ffi_find_neighbours(SEXP args, SEXP control) {
  NeighbourParams params = {.table = read_table(args),
                            .threshold = ffi_get_double(args, "threshold"),
                            .limit = ffi_get_size(args, "limit")};
  SEXP result = PROTECT(FFI_NEW_LIST("neighbours", "candidates"));
  params.neighbours = ffi_new_ints(result, "neighbours", params.table.p * MAX_NEIGHBOURS);
  params.candidates = ffi_new_ints(result, "candidates", params.table.p * MAX_CANDIDATES);
  ffi_run(control, params.table.p, run_neighbour_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  TaxonTable table;
  const int *neighbours, *first_partner, *partners;
  PairScore *scores;
  double *fits;
  size_t fits_size; // of one taxon, or 0 if they are not saved
} PartnerParams;

static void run_partner_task(Task *task, size_t taxon, void *data) {
  const PartnerParams *params = data;
  const int first = params->first_partner[taxon], count = params->first_partner[taxon + 1] - first;
  double *fits = params->fits_size > 0 ? params->fits + taxon * params->fits_size : NULL;
  if (count > 0 || fits != NULL)
    score_partners(task, &params->table, taxon, params->neighbours + taxon * MAX_NEIGHBOURS,
                   params->partners + first, (size_t)count, params->scores + first, fits);
  task_advance(task, 1);
}

SEXP ffi_score_partners(SEXP args, SEXP control) {
  PartnerParams params = {.table = read_table(args)};
  const size_t p = params.table.p;
  params.neighbours = ffi_get_ints(args, "neighbours", p * MAX_NEIGHBOURS);
  params.first_partner = ffi_get_ints(args, "first_partner", p + 1);
  const size_t n_pairs = (size_t)params.first_partner[p];
  params.partners = ffi_get_ints(args, "partners", n_pairs);
  params.fits_size =
      ffi_get_flag(args, "save_fits") ? FITS_PER_TAXON * get_fit_size(&params.table) : 0;
  SEXP result = PROTECT(FFI_NEW_LIST("scores", "fits"));
  params.scores = (PairScore *)ffi_new_doubles(result, "scores", n_pairs * 2 * N_CONTRASTS);
  params.fits = ffi_new_doubles(result, "fits", p * params.fits_size);
  // A taxon with few neighbours leaves some of its slots unwritten.
  for (size_t index = 0; index < p * params.fits_size; index++)
    params.fits[index] = 0;
  ffi_run(control, p, run_partner_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

// A matrix of units by tested classes, with its columns padded.
static const double *read_unit_matrix(SEXP args, const char *name, const ClassDesign *classes) {
  const size_t rows = classes->n_units, stride = pad_simd_length(rows);
  const double *values = ffi_get_doubles(args, name, rows * classes->n_tested);
  double *padded = FFI_NEW(double, (stride * classes->n_tested));
  for (size_t t = 0; t < classes->n_tested; t++)
    memcpy(padded + t * stride, values + t * rows, rows * sizeof(double));
  return padded;
}

static ClassDesign read_class_design(SEXP args, size_t n) {
  ClassDesign classes = {.n = n,
                         .n_classes = ffi_get_size(args, "n_classes"),
                         .n_tested = ffi_get_size(args, "n_tested"),
                         .n_cells = ffi_get_length(args, "cell_label"),
                         .n_units = ffi_get_length(args, "is_single_class"),
                         .label = ffi_get_labels(args, n),
                         .cell = ffi_get_ints(args, "cell", n)};
  classes.cell_label = ffi_get_ints(args, "cell_label", classes.n_cells);
  classes.cell_unit = ffi_get_ints(args, "cell_unit", classes.n_cells);
  classes.cell_weight = ffi_get_doubles(args, "cell_weight", classes.n_cells);
  classes.coefficient = ffi_get_doubles(args, "coefficient", classes.n_cells * classes.n_tested);
  classes.is_single_class = ffi_get_doubles(args, "is_single_class", classes.n_units);
  classes.logit = read_unit_matrix(args, "logit", &classes);
  classes.probability = read_unit_matrix(args, "probability", &classes);
  classes.member = read_unit_matrix(args, "member", &classes);
  return classes;
}

typedef struct {
  TaxonTable table;
  ClassDesign classes;
  const int *neighbours;
  const double *fits;
  size_t residual_size; // of one taxon
  double *residuals;    // of each taxon's fit on all its neighbours
  // Only for the scan.
  const double *contrasts;
  int *candidates;
  // Only for pairs: their contrasts, the class to decompose, and one or two output matrices.
  size_t n_pairs, tested;
  const int *from, *to, *contrast;
  enum { MAX_Z, CORRELATIONS, UNIT_TERMS } output;
  double *values, *details;
} ComparisonParams;

static ComparisonParams read_comparison(SEXP args) {
  const TaxonTable table = read_table(args);
  return (ComparisonParams){
      .table = table,
      .classes = read_class_design(args, table.n),
      .neighbours = ffi_get_ints(args, "neighbours", table.p * MAX_NEIGHBOURS),
      .fits = ffi_get_doubles(args, "fits", table.p * FITS_PER_TAXON * get_fit_size(&table)),
      .residual_size = RESIDUAL_COLUMNS * pad_simd_length(table.n)};
}

static void restore_residuals(const ComparisonParams *params, size_t taxon, size_t omitted,
                              double *workspace, double *residuals) {
  const double *fit =
      params->fits + (taxon * FITS_PER_TAXON + omitted) * get_fit_size(&params->table);
  compute_residuals(&params->table, taxon, params->neighbours + taxon * MAX_NEIGHBOURS, fit,
                    workspace, residuals);
}

static void run_scan_task(Task *task, size_t taxon, void *data) {
  const ComparisonParams *params = data;
  const size_t n = params->table.n, stride = pad_simd_length(n),
               n_tested = params->classes.n_tested;
  double *residuals = params->residuals + taxon * params->residual_size;
  restore_residuals(params, taxon, MAX_NEIGHBOURS, TASK_NEW(task, double, 3 * stride), residuals);
  SampleScore *scores = TASK_NEW(task, SampleScore, n);
  for (size_t t = 0; t < n_tested; t++) {
    for (size_t i = 0; i < n; i++)
      for (size_t type = 0; type < N_COMPONENTS; type++) {
        const double factor = params->contrasts[t * n + i];
        scores[i].residual[type] = factor * residuals[type * stride + i];
        scores[i].variance[type] = factor * factor * residuals[(N_COMPONENTS + type) * stride + i];
      }
    rank_candidates(&params->table, taxon, params->neighbours + taxon * MAX_NEIGHBOURS, scores,
                    params->candidates + (taxon * n_tested + t) * MAX_CANDIDATES);
  }
  equalise_variances(new_difference_scorer(task, &params->classes), residuals);
  task_advance(task, 1);
}

// Each taxon's residuals, and for each tested class the partners whose interaction with it has the
// largest screening |z|.
SEXP ffi_scan_differences(SEXP args, SEXP control) {
  ComparisonParams params = read_comparison(args);
  const size_t p = params.table.p, n_tested = params.classes.n_tested;
  params.contrasts = ffi_get_doubles(args, "contrasts", params.table.n * n_tested);
  SEXP result = PROTECT(FFI_NEW_LIST("residuals", "candidates"));
  params.residuals = ffi_new_doubles(result, "residuals", params.residual_size * p);
  params.candidates = ffi_new_ints(result, "candidates", p * n_tested * MAX_CANDIDATES);
  ffi_run(control, p, run_scan_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

// The scan's residuals are reused, unless the partner is one of the taxon's neighbours.
static const double *get_residuals(const ComparisonParams *params, const DifferenceScorer *scorer,
                                   size_t taxon, int partner, double *buffer) {
  const size_t omitted = find_neighbour(params->neighbours + taxon * MAX_NEIGHBOURS, partner);
  if (omitted == MAX_NEIGHBOURS)
    return params->residuals + taxon * params->residual_size;
  restore_residuals(params, taxon, omitted, buffer + params->residual_size, buffer);
  equalise_variances(scorer, buffer);
  return buffer;
}

enum { PAIRS_PER_TASK = 128 };

static void run_difference_task(Task *task, size_t index, void *data) {
  const ComparisonParams *params = data;
  const size_t n_classes = params->classes.n_classes, size = 2 * params->residual_size;
  DifferenceScorer *scorer = new_difference_scorer(task, &params->classes);
  double *buffer = TASK_NEW(task, double, 2 * size);
  for (size_t k = index * PAIRS_PER_TASK; k < params->n_pairs && k / PAIRS_PER_TASK == index; k++) {
    const int from = params->from[k], to = params->to[k];
    const double *first = get_residuals(params, scorer, (size_t)from, to, buffer);
    const double *second = get_residuals(params, scorer, (size_t)to, from, buffer + size);
    for (size_t contrast = 0; contrast < N_DIFFERENCES; contrast++) {
      if (params->output != MAX_Z && (int)contrast != params->contrast[k])
        continue;
      load_contrast(scorer, first, second, contrast);
      if (params->output == MAX_Z)
        params->values[k * N_DIFFERENCES + contrast] = find_max_z(scorer);
      else if (params->output == CORRELATIONS)
        estimate_correlations(scorer, params->values + k * n_classes,
                              params->details + k * n_classes);
      else
        params->values[k] =
            decompose_z(scorer, params->tested, params->details + k * params->classes.n_units);
    }
    task_advance(task, 1);
  }
}

// With no `contrast`, `values` has each pair's maximum |z| for every contrast. With one for each
// pair, it has the classes' correlations, and `details` their errors; or, with a `tested` class
// too, that class's z, and `details` the units' terms.
SEXP ffi_score_differences(SEXP args, SEXP control) {
  ComparisonParams params = read_comparison(args);
  const size_t count = params.n_pairs = ffi_get_length(args, "from");
  params.residuals =
      (double *)ffi_get_doubles(args, "residuals", params.residual_size * params.table.p);
  params.from = ffi_get_ints(args, "from", count);
  params.to = ffi_get_ints(args, "to", count);
  size_t n_values = N_DIFFERENCES, n_details = 0;
  if (!Rf_isNull(ffi_get_field(args, "contrast"))) {
    params.contrast = ffi_get_ints(args, "contrast", count);
    params.output = ffi_get_length(args, "tested") > 0 ? UNIT_TERMS : CORRELATIONS;
    params.tested = params.output == UNIT_TERMS ? ffi_get_size(args, "tested") : 0;
    n_values = params.output == UNIT_TERMS ? 1 : params.classes.n_classes;
    n_details = params.output == UNIT_TERMS ? params.classes.n_units : n_values;
  }
  SEXP result = PROTECT(FFI_NEW_LIST("values", "details"));
  params.values =
      REAL(SET_VECTOR_ELT(result, 0, Rf_allocMatrix(REALSXP, (int)n_values, (int)count)));
  params.details =
      REAL(SET_VECTOR_ELT(result, 1, Rf_allocMatrix(REALSXP, (int)n_details, (int)count)));
  ffi_run(control, 1 + count / PAIRS_PER_TASK, run_difference_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

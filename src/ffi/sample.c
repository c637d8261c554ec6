// Entry points for Gibbs chains, their diagnostics and the information matrix.
#include "ffi/routines.h"
#include "sample/information.h"
#include "sample/mixing.h"

static GibbsModel read_model(SEXP args) {
  SEXP list = ffi_get_field(args, "model");
  const size_t p = ffi_get_length(list, "theta"), n_edges = ffi_get_length(list, "from");
  const GibbsModel model = {.distribution = find_distribution(ffi_get_string(list, "family")),
                            .zero_inflated = ffi_get_flag(list, "zero_inflated"),
                            .truncation = ffi_get_double(list, "truncation"),
                            .n_taxa = p,
                            .theta = ffi_get_doubles(list, "theta", p),
                            .constants = ffi_get_doubles(list, "constants", p),
                            .n_edges = n_edges,
                            .from = ffi_get_indices(list, "from", n_edges, p),
                            .to = ffi_get_indices(list, "to", n_edges, p),
                            .weights = ffi_get_doubles(list, "weights", 4 * n_edges)};
  if (model.distribution == NULL ||
      (model.zero_inflated && model.distribution->compute_log_total == NULL))
    Rf_error("internal error: no such model");
  return model;
}

static GibbsSettings read_settings(SEXP args, size_t n_taxa) {
  SEXP list = ffi_get_field(args, "settings");
  const size_t count = ffi_get_length(list, "totals");
  return (GibbsSettings){.count = count,
                         .eta = ffi_get_doubles(list, "eta", n_taxa * count),
                         .xi = ffi_get_doubles(list, "xi", n_taxa * count),
                         .totals = ffi_get_doubles(list, "totals", count)};
}

typedef struct {
  GibbsModel model;
  GibbsSettings settings;
  const int *setting, *first_row; // of each chain; its rows end where the next chain's begin
  const double *seeds;
  size_t burn_in, thin, n_rows;
  double *draws;
} ChainsParams;

static void run_chain(Task *task, size_t index, void *data) {
  const ChainsParams *params = data;
  GibbsChain *chain = new_gibbs_sampler(task, &params->model, params->seeds[index]);
  initialise_gibbs_state(chain, &params->settings, (size_t)params->setting[index]);
  run_gibbs_sweeps(chain, params->burn_in);
  for (size_t row = (size_t)params->first_row[index]; row < (size_t)params->first_row[index + 1];
       row++) {
    run_gibbs_sweeps(chain, params->thin);
    for (size_t j = 0; j < params->model.n_taxa; j++)
      params->draws[row + params->n_rows * j] = chain->values[j];
    task_advance(task, 1);
  }
}

SEXP ffi_run_gibbs_chains(SEXP args, SEXP control) {
  const GibbsModel model = read_model(args);
  const GibbsSettings settings = read_settings(args, model.n_taxa);
  const size_t n_chains = ffi_get_length(args, "seeds"), n_rows = ffi_get_size(args, "n_rows");
  SEXP draws = PROTECT(Rf_allocMatrix(REALSXP, (int)n_rows, (int)model.n_taxa));
  ChainsParams chains = {.model = model,
                         .settings = settings,
                         .setting = ffi_get_indices(args, "setting", n_chains, settings.count),
                         .first_row = ffi_get_indices(args, "first_row", n_chains + 1, n_rows + 1),
                         .seeds = ffi_get_doubles(args, "seeds", n_chains),
                         .burn_in = ffi_get_size(args, "burn_in"),
                         .thin = ffi_get_size(args, "thin"),
                         .n_rows = n_rows,
                         .draws = REAL(draws)};
  ffi_run(control, n_chains, run_chain, NULL, &chains);
  UNPROTECT(1);
  return draws;
}

typedef struct {
  const double *draws;
  size_t n_rows, n_chains, length;
  double *rhat, *effective_size;
} MixingParams;

static void diagnose_taxon(Task *task, size_t j, void *data) {
  const MixingParams *params = data;
  const Mixing mixing =
      diagnose_mixing(task, params->draws + params->n_rows * j, params->n_chains, params->length);
  params->rhat[j] = mixing.rhat;
  params->effective_size[j] = mixing.effective_size;
}

// The chains fill the first rows of `draws`.
SEXP ffi_diagnose_mixing(SEXP args, SEXP control) {
  SEXP draws = ffi_get_field(args, "draws");
  const size_t n_rows = (size_t)Rf_nrows(draws), p = (size_t)Rf_ncols(draws);
  SEXP result = PROTECT(FFI_NEW_LIST("rhat", "effective_size"));
  MixingParams mixing = {.draws = ffi_get_doubles(args, "draws", n_rows * p),
                         .n_rows = n_rows,
                         .n_chains = ffi_get_size(args, "chains"),
                         .length = ffi_get_size(args, "length"),
                         .rhat = ffi_new_doubles(result, "rhat", p),
                         .effective_size = ffi_new_doubles(result, "effective_size", p)};
  if (mixing.n_chains * mixing.length > n_rows)
    Rf_error("internal error: too few draws");
  ffi_run(control, p, diagnose_taxon, NULL, &mixing);
  UNPROTECT(1);
  return result;
}

typedef struct {
  GibbsModel model;
  InformationPlan plan;
  const double *seeds;
  size_t taxon_size, outcome_size, pair_size;
  Information replicates;
} InformationParams;

static void run_replicate(Task *task, size_t index, void *data) {
  const InformationParams *params = data;
  const Information blocks = {params->replicates.taxon + index * params->taxon_size,
                              params->replicates.outcome + index * params->outcome_size,
                              params->replicates.pair + index * params->pair_size};
  estimate_information(task, &params->model, &params->plan, params->seeds[index], blocks);
  task_advance(task, 1);
}

// One independent estimate for each seed.
SEXP ffi_estimate_information(SEXP args, SEXP control) {
  const GibbsModel model = read_model(args);
  const size_t p = model.n_taxa, r = ffi_get_size(args, "n_basis");
  const GibbsSettings settings = read_settings(args, p);
  const size_t n_pairs = ffi_get_length(args, "from"), n_replicates = ffi_get_length(args, "seeds");
  InformationParams params = {
      .model = model,
      .plan = {.settings = settings,
               .proportions = ffi_get_doubles(args, "proportions", settings.count),
               .n_basis = r,
               .basis = ffi_get_doubles(args, "basis", r * settings.count),
               .n_pairs = n_pairs,
               .from = ffi_get_indices(args, "from", n_pairs, p),
               .to = ffi_get_indices(args, "to", n_pairs, p),
               .draws = ffi_get_size(args, "draws"),
               .burn_in = ffi_get_size(args, "burn_in"),
               .thin = ffi_get_size(args, "thin")},
      .seeds = ffi_get_doubles(args, "seeds", n_replicates),
      .taxon_size = 9 * p,
      .outcome_size = 4 * r * r * p,
      .pair_size = 16 * n_pairs};
  SEXP result = PROTECT(FFI_NEW_LIST("taxon", "outcome", "pair"));
  params.replicates.taxon = ffi_new_doubles(result, "taxon", n_replicates * params.taxon_size);
  params.replicates.outcome =
      ffi_new_doubles(result, "outcome", n_replicates * params.outcome_size);
  params.replicates.pair = ffi_new_doubles(result, "pair", n_replicates * params.pair_size);
  ffi_run(control, n_replicates, run_replicate, NULL, &params);
  UNPROTECT(1);
  return result;
}

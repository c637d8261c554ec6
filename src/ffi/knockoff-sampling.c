// Entry points that sample tables and knockoff copies.
#include "base/cpu.h"
#include "ffi/routines.h"
#include "knockoff/copies.h"
#include "knockoff/covariance.h"
#include "knockoff/ordinal-sampler.h"
#include "knockoff/permutation.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  CovarianceProblem problem;
  double *covariance;
} CovarianceParams;

static void run_covariance_task(Task *task, size_t index, void *data) {
  (void)index;
  const CovarianceParams *params = data;
  COVARIANCE->maximise_determinant(task, &params->problem, params->covariance);
}

// The completion of a positive definite `target` from its entries in a graph.
SEXP ffi_maximise_determinant(SEXP args, SEXP control) {
  const size_t size = ffi_get_size(args, "size");
  const int *start = ffi_get_ints(args, "start", size + 1);
  SEXP result = PROTECT(Rf_duplicate(ffi_get_field(args, "target")));
  CovarianceParams params = {{size, ffi_get_doubles(args, "target", size * size), INFINITY,
                              ffi_get_double(args, "tolerance"), start,
                              ffi_get_indices(args, "neighbour", (size_t)start[size], size)},
                             REAL(result)};
  ffi_run(control, 1, run_covariance_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

// Reads a field of integers whose absolute values lie from 1 to `max_index`.
static const int *read_signed_indices(SEXP args, const char *name, size_t length,
                                      size_t max_index) {
  const int *indices = ffi_get_ints(args, name, length);
  for (size_t k = 0; k < length; k++)
    if (indices[k] == 0 || (size_t)labs(indices[k]) > max_index)
      Rf_error("internal error: `%s` is out of range", name);
  return indices;
}

SEXP ffi_permute_within_strata(SEXP args, SEXP control) {
  (void)control;
  const size_t units = ffi_get_length(args, "members"), count = ffi_get_size(args, "count");
  const Strata strata = {units, read_signed_indices(args, "members", units, units),
                         ffi_get_ints(args, "stratum", units)};
  Random random = new_random_stream(ffi_get_double(args, "seed"));
  SEXP permutations = Rf_allocMatrix(INTSXP, (int)units, (int)count);
  for (size_t k = 0; k < count; k++)
    permute_within_strata(&strata, &random, INTEGER(permutations) + k * units);
  return permutations;
}

// A block's covariance and its copies are each divided between this many tasks.
enum { TASKS_PER_BLOCK = 4 };

typedef struct {
  CopyBlock *blocks;
  const double *penalty; // of each block's graphical lasso, or NULL where the precision is given
} CopyParams;

// The panels have equal areas of the triangle.
static void run_panel_task(Task *task, size_t index, void *data) {
  (void)task;
  const CopyBlock *block = ((const CopyParams *)data)->blocks + index / TASKS_PER_BLOCK;
  size_t bounds[2];
  for (size_t k = 0; k < 2; k++)
    bounds[k] =
        block->size - (size_t)((double)block->size *
                               sqrt(1 - (double)(index % TASKS_PER_BLOCK + k) / TASKS_PER_BLOCK));
  compute_covariance_panel(block, bounds[0], bounds[1]);
}

static void run_entropy_task(Task *task, size_t index, void *data) {
  const CopyParams *params = data;
  if (params->penalty != NULL)
    estimate_precision(task, params->blocks + index, params->penalty[index]);
  maximise_entropy(task, params->blocks + index, params->penalty == NULL);
  task_advance(task, 1);
}

static void run_copy_task(Task *task, size_t index, void *data) {
  const CopyBlock *block = ((const CopyParams *)data)->blocks + index / TASKS_PER_BLOCK;
  const size_t rows = pad_simd_length((block->n + TASKS_PER_BLOCK - 1) / TASKS_PER_BLOCK);
  const size_t first = index % TASKS_PER_BLOCK * rows, end = min_size(first + rows, block->n);
  if (end > first)
    draw_copy_rows(task, block, first, end - first);
}

// The columns are in consecutive blocks. Either each has a `penalty`, or the only one has its
// `precision`. `matrices` has the field `matrix` of each CopyBlock. `copies` is an integer vector
// that stores padded single-precision columns, as the regressions read them.
SEXP ffi_draw_copies(SEXP args, SEXP control) {
  const size_t width = ffi_get_length(args, "taxon"), n = ffi_get_length(args, "x") / width;
  const size_t n_copies = ffi_get_size(args, "n_copies"), n_blocks = ffi_get_length(args, "sizes");
  const size_t p = ffi_get_length(args, "permutations") / (n * n_copies);
  const int *sizes = read_signed_indices(args, "sizes", n_blocks, width);
  SEXP result = PROTECT(FFI_NEW_LIST("copies", "matrices", "diagonal", "separation"));
  SEXP matrices = SET_VECTOR_ELT(result, 1, Rf_allocVector(VECSXP, (R_xlen_t)n_blocks));
  CopyBlock block = {
      .n = n,
      .n_copies = n_copies,
      .x = ffi_get_doubles(args, "x", n * width),
      .noise = ffi_get_doubles(args, "noise", n * width),
      .taxon = read_signed_indices(args, "taxon", width, p),
      .permutations = read_signed_indices(args, "permutations", n * p * n_copies, n),
      .diagonal = ffi_new_doubles(result, "diagonal", width),
      .separation = ffi_new_doubles(result, "separation", width),
      .scale = ffi_get_doubles(args, "column_scale", width),
      .copies = (float *)ffi_new_ints(result, "copies", pad_simd_length(n) * width * n_copies),
      .permutation_stride = n * p,
      .copy_stride = pad_simd_length(n) * width};
  CopyParams params = {.blocks = FFI_NEW(CopyBlock, n_blocks)};
  for (size_t b = 0; b < n_blocks; b++) {
    block.size = (size_t)sizes[b];
    block.matrix =
        REAL(SET_VECTOR_ELT(matrices, (R_xlen_t)b, Rf_allocMatrix(REALSXP, sizes[b], sizes[b])));
    params.blocks[b] = block;
    block.x += n * block.size;
    block.noise += n * block.size;
    block.copies += pad_simd_length(n) * block.size;
    block.scale += block.size;
    block.taxon += block.size;
    block.diagonal += block.size;
    block.separation += block.size;
  }
  if (ffi_get_length(args, "penalty") > 0) {
    params.penalty = ffi_get_doubles(args, "penalty", n_blocks);
    ffi_run(control, n_blocks * TASKS_PER_BLOCK, run_panel_task, NULL, &params);
  } else {
    memcpy(params.blocks->matrix, ffi_get_doubles(args, "precision", width * width),
           block.size * block.size * sizeof(double));
    for (size_t j = 0; j < width; j++)
      params.blocks->diagonal[j] = params.blocks->matrix[j * (width + 1)];
  }
  ffi_run(control, n_blocks, run_entropy_task, NULL, &params);
  ffi_run(control, n_blocks * TASKS_PER_BLOCK, run_copy_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

typedef struct {
  OrdinalModel model;
  const double *seeds;
  int *draws;
} OrdinalParams;

static void run_ordinal_task(Task *task, size_t index, void *data) {
  const OrdinalParams *params = data;
  Random random = new_random_stream(params->seeds[index]);
  draw_ordinal_sample(task, &params->model, &random, params->draws + index * params->model.n_nodes);
  task_advance(task, 1);
}

SEXP ffi_draw_ordinal_samples(SEXP args, SEXP control) {
  const size_t n = ffi_get_length(args, "seeds"), n_nodes = ffi_get_size(args, "n_nodes");
  const size_t n_levels = ffi_get_size(args, "n_levels"),
               n_couplings = ffi_get_length(args, "coupling");
  SEXP result = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)(n * n_nodes)));
  OrdinalParams params = {
      .model = {.n_nodes = n_nodes,
                .n_levels = n_levels,
                .sweeps = ffi_get_size(args, "sweeps"),
                .intercepts = ffi_get_doubles(args, "intercepts", (n_levels - 1) * n_nodes),
                .start = ffi_get_ints(args, "start", n_nodes + 1),
                .neighbour = ffi_get_ints(args, "neighbour", n_couplings),
                .coupling = ffi_get_doubles(args, "coupling", n_couplings)},
      .seeds = ffi_get_doubles(args, "seeds", n),
      .draws = INTEGER(result)};
  ffi_run(control, n, run_ordinal_task, NULL, &params);
  UNPROTECT(1);
  return result;
}

#include "diversity/gower.h"
#include "diversity/location.h"
#include "diversity/pairs.h"
#include "diversity/symmetric.h"
#include "ffi/routines.h"
#include "ffi/sparse.h"

static void run_pair_task(Task *task, size_t index, void *data) {
  SIMD_PICK(sample_pair_kernels)->sum_pairs(task, data, index * SAMPLES_PER_TASK);
}

SEXP ffi_sum_sample_pairs(SEXP list, SEXP control) {
  SamplePairProblem problem = {.table = ffi_get_sparse(list),
                               .is_minimum = ffi_get_flag(list, "is_minimum")};
  const size_t n = problem.table.n_columns;
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)n, (int)n));
  problem.sums = REAL(result);
  ffi_run(control, (n + SAMPLES_PER_TASK - 1) / SAMPLES_PER_TASK, run_pair_task, NULL, &problem);
  UNPROTECT(1);
  return result;
}

SEXP ffi_build_gower_matrix(SEXP args, SEXP control) {
  const size_t n = ffi_get_length(args, "offsets");
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)n, (int)n));
  GowerProblem problem = {n,
                          (GowerInput)ffi_get_size(args, "type"),
                          ffi_get_doubles(args, "input", n * n),
                          ffi_get_doubles(args, "offsets", n),
                          FFI_NEW(double, n),
                          REAL(result)};
  ffi_run_ranges(control, n, n * n, square_distances, &problem);
  ffi_run_ranges(control, n, n * n, centre_squares, &problem);
  UNPROTECT(1);
  return result;
}

SEXP ffi_multiply_symmetric(SEXP args, SEXP control) {
  const size_t n = ffi_get_size(args, "n"), count = ffi_get_length(args, "x") / n;
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)n, (int)count));
  const size_t n_blocks = count_symmetric_blocks(n);
  SymmetricProduct product = {n,
                              count,
                              ffi_get_doubles(args, "matrix", n * n),
                              ffi_get_doubles(args, "x", n * count),
                              REAL(result),
                              FFI_RESERVE(double, (n * n_blocks))};
  // A vector pass takes a tenth of the time for each entry that a sparse one does.
  ffi_run_ranges(control, n_blocks, n * n / 10, multiply_symmetric_blocks, &product);
  add_partial_products(&product);
  UNPROTECT(1);
  return result;
}

SEXP ffi_compute_pair_scores(SEXP args, SEXP control) {
  const size_t n = ffi_get_length(args, "contrast"), size = ffi_get_length(args, "basis");
  SEXP result = PROTECT(FFI_NEW_LIST("scaled", "score_sums", "information"));
  PairScoreProblem problem = {
      n,
      size / n,
      ffi_get_doubles(args, "kernel", n * n),
      ffi_get_doubles(args, "weights", n),
      ffi_get_doubles(args, "contrast", n),
      ffi_get_doubles(args, "basis", size),
      ffi_get_doubles(args, "kernel_factor", size),
      ffi_get_doubles(args, "contrast_factor", size),
      ffi_get_length(args, "previous") > 0 ? ffi_get_doubles(args, "previous", n * n) : NULL,
      ffi_get_double(args, "multiplier"),
      REAL(SET_VECTOR_ELT(result, 0, Rf_allocMatrix(REALSXP, (int)n, (int)n))),
      ffi_new_doubles(result, "score_sums", n),
      ffi_new_doubles(result, "information", n)};
  ffi_run(control, count_symmetric_blocks(n), compute_pair_scores, NULL, &problem);
  UNPROTECT(1);
  return result;
}

SEXP ffi_compute_power_traces(SEXP args, SEXP control) {
  const size_t n = ffi_get_size(args, "n"), n_blocks = count_symmetric_blocks(n);
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, 2, (int)n_blocks));
  TraceProblem problem = {n, ffi_get_doubles(args, "matrix", n * n), REAL(result)};
  ffi_run(control, n_blocks, compute_power_traces, NULL, &problem);
  UNPROTECT(1);
  return result;
}

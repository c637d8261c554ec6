// Measures of prediction under many weightings of the samples. A weighting is a row of a raw
// matrix, which takes an eighth of the memory of doubles.
#include "base/blas.h"
#include "ffi/routines.h"
#include "predict/predict.h"

#include <string.h>

static void widen_weights(size_t length, const Rbyte *weights, double *out) {
  for (size_t k = 0; k < length; k++)
    out[k] = weights[k];
}

// The weights times the matrix `x`, for a few samples at a time.
SEXP ffi_compute_weighted_sums(SEXP args, SEXP control) {
  (void)control;
  enum { CHUNK_SAMPLES = 32 };
  const size_t n = ffi_get_size(args, "n"), n_columns = ffi_get_size(args, "n_columns");
  const size_t n_weightings = ffi_get_size(args, "n_weightings");
  const Rbyte *weights = ffi_get_bytes(args, "weights", n_weightings * n);
  const double *x = ffi_get_doubles(args, "x", n * n_columns);
  double *chunk = FFI_NEW(double, (n_weightings * min_size(n, CHUNK_SAMPLES)));
  SEXP sums = PROTECT(Rf_allocMatrix(REALSXP, (int)n_weightings, (int)n_columns));
  memset(REAL(sums), 0, n_weightings * n_columns * sizeof(double));
  for (size_t first = 0; first < n; first += CHUNK_SAMPLES) {
    const size_t length = min_size(n - first, CHUNK_SAMPLES);
    widen_weights(n_weightings * length, weights + first * n_weightings, chunk);
    gemm("NN", n_weightings, n_columns, length, 1, chunk, n_weightings, x + first, n, 1,
         REAL(sums));
  }
  UNPROTECT(1);
  return sums;
}

typedef struct {
  Ranking ranking;
  const double *scores;
  double *out;
} RankingParams;

static void run_concordance_task(Task *task, size_t point, void *data) {
  const RankingParams *params = data;
  compute_concordance(task, &params->ranking, params->scores + point * params->ranking.n,
                      params->out + point * params->ranking.n_weightings);
}

// The levels are passed as classes.
SEXP ffi_compute_concordance(SEXP args, SEXP control) {
  const size_t n = ffi_get_length(args, "label"), points = ffi_get_size(args, "points"),
               n_weightings = ffi_get_size(args, "n_weightings");
  double *weights = FFI_NEW(double, (n_weightings * n));
  widen_weights(n_weightings * n, ffi_get_bytes(args, "weights", n_weightings * n), weights);
  RankingParams params = {.ranking = {n, ffi_get_size(args, "n_classes"), n_weightings,
                                      ffi_get_labels(args, n), ffi_get_ints(args, "event", n),
                                      weights},
                          .scores = ffi_get_doubles(args, "scores", n * points)};
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)n_weightings, (int)points));
  params.out = REAL(out);
  ffi_run(control, points, run_concordance_task, NULL, &params);
  UNPROTECT(1);
  return out;
}

// Many small draws from R's generator, for which its functions would take longer than the fit.
#include "ffi/routines.h"

#include <R_ext/Random.h>
#include <string.h>

// The k-th uniform draws a unit for resample k % n_resamples. `units` counts from 1. No unit is
// drawn 256 times.
SEXP ffi_draw_resamples(SEXP args, SEXP control) {
  (void)control;
  const size_t n = ffi_get_length(args, "units"), n_units = ffi_get_size(args, "n_units");
  const size_t n_resamples = ffi_get_size(args, "n_resamples");
  const size_t n_rows = n_resamples * (1 + ffi_get_flag(args, "has_out_of_bag"));
  const int *units = ffi_get_ints(args, "units", n);
  Rbyte *counts = FFI_NEW(Rbyte, (n_units * n_resamples));
  size_t *drawn = FFI_NEW(size_t, n_resamples);
  GetRNGstate();
  for (size_t draw = 0; draw < n_units; draw++) {
    for (size_t k = 0; k < n_resamples; k++)
      drawn[k] = (size_t)(int)(unif_rand() * (int)n_units);
    for (size_t k = 0; k < n_resamples; k++)
      counts[drawn[k] * n_resamples + k]++;
  }
  PutRNGstate();
  SEXP result = Rf_allocMatrix(RAWSXP, (int)n_rows, (int)n);
  for (size_t i = 0; i < n; i++) {
    Rbyte *weights = RAW(result) + i * n_rows;
    memcpy(weights, counts + (size_t)(units[i] - 1) * n_resamples, n_resamples);
    for (size_t k = n_resamples; k < n_rows; k++)
      weights[k] = weights[k - n_resamples] == 0;
  }
  return result;
}

// `count` random permutations of 1 to `length`, which are the draws of as many calls to sample().
SEXP ffi_draw_permutations(SEXP args, SEXP control) {
  (void)control;
  const size_t length = ffi_get_size(args, "length"), count = ffi_get_size(args, "count");
  SEXP result = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)(length * count)));
  int *drawn = INTEGER(result), *pool = FFI_NEW(int, length);
  GetRNGstate();
  for (size_t permutation = 0; permutation < count; permutation++) {
    for (size_t k = 0; k < length; k++)
      pool[k] = (int)k + 1;
    for (size_t remaining = length; remaining > 0; remaining--) {
      const size_t index = (size_t)R_unif_index((double)remaining);
      *drawn++ = pool[index];
      pool[index] = pool[remaining - 1];
    }
  }
  PutRNGstate();
  UNPROTECT(1);
  return result;
}

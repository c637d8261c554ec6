// The loss kernel on arrays far larger than the cache, and a bare pass over the same arrays.
// speed-kernels.R builds this file beside the kernel's own source.
#define SIMD_AVX2_PASS
#include "family/single.c" // NOLINT(bugprone-suspicious-include)

#include <stdlib.h>
#include <time.h>

enum { SAMPLES = 4096, TAXA = 4096, ARRAYS = 4 };

SIMD_FN void bare_pass(const SingleTaxon *taxon) {
  for (size_t i = 0; i < SAMPLES; i += FLOAT_LANES) {
    vstore_float(taxon->eta + i, vload_float(taxon->eta + i) - vload_float(taxon->abundance + i));
    vstore_float(taxon->xi + i, vload_float(taxon->xi + i) - vload_float(taxon->present + i));
  }
}

// Seconds a cell: the kernel's, then the bare pass's.
void time_loss_kernel(double seconds[2]) {
  const size_t cells = (size_t)SAMPLES * TAXA;
  float *arrays = malloc((ARRAYS * cells + SAMPLES) * sizeof(float));
  for (int bare = 0; bare < 2 && arrays != NULL; bare++) {
    for (size_t k = 0; k < ARRAYS * cells + SAMPLES; k++)
      arrays[k] = k >= ARRAYS * cells || k % 3 == 0 ? 1.0F : 0.0F;
    const clock_t start = clock();
    for (float *column = arrays; column < arrays + cells; column += SAMPLES) {
      const SingleTaxon taxon = {.padded = SAMPLES,
                                 .mask = arrays + ARRAYS * cells,
                                 .abundance = column,
                                 .present = column + cells,
                                 .variance = 1,
                                 .xi_scale = 1,
                                 .theta_scale = 1,
                                 .eta = column + 2 * cells,
                                 .xi = column + 3 * cells};
      if (bare)
        bare_pass(&taxon);
      else
        single_family_avx2.compute_score(&taxon);
    }
    seconds[bare] = (double)(clock() - start) / CLOCKS_PER_SEC / (double)cells;
  }
  free(arrays);
}

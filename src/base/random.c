#include "base/random.h"

#include <Rmath.h>

#define ZIGGURAT_TAIL_START 3.6541528853610088
#define ZIGGURAT_LAYER_AREA 4.92867323399e-3

enum { TABULATED_FACTORIALS = 4096, MIN_REJECTION_MEAN = 10 };

double ziggurat_edge[ZIGGURAT_LAYERS + 1];
static double log_factorials[TABULATED_FACTORIALS];

static double compute_normal_kernel(double x) {
  return exp(-x * x / 2);
}

// Runs when the library is loaded, so threads only ever read the tables.
__attribute__((constructor)) static void initialise_tables(void) {
  double *edge = ziggurat_edge;
  edge[0] = ZIGGURAT_LAYER_AREA / compute_normal_kernel(ZIGGURAT_TAIL_START);
  edge[1] = ZIGGURAT_TAIL_START;
  for (size_t i = 2; i < ZIGGURAT_LAYERS; i++)
    edge[i] =
        sqrt(-2 * log(ZIGGURAT_LAYER_AREA / edge[i - 1] + compute_normal_kernel(edge[i - 1])));
  for (size_t x = 2; x < TABULATED_FACTORIALS; x++)
    log_factorials[x] = lgamma((double)x + 1);
}

// SplitMix64 expands the seed to the full state.
Random new_random_stream(double seed) {
  Random random;
  for (size_t word = 0; word < 4; word++)
    random.state[word] = mix_bits((uint64_t)seed + word * SPLIT_MIX_STEP);
  return random;
}

// The wedge of the bottom layer is the tail, from which x is drawn again.
bool accept_ziggurat_wedge(Random *random, size_t layer, double *x) {
  if (layer > 0) {
    const double low = compute_normal_kernel(ziggurat_edge[layer]),
                 high = compute_normal_kernel(ziggurat_edge[layer + 1]);
    return low + draw_uniform(random) * (high - low) < compute_normal_kernel(*x);
  }
  double excess;
  do
    excess = -log(draw_uniform(random)) / ZIGGURAT_TAIL_START;
  while (-2 * log(draw_uniform(random)) < excess * excess);
  *x = copysign(ZIGGURAT_TAIL_START + excess, *x);
  return true;
}

// Beyond the table, Stirling's series.
double get_log_factorial(double x) {
  if (x < TABULATED_FACTORIALS)
    return log_factorials[(size_t)x];
  return (x + 0.5) * log(x) - x + HALF_LOG_TWO_PI + (1.0 / 12 - 1 / (360 * x * x)) / x;
}

// The direct formula is quicker, but cancels at large counts.
static double compute_log_poisson_mass(double x, double mean) {
  return x < TABULATED_FACTORIALS ? x * log(mean) - mean - get_log_factorial(x)
                                  : Rf_dpois(x, mean, 1);
}

// Hoermann's transformed rejection with squeeze.
static double draw_poisson_by_rejection(Random *random, double mean) {
  const double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
  const double squeeze = 0.9277 - 3.6224 / (b - 2), hat = 1.1239 + 1.1328 / (b - 3.4);
  for (;;) {
    const double u = draw_uniform(random) - 0.5, v = draw_uniform(random);
    const double margin = 0.5 - fabs(u);
    const double x = floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= squeeze)
      return x;
    if (x >= 0 && log(v * hat / (a / (margin * margin) + b)) <= compute_log_poisson_mass(x, mean))
      return x;
  }
}

double draw_poisson(Random *random, double mean) {
  if (!isfinite(mean))
    return mean;
  if (mean >= MIN_REJECTION_MEAN)
    return draw_poisson_by_rejection(random, mean);
  double x = 0, mass = exp(-mean);
  for (double remaining = draw_uniform(random); remaining > mass && mass > 0; mass *= mean / ++x)
    remaining -= mass;
  return x;
}

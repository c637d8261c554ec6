// Seeded random streams, one for each task. The generator is xoshiro256++ (Blackman and Vigna).
#ifndef ZIPGM_BASE_RANDOM_H
#define ZIPGM_BASE_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HALF_LOG_TWO_PI 0.91893853320467274178

typedef struct {
  uint64_t state[4];
} Random;

// SplitMix64 (Steele, Lea and Flood 2014): the draw that follows the counter `x`.
#define SPLIT_MIX_STEP 0x9e3779b97f4a7c15ULL
static inline uint64_t mix_bits(uint64_t x) {
  x += SPLIT_MIX_STEP;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// `seed` is an integer below 2^53, from draw_seeds() in R.
Random new_random_stream(double seed);

static inline uint64_t draw_bits(Random *random) {
  uint64_t *s = random->state;
  const uint64_t sum = s[0] + s[3];
  const uint64_t bits = ((sum << 23) | (sum >> 41)) + s[0];
  const uint64_t shifted = s[1] << 17;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = (s[3] << 45) | (s[3] >> 19);
  return bits;
}

// Uniform on the open interval (0, 1).
static inline double draw_uniform(Random *random) {
  return ((double)(int64_t)(draw_bits(random) >> 12) + 0.5) * 0x1p-52;
}

// Standard logistic: it falls below t with probability 1 / (1 + exp(-t)).
static inline double draw_logistic(Random *random) {
  const double u = draw_uniform(random);
  return log(u / (1 - u));
}

// Uniform on 0, ..., bound - 1, without bias (Lemire's method). `bound` is positive.
static inline uint32_t draw_index(Random *random, uint32_t bound) {
  uint64_t product = (draw_bits(random) >> 32) * bound;
  if ((uint32_t)product < bound) {
    const uint32_t biased = -bound % bound;
    while ((uint32_t)product < biased)
      product = (draw_bits(random) >> 32) * bound;
  }
  return (uint32_t)(product >> 32);
}

// The ziggurat's layers have equal areas; layer i extends to ziggurat_edge[i].
enum { ZIGGURAT_LAYERS = 256 };
extern double ziggurat_edge[ZIGGURAT_LAYERS + 1];
bool accept_ziggurat_wedge(Random *random, size_t layer, double *x);

// Standard normal.
static inline double draw_normal(Random *random) {
  for (;;) {
    const uint64_t bits = draw_bits(random);
    const size_t layer = bits % ZIGGURAT_LAYERS;
    double x = ((double)(int64_t)(bits >> 11) * 0x1p-52 - 1.0) * ziggurat_edge[layer];
    if (fabs(x) < ziggurat_edge[layer + 1] || accept_ziggurat_wedge(random, layer, &x))
      return x;
  }
}

// Poisson, in constant time for any mean that is not negative. NaN and infinity pass through.
double draw_poisson(Random *random, double mean);

// log(x!) for an integer x >= 0. Unlike lgamma(), it writes to no global and is safe on any thread.
double get_log_factorial(double x);

#endif

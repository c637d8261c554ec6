// Vector maths. A source that includes this file is compiled twice (see Makevars). Mark its
// functions SIMD_FN and export one table of them under SIMD_NAME().
#ifndef ZIPGM_BASE_SIMD_H
#define ZIPGM_BASE_SIMD_H

#include "base/cpu.h"

#include <stdint.h>
#include <string.h>

#ifdef SIMD_AVX2_PASS
#define SIMD_NAME(name) name##_avx2
#else
#define SIMD_NAME(name) name##_baseline
#endif

#if defined(SIMD_AVX2_PASS) && defined(CPU_MAY_HAVE_AVX2)
#define SIMD_BYTES 32
#define SIMD_FN static __attribute__((target("avx2,fma")))
#else
#define SIMD_BYTES 16
#define SIMD_FN static
#endif
#define SIMD_INLINE SIMD_FN inline __attribute__((always_inline))

// A loop over a few vectors, flattened so that they stay in registers.
#define FOR_EACH(index, bound)                                                                     \
  _Pragma("GCC unroll 8") for (size_t index = 0; (index) < (bound); (index)++)

typedef double vdouble __attribute__((vector_size(SIMD_BYTES)));
typedef float vfloat __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t vbits __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t vfloat_bits __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t vfloat_mask __attribute__((vector_size(SIMD_BYTES)));
typedef float vquad __attribute__((vector_size(16), aligned(4), may_alias));

enum { DOUBLE_LANES = SIMD_BYTES / sizeof(double), FLOAT_LANES = SIMD_BYTES / sizeof(float) };

SIMD_INLINE vdouble vload(const double *from) {
  vdouble x;
  memcpy(&x, from, sizeof x);
  return x;
}

SIMD_INLINE void vstore(double *to, vdouble x) {
  memcpy(to, &x, sizeof x);
}

SIMD_INLINE vfloat vload_float(const float *from) {
  vfloat x;
  memcpy(&x, from, sizeof x);
  return x;
}

// For a vector used several times. Left alone, GCC would load it again for each use.
SIMD_INLINE vfloat vload_once(const float *from) {
  vfloat x = vload_float(from);
#if SIMD_BYTES == 32
  __asm__("" : "+x"(x));
#endif
  return x;
}

SIMD_INLINE vdouble vload_double_once(const double *from) {
  return (vdouble)vload_once((const float *)from);
}

SIMD_INLINE void vstore_float(float *to, vfloat x) {
  memcpy(to, &x, sizeof x);
}

SIMD_INLINE vdouble vset(double x) {
  return x - (vdouble){0};
}

SIMD_INLINE double vsum(vdouble x) {
  double sum = x[0];
  for (size_t lane = 1; lane < DOUBLE_LANES; lane++)
    sum += x[lane];
  return sum;
}

SIMD_INLINE float vsum_float(vfloat x) {
  vquad quads[FLOAT_LANES / 4];
  memcpy(quads, &x, sizeof x);
  vquad sum = quads[0];
  for (size_t k = 1; k < FLOAT_LANES / 4; k++)
    sum += quads[k];
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

// Four samples of four columns, a sample to a quad.
SIMD_INLINE void load_transposed(const float *columns, size_t padded, vquad rows[4]) {
  FOR_EACH (half, 2) {
    vquad zipped[2];
    FOR_EACH (pair, 2) {
      const vquad a = *(const vquad *)(columns + 2 * pair * padded);
      const vquad b = *(const vquad *)(columns + (2 * pair + 1) * padded);
      zipped[pair] = (vquad){a[2 * half], b[2 * half], a[2 * half + 1], b[2 * half + 1]};
    }
    rows[2 * half] = (vquad){zipped[0][0], zipped[0][1], zipped[1][0], zipped[1][1]};
    rows[2 * half + 1] = (vquad){zipped[0][2], zipped[0][3], zipped[1][2], zipped[1][3]};
  }
}

SIMD_INLINE vfloat vselect_float(vfloat_mask mask, vfloat yes, vfloat no) {
  return (vfloat)((mask & (vfloat_mask)yes) | (~mask & (vfloat_mask)no));
}

SIMD_INLINE vbits vless(vdouble a, vdouble b) {
  return (vbits)(a < b);
}

SIMD_INLINE vdouble vselect(vbits mask, vdouble yes, vdouble no) {
  return (vdouble)((mask & (vbits)yes) | (~mask & (vbits)no));
}

SIMD_INLINE bool vany(vbits mask) {
#if SIMD_BYTES == 32
  return __builtin_ia32_movmskpd256((vdouble)mask) != 0;
#else
  return (mask[0] | mask[1]) != 0;
#endif
}

// vmin and vmax pass a NaN in their first argument through.
SIMD_INLINE vdouble vmin(vdouble x, vdouble bound) {
  return vselect(vless(bound, x), bound, x);
}

SIMD_INLINE vdouble vmax(vdouble x, vdouble bound) {
  return vselect(vless(x, bound), bound, x);
}

SIMD_INLINE vdouble vabs(vdouble x) {
  return (vdouble)((vbits)x & (UINT64_MAX >> 1));
}

#define LOG2_HIGH 0.693147180369123816490
#define LOG2_LOW 1.90821492927058770002e-10

// exp(x) to a few ulps, with x clamped to [-600, 700] so that products stay normal numbers.
SIMD_INLINE vdouble vexp(vdouble x) {
  const double rounder = 0x1.8p52;
  x = vmin(vmax(x, vset(-600)), vset(700));
  const vdouble shifted = x * 1.4426950408889634074 + rounder;
  const vdouble k = shifted - rounder;
  const vdouble r = (x - k * LOG2_HIGH) - k * LOG2_LOW;
  const vdouble r2 = r * r;
  const vdouble r4 = r2 * r2;
  const vdouble low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const vdouble middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const vdouble high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
  const vdouble series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  return series * (vdouble)(((vbits)shifted + 1023) << 52);
}

// log(x) for positive normal x, from the series of atanh on a mantissa in [sqrt(1/2), sqrt(2)).
SIMD_INLINE vdouble vlog(vdouble x) {
  const uint64_t root_half = 0x3fe6a09e667f3bcdULL;
  const vbits moved = (vbits)x + (0x3ff0000000000000ULL - root_half);
  const vdouble k = (vdouble)((moved >> 52) | 0x4330000000000000ULL) - (0x1p52 + 1023);
  const vdouble mantissa = (vdouble)((moved & 0x000fffffffffffffULL) + root_half);
  const vdouble s = (mantissa - 1.0) / (mantissa + 1.0);
  const vdouble s2 = s * s;
  const vdouble s4 = s2 * s2;
  const vdouble s8 = s4 * s4;
  const vdouble low = (2.0 / 3 + s2 * (2.0 / 5)) + s4 * (2.0 / 7 + s2 * (2.0 / 9));
  const vdouble high = (2.0 / 11 + s2 * (2.0 / 13)) + s4 * (2.0 / 15 + s2 * (2.0 / 17));
  const vdouble series = low + s8 * (high + s8 * (2.0 / 19));
  return k * LOG2_HIGH + (2.0 * s + (s * s2 * series + k * LOG2_LOW));
}

// The logistic function of x, its complement, and log(1 + exp(x)) as ramp + log(factor). The
// factor lies in (1, 2], so a caller can multiply hundreds of them and take one logarithm.
typedef struct {
  vdouble probability, complement, ramp, factor;
} VLogistic;

SIMD_INLINE VLogistic vlogistic(vdouble x) {
  const vbits negative = vless(x, vset(0));
  const vdouble tail = vexp(-vabs(x));
  const vdouble factor = 1.0 + tail;
  const vdouble larger = 1.0 / factor;
  const vdouble smaller = tail * larger;
  return (VLogistic){vselect(negative, smaller, larger), vselect(negative, larger, smaller),
                     vselect(negative, vset(0), x), factor};
}

#endif

#ifndef ZIPGM_BASE_CPU_H
#define ZIPGM_BASE_CPU_H

#include <stdbool.h>
#include <stddef.h>

// MinGW cannot align the stack for 32-byte vectors, so Windows keeps the baseline.
#if defined(__x86_64__) && !defined(_WIN32) && !defined(ZIPGM_NO_AVX2)
#define CPU_MAY_HAVE_AVX2 1
#endif

extern bool cpu_uses_avx2;
void detect_cpu_features(void);

// A vector source defines SIMD_NAME(x) twice; callers declare both and pick one.
#define SIMD_DECLARE(type, name) extern const type name##_baseline, name##_avx2
#define SIMD_PICK(name) (cpu_uses_avx2 ? &name##_avx2 : &name##_baseline)

// Arrays handed to vector kernels are padded to a multiple of this many elements.
enum { SIMD_PADDING = 8 };

static inline size_t pad_simd_length(size_t count) {
  return (count + SIMD_PADDING - 1) / SIMD_PADDING * SIMD_PADDING;
}

// Unlike fmax(), it compiles to one instruction.
static inline double max_double(double a, double b) {
  return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b) {
  return a < b ? a : b;
}

#endif

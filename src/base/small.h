// Algebra on a few numbers, inlined so that a size known to the compiler leaves no loop. Longer
// vectors belong to base/vector.h, and larger matrices to base/cholesky.h.
#ifndef ZIPGM_BASE_SMALL_H
#define ZIPGM_BASE_SMALL_H

#include <stdbool.h>
#include <stddef.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

// A loop that the compiler flattens where its bound is a small constant.
#define FOR_SMALL(index, bound)                                                                    \
  _Pragma("GCC unroll 5") for (size_t index = 0; (index) < (bound); (index)++)

// Two doubles that are added and multiplied as one.
typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));

// Four sums at once, where the size is not known to be small.
ALWAYS_INLINE double compute_dot(size_t size, const double *a, const double *b) {
  Pair low = {0, 0}, high = {0, 0};
  const size_t paired = __builtin_constant_p(size) ? 0 : size - size % 4;
  for (size_t k = 0; k < paired; k += 4) {
    low += *(const Pair *)(a + k) * *(const Pair *)(b + k);
    high += *(const Pair *)(a + k + 2) * *(const Pair *)(b + k + 2);
  }
  double sum = (low[0] + high[0]) + (low[1] + high[1]);
  FOR_SMALL (k, size - paired) {
    sum += a[paired + k] * b[paired + k];
  }
  return sum;
}

// L D L' of t H + shift I. A pivot that is not positive drops its coordinate.
ALWAYS_INLINE void factor_ldl(size_t size, const double *hessian, double t, double shift,
                              double *factor, double *inverse_pivot) {
  FOR_SMALL (a, size) {
    double *row = factor + a * size;
    double pivot = t * hessian[a * size + a] + shift;
    FOR_SMALL (b, a) {
      row[b] = t * hessian[a * size + b] - compute_dot(b, row, factor + b * size);
    }
    FOR_SMALL (b, a) {
      const double scaled = row[b] * inverse_pivot[b];
      pivot -= scaled * row[b];
      row[b] = scaled;
    }
    inverse_pivot[a] = pivot > 0 ? 1 / pivot : 0;
  }
}

// Solves L D L' x = b, where `x` contains b on entry.
ALWAYS_INLINE void solve_ldl(size_t size, const double *factor, const double *inverse_pivot,
                             double *x) {
  FOR_SMALL (a, size) {
    x[a] -= compute_dot(a, factor + a * size, x);
  }
  FOR_SMALL (a, size) {
    x[a] *= inverse_pivot[a];
  }
  FOR_SMALL (reverse_index, size) {
    const size_t a = size - 1 - reverse_index;
    FOR_SMALL (b, a) {
      x[b] -= factor[a * size + b] * x[a];
    }
  }
}

#endif

#ifndef ZIPGM_BASE_BLAS_H
#define ZIPGM_BASE_BLAS_H

#include <R_ext/BLAS.h>
#include <stddef.h>

// c = alpha op(a) op(b) + beta c, by columns, where c is an m by n block of a matrix. `op` is two
// letters, N or T.
static inline void gemm_block(const char *op, size_t m, size_t n, size_t k, double alpha,
                              const double *a, size_t a_stride, const double *b, size_t b_stride,
                              double beta, double *c, size_t c_stride) {
  const int sizes[] = {(int)m, (int)n, (int)k, (int)a_stride, (int)b_stride, (int)c_stride};
  F77_CALL(dgemm)
  (op, op + 1, sizes, sizes + 1, sizes + 2, &alpha, a, sizes + 3, b, sizes + 4, &beta, c,
   sizes + 5 FCONE FCONE);
}

// The same, where c is the whole matrix.
static inline void gemm(const char *op, size_t m, size_t n, size_t k, double alpha, const double *a,
                        size_t a_stride, const double *b, size_t b_stride, double beta, double *c) {
  gemm_block(op, m, n, k, alpha, a, a_stride, b, b_stride, beta, c, m);
}

// Solves op(lower) x = b for the m by n `x`, which holds b. Both matrices have the same `stride`.
static inline void trsm(const char *op, size_t m, size_t n, const double *lower, size_t stride,
                        double *x) {
  const int sizes[] = {(int)m, (int)n, (int)stride};
  const double one = 1;
  F77_CALL(dtrsm)
  ("L", "L", op, "N", sizes, sizes + 1, &one, lower, sizes + 2, x,
   sizes + 2 FCONE FCONE FCONE FCONE);
}

// c = alpha times a sum of k outer products + beta c, where c is a square block of a matrix. `op`
// is two letters: its triangle, L or U, and N for a a' or T for a'a.
static inline void syrk_block(const char *op, size_t order, size_t k, double alpha, const double *a,
                              size_t a_stride, double beta, double *c, size_t c_stride) {
  const int sizes[] = {(int)order, (int)k, (int)a_stride, (int)c_stride};
  F77_CALL(dsyrk)
  (op, op + 1, sizes, sizes + 1, &alpha, a, sizes + 2, &beta, c, sizes + 3 FCONE FCONE);
}

// Adds that sum to the whole matrix c.
static inline void syrk(const char *op, size_t order, size_t k, double alpha, const double *a,
                        size_t a_stride, double *c) {
  syrk_block(op, order, k, alpha, a, a_stride, 1, c, order);
}

#endif

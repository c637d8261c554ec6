#include "diversity/symmetric.h"

#include "base/blas.h"
#include "base/vector.h"

#include <string.h>

// Reading the matrix takes the time, so only its lower triangle is read.
static void multiply_lower_block(const SymmetricProduct *product, size_t block, size_t end) {
  const size_t n = product->n, first = block * SYMMETRIC_BLOCK;
  double *partial = product->partial + block * n;
  memset(partial + first, 0, (n - first) * sizeof(double));
  for (size_t j = first; j < end; j++) {
    const double *column = product->matrix + j * (n + 1);
    product->products[j] = VECTOR->dot(n - j, column, product->x + j);
    VECTOR->add_scaled(n - j - 1, product->x[j], column + 1, partial + j + 1);
  }
}

void multiply_symmetric_blocks(Task *task, Range range, void *data) {
  (void)task;
  const SymmetricProduct *product = data;
  const size_t n = product->n;
  for (size_t index = range.first; index < range.end; index++) {
    // Long and short blocks of the triangle alternate, which balances the ranges.
    const size_t block = index % 2 == 0 ? index / 2 : count_symmetric_blocks(n) - 1 - index / 2;
    const size_t first = block * SYMMETRIC_BLOCK, width = min_size(n - first, SYMMETRIC_BLOCK);
    if (product->count == 1)
      multiply_lower_block(product, block, first + width);
    else
      gemm_block("TN", width, product->count, n, 1, product->matrix + first * n, n, product->x, n,
                 0, product->products + first, n);
  }
}

void add_partial_products(const SymmetricProduct *product) {
  const size_t n = product->n;
  for (size_t first = 0; product->count == 1 && first < n; first += SYMMETRIC_BLOCK)
    VECTOR->add_scaled(n - first, 1, product->partial + first / SYMMETRIC_BLOCK * n + first,
                       product->products + first);
}

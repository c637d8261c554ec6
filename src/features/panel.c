#include "features/panel.h"

#include "base/simd.h"

// A feature whose residuals retain less of its sum of squares is explained, but for rounding.
static const double min_residual_fraction = 1e-18;
// The sums of a tile of this many columns by this many vectors of features fill the registers.
enum { TILE_COLUMNS = 3, TILE_VECTORS = 4, ROW_VECTORS = PANEL_WIDTH / DOUBLE_LANES };

// Rows are aligned, since a task's memory is.
SIMD_INLINE vdouble *get_vectors(PanelRow row) {
  return (vdouble *)row;
}

SIMD_INLINE void add_tile_products(size_t n, PanelRow *x, size_t m, const double *columns,
                                   size_t stride, double *products) {
  for (size_t first = 0; first < ROW_VECTORS; first += TILE_VECTORS) {
    vdouble sums[TILE_COLUMNS][TILE_VECTORS] = {0};
    for (size_t i = 0; i < n; i++)
      FOR_EACH (v, TILE_VECTORS) {
        const vdouble values = vload_double_once(x[i] + (first + v) * DOUBLE_LANES);
        FOR_EACH (k, m) {
          sums[k][v] += values * columns[k * n + i];
        }
      }
    FOR_EACH (v, TILE_VECTORS) {
      FOR_EACH (lane, DOUBLE_LANES) {
        FOR_EACH (k, m) {
          products[((first + v) * DOUBLE_LANES + lane) * stride + k] += sums[k][v][lane];
        }
      }
    }
  }
}

SIMD_FN void add_products(size_t n, PanelRow *x, size_t m, const double *columns, size_t stride,
                          double *products) {
  size_t k = 0;
  for (; k + TILE_COLUMNS <= m; k += TILE_COLUMNS)
    add_tile_products(n, x, TILE_COLUMNS, columns + k * n, stride, products + k);
  for (; k < m; k++)
    add_tile_products(n, x, 1, columns + k * n, stride, products + k);
}

// Adds each row, times its weight, or else its powers from 2 to 4, to its block's rows of `sums`.
// A block's rows are usually consecutive, and are then summed in registers.
SIMD_INLINE void add_to_blocks(size_t n, PanelRow *x, const int *block, const double *weight,
                               size_t n_sums, size_t n_blocks, PanelRow *sums) {
  memset(sums, 0, n_sums * n_blocks * sizeof *sums);
  for (size_t i = 0; i < n;) {
    const int current = block[i];
    vdouble run_sums[3][ROW_VECTORS] = {0};
    for (; i < n && block[i] == current; i++)
      FOR_EACH (v, ROW_VECTORS) {
        const vdouble value = vload_double_once(x[i] + v * DOUBLE_LANES), square = value * value;
        run_sums[0][v] += n_sums == 1 ? weight[i] * value : square;
        run_sums[1][v] += square * value;
        run_sums[2][v] += square * square;
      }
    FOR_EACH (k, n_sums) {
      FOR_EACH (v, ROW_VECTORS) {
        get_vectors(sums[k * n_blocks + (size_t)current])[v] += run_sums[k][v];
      }
    }
  }
}

SIMD_FN void sum_blocks(size_t n, PanelRow *x, const int *block, const double *weight,
                        size_t n_blocks, PanelRow *sums) {
  add_to_blocks(n, x, block, weight, 1, n_blocks, sums);
}

SIMD_FN void sum_block_powers(size_t n, PanelRow *x, const int *block, size_t n_blocks,
                              PanelRow *sums) {
  if (block != NULL)
    add_to_blocks(n, x, block, NULL, 3, n_blocks, sums);
  for (size_t b = 0; b < n_blocks; b++)
    FOR_EACH (v, ROW_VECTORS) {
      const vdouble value = get_vectors(block == NULL ? x[b] : sums[b])[v], square = value * value;
      if (block == NULL) {
        get_vectors(sums[b])[v] = square;
        get_vectors(sums[n_blocks + b])[v] = square * value;
        get_vectors(sums[2 * n_blocks + b])[v] = square * square;
      } else {
        get_vectors(sums[3 * n_blocks + b])[v] = square;
      }
    }
}

SIMD_FN void sum_squares(size_t n, PanelRow *x, PanelRow squares) {
  vdouble sums[ROW_VECTORS] = {0};
  for (size_t i = 0; i < n; i++)
    FOR_EACH (v, ROW_VECTORS) {
      sums[v] += get_vectors(x[i])[v] * get_vectors(x[i])[v];
    }
  memcpy(squares, sums, sizeof sums);
}

SIMD_FN void standardise(size_t n, PanelRow *x, const int *block, PanelRow *means,
                         const double *scale) {
  for (size_t i = 0; i < n; i++) {
    vdouble *row = get_vectors(x[i]);
    const vdouble *mean = block == NULL ? NULL : get_vectors(means[block[i]]);
    const vdouble row_scale = vset(scale[i]);
    FOR_EACH (v, ROW_VECTORS) {
      row[v] = row_scale * (block == NULL ? row[v] : row[v] - mean[v]);
    }
  }
}

SIMD_FN void residualise(PanelRow *x, const PanelBasis *basis) {
  const size_t n = basis->n_rows, q = basis->n_columns;
  // The coefficients come feature by feature, after the rows that they are transposed into.
  double *coefficients = memset(basis->explained + q, 0, q * sizeof(PanelRow));
  add_products(n, x, q, basis->columns, q, coefficients);
  for (size_t k = 0; k < q; k++)
    for (size_t j = 0; j < PANEL_WIDTH; j++)
      basis->explained[k][j] = coefficients[j * q + k];
  vdouble squares[ROW_VECTORS] = {0};
  for (size_t i = 0; i < n; i++) {
    vdouble row[ROW_VECTORS];
    FOR_EACH (v, ROW_VECTORS) {
      row[v] = get_vectors(x[i])[v];
    }
    for (size_t k = 0; k < q; k++)
      FOR_EACH (v, ROW_VECTORS) {
        row[v] -= basis->columns[k * n + i] * get_vectors(basis->explained[k])[v];
      }
    FOR_EACH (v, ROW_VECTORS) {
      get_vectors(x[i])[v] = row[v];
      squares[v] += row[v] * row[v];
    }
  }
  PanelRow residual_squares, explained_squares;
  memcpy(residual_squares, squares, sizeof squares);
  sum_squares(q, basis->explained, explained_squares);
  for (size_t j = 0; j < PANEL_WIDTH; j++)
    for (size_t i = 0; residual_squares[j] < min_residual_fraction * explained_squares[j] && i < n;
         i++)
      x[i][j] = 0;
}

const FeaturePanelKernels SIMD_NAME(feature_panel_kernels) = {
    add_products, sum_blocks, sum_block_powers, sum_squares, standardise, residualise};

// The solver's loops over sparse columns, each of which contains one taxon's non-zero entries.
#ifndef ZIPGM_SOLVE_KERNELS_H
#define ZIPGM_SOLVE_KERNELS_H

#include "base/cpu.h"

typedef struct {
  size_t length;
  const int *row;
  const double *value;
} Column;

// Two features in single precision: a taxon's value and presence, or any two if `dense`.
typedef struct {
  size_t length;
  const int *row;
  const float *value;
  size_t padded;
  const float *dense; // NULL, or the two padded columns
} FloatColumn;

enum {
  WEIGHT_WIDTH = 8, // the stride of a sample's weights
  PANEL_WIDTH = 8,  // features in a panel, which has a row for each sample
  GRAM_ROWS = 6,    // weighted rows that one call of multiply_by_panel() gives
};

enum {
  TILE_TAXA = 16, // taxa in a tile of residuals
  TILE_WIDTH = 2 * TILE_TAXA,
  TILE_SEGMENT = 1024 // rows of a tile that fit in the second-level cache
};

// A column, with the sums of value * tile[row, ] and of tile[row, ], one after the other.
typedef struct {
  const FloatColumn *column;
  float *sums;
  size_t next; // the first entry that is not yet summed
} TileProduct;

typedef struct {
  // first[row] += value * w[0] + w[2] and second[row] += value * w[1] + w[3], and its transpose.
  void (*add_column)(Column column, const double w[4], double *first, double *second);
  void (*dot_column)(Column column, const double *first, const double *second, double sums[4]);
  // The same in single precision.
  void (*add_floats)(const FloatColumn *column, const float w[4], float *first, float *second);
  void (*dot_floats)(const FloatColumn *column, const float *first, const float *second,
                     float sums[4]);

  // out[c, ] = the sum over a column's entries of weights[row, c] * panel[row, ], for the first
  // three weights: times the entry's value, then plain.
  void (*multiply_by_panel)(const FloatColumn *column, const float *weights, const float *panel,
                            float *out);
  // Adds the plain sums for the first five weights to `out`, and zeroes those rows of the panel.
  void (*sum_and_clear_panel)(const FloatColumn *column, const float *weights, float *panel,
                              float *out);

  // Centres and transposes TILE_WIDTH columns into a tile, and adds their squared changes to
  // `squares`.
  void (*store_columns)(size_t padded, const float *columns, const float *mean, float *tile,
                        float *squares);
  // Fills the sums of `count` products.
  void (*dot_tile)(size_t count, TileProduct *products, const float *tile);
} SolverKernels;

SIMD_DECLARE(SolverKernels, solver_kernels);

#endif

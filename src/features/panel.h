// A panel stores PANEL_WIDTH features row by row, so one vector instruction serves several features
// whatever the design. Call the kernels as FEATURE_PANEL->add_products(...).
#ifndef ZIPGM_FEATURES_PANEL_H
#define ZIPGM_FEATURES_PANEL_H

#include "base/cpu.h"
#include "base/task.h"

enum { PANEL_WIDTH = 16 };

typedef double PanelRow[PANEL_WIDTH];

// Orthonormal columns to adjust for, and a workspace with two rows for each.
typedef struct {
  size_t n_rows, n_columns;
  const double *columns;
  PanelRow *explained;
} PanelBasis;

static inline PanelBasis new_panel_basis(Task *task, size_t n_rows, size_t n_columns,
                                         const double *columns) {
  return (PanelBasis){n_rows, n_columns, columns, TASK_NEW(task, PanelRow, 2 * n_columns)};
}

// Each takes the number of rows of the panel `x` first. `block` gives each row's block, from 0.
typedef struct {
  // products[j * stride + k] += the product of feature j with column k of the n by m `columns`.
  void (*add_products)(size_t n, PanelRow *x, size_t m, const double *columns, size_t stride,
                       double *products);
  // Each block's weighted sum of its rows.
  void (*sum_blocks)(size_t n, PanelRow *x, const int *block, const double *weight, size_t n_blocks,
                     PanelRow *sums);
  // Each block's sums of the powers from 2 to 4, and the square of the first, in four panels of
  // `n_blocks` rows. With a NULL `block`, each row is a block, and the last panel is not set.
  void (*sum_block_powers)(size_t n, PanelRow *x, const int *block, size_t n_blocks,
                           PanelRow *sums);
  void (*sum_squares)(size_t n, PanelRow *x, PanelRow squares);
  // Subtracts from each row that of its block in `means`, unless `block` is NULL, and scales it.
  void (*standardise)(size_t n, PanelRow *x, const int *block, PanelRow *means,
                      const double *scale);
  // Replaces each feature by its residuals on the basis.
  void (*residualise)(PanelRow *x, const PanelBasis *basis);
} FeaturePanelKernels;

SIMD_DECLARE(FeaturePanelKernels, feature_panel_kernels);
#define FEATURE_PANEL SIMD_PICK(feature_panel_kernels)

// Copies the first `count` features to consecutive columns of n rows.
static inline void copy_panel_columns(size_t n, PanelRow *x, size_t count, double *columns) {
  for (size_t j = 0; j < count; j++)
    for (size_t i = 0; i < n; i++)
      columns[j * n + i] = x[i][j];
}

#endif

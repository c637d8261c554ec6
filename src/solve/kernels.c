#include "solve/kernels.h"
#include "base/simd.h"
#include "base/small.h"
#include "family/single.h"

SIMD_FN void add_column(Column column, const double w[4], double *first, double *second) {
  const Pair coefficient = {w[0], w[1]}, intercept = {w[2], w[3]};
#pragma GCC unroll 4
  for (size_t k = 0; k < column.length; k++) {
    const int i = column.row[k];
    const Pair sum = (Pair){first[i], second[i]} + (column.value[k] * coefficient + intercept);
    first[i] = sum[0];
    second[i] = sum[1];
  }
}

// Two sets of sums hide the latency of the additions.
SIMD_FN void dot_column(Column column, const double *first, const double *second, double sums[4]) {
  Pair products[2] = {{0}}, totals[2] = {{0}};
  for (size_t k = 0; k < column.length; k += 2)
    FOR_EACH (lane, 2) {
      if (k + lane == column.length)
        break;
      const Pair pair = {first[column.row[k + lane]], second[column.row[k + lane]]};
      products[lane] += column.value[k + lane] * pair;
      totals[lane] += pair;
    }
  *(Pair *)sums = products[0] + products[1];
  *(Pair *)(sums + 2) = totals[0] + totals[1];
}

SIMD_FN void add_floats(const FloatColumn *from, const float w[4], float *first, float *second) {
  const FloatColumn column = *from;
  const float w0 = w[0], w1 = w[1], w2 = w[2], w3 = w[3];
  if (column.dense == NULL) {
    for (size_t k = 0; k < column.length; k++) {
      const float value = column.value[k];
      first[column.row[k]] += w0 * value + w2;
      second[column.row[k]] += w1 * value + w3;
    }
    return;
  }
#pragma GCC unroll 2
  for (size_t i = 0; i < column.padded; i += FLOAT_LANES) {
    const vfloat a = vload_once(column.dense + i), b = vload_once(column.dense + column.padded + i);
    vstore_float(first + i, vload_float(first + i) + w0 * a + w2 * b);
    vstore_float(second + i, vload_float(second + i) + w1 * a + w3 * b);
  }
}

SIMD_INLINE void dot_vector(const FloatColumn *column, const float *first, const float *second,
                            size_t i, vfloat sums[4]) {
  const vfloat a = vload_once(column->dense + i),
               b = vload_once(column->dense + column->padded + i);
  const vfloat x = vload_once(first + i), y = vload_once(second + i);
  sums[0] += a * x;
  sums[1] += a * y;
  sums[2] += b * x;
  sums[3] += b * y;
}

SIMD_INLINE vquad multiply_entry(const FloatColumn *column, const float *first, const float *second,
                                 size_t k) {
  const float x = first[column->row[k]], y = second[column->row[k]];
  return (vquad){x, y, x, y} * (vquad){column->value[k], column->value[k], 1, 1};
}

// Two sets of sums hide the latency of the additions.
SIMD_FN void dot_floats(const FloatColumn *from, const float *first, const float *second,
                        float sums[4]) {
  const FloatColumn column = *from;
  if (column.dense == NULL) {
    vquad even = {0}, odd = {0};
    size_t k = 0;
    for (; k + 1 < column.length; k += 2) {
      even += multiply_entry(&column, first, second, k);
      odd += multiply_entry(&column, first, second, k + 1);
    }
    if (k < column.length)
      even += multiply_entry(&column, first, second, k);
    *(vquad *)sums = even + odd;
    return;
  }
  vfloat even[4] = {{0}}, odd[4] = {{0}};
  size_t i = 0;
  for (; i + FLOAT_LANES < column.padded; i += 2 * (size_t)FLOAT_LANES) {
    dot_vector(&column, first, second, i, even);
    dot_vector(&column, first, second, i + FLOAT_LANES, odd);
  }
  if (i < column.padded)
    dot_vector(&column, first, second, i, even);
  FOR_EACH (k, 4) {
    sums[k] = vsum_float(even[k] + odd[k]);
  }
}

SIMD_INLINE void multiply_pair(FloatColumn column, bool is_sparse, const float *weights,
                               const float *panel, float *out) {
  const size_t length = is_sparse ? column.length : column.padded;
  for (size_t first = 0; first < PANEL_WIDTH; first += FLOAT_LANES) {
    vfloat sums[GRAM_ROWS] = {{0}};
#pragma GCC unroll 2
    for (size_t k = 0; k < length; k++) {
      const size_t i = is_sparse ? (size_t)column.row[k] : k;
      const vfloat features = vload_once(panel + i * PANEL_WIDTH + first);
      const vfloat a = (is_sparse ? column.value[k] : column.dense[k]) * features;
      const vfloat b = is_sparse ? features : column.dense[column.padded + k] * features;
      FOR_EACH (c, GRAM_ROWS / 2) {
        sums[c] += weights[i * WEIGHT_WIDTH + c] * a;
        sums[GRAM_ROWS / 2 + c] += weights[i * WEIGHT_WIDTH + c] * b;
      }
    }
    FOR_EACH (c, GRAM_ROWS) {
      vstore_float(out + c * PANEL_WIDTH + first, sums[c]);
    }
  }
}

SIMD_FN void multiply_by_panel(const FloatColumn *column, const float *weights, const float *panel,
                               float *out) {
  if (column->row != NULL)
    multiply_pair(*column, true, weights, panel, out);
  else
    multiply_pair(*column, false, weights, panel, out);
}

SIMD_FN void sum_and_clear_panel(const FloatColumn *from, const float *weights, float *panel,
                                 float *out) {
  const FloatColumn column = *from;
  for (size_t first = 0; first < PANEL_WIDTH; first += FLOAT_LANES) {
    vfloat sums[N_WEIGHTS] = {{0}};
    for (size_t k = 0; k < column.length; k++) {
      const size_t i = (size_t)column.row[k];
      const vfloat features = vload_once(panel + i * PANEL_WIDTH + first);
      vstore_float(panel + i * PANEL_WIDTH + first, (vfloat){0});
      FOR_EACH (c, N_WEIGHTS) {
        sums[c] += weights[i * WEIGHT_WIDTH + c] * features;
      }
    }
    FOR_EACH (c, N_WEIGHTS) {
      float *sum = out + c * PANEL_WIDTH + first;
      vstore_float(sum, vload_float(sum) + sums[c]);
    }
  }
}

SIMD_FN void store_columns(size_t padded, const float *columns, const float *mean, float *tile,
                           float *squares) {
  for (size_t i = 0; i < padded; i += 4)
    for (size_t c = 0; c < TILE_WIDTH; c += 4) {
      vquad samples[4], sum = {0};
      load_transposed(columns + c * padded + i, padded, samples);
      FOR_EACH (k, 4) {
        vquad *stored = (vquad *)(tile + (i + k) * TILE_WIDTH + c);
        samples[k] -= *(const vquad *)(mean + c);
        sum += (samples[k] - *stored) * (samples[k] - *stored);
        *stored = samples[k];
      }
      *(vquad *)(squares + c) += sum;
    }
}

SIMD_INLINE void add_tile_row(const FloatColumn *column, size_t entry, const float *tile,
                              vfloat value_sums[4], vfloat presence_sums[4]) {
  const float *residuals = tile + (size_t)column->row[entry] * TILE_WIDTH;
  FOR_EACH (v, 4) {
    const vfloat residual = vload_once(residuals + v * FLOAT_LANES);
    value_sums[v] += column->value[entry] * residual;
    presence_sums[v] += residual;
  }
}

// Adds the product's next entries, up to about row `end`.
SIMD_INLINE void dot_rows(TileProduct *product, size_t end, const float *tile) {
  const FloatColumn column = *product->column;
  float *sums = product->sums;
  const size_t first = product->next;
  size_t k = first;
  for (size_t from = 0; from < TILE_WIDTH; from += 4 * (size_t)FLOAT_LANES) {
    vfloat value_sums[4] = {{0}}, presence_sums[4] = {{0}};
    if (first > 0)
      FOR_EACH (v, 4) {
        value_sums[v] = vload_float(sums + from + v * FLOAT_LANES);
        presence_sums[v] = vload_float(sums + TILE_WIDTH + from + v * FLOAT_LANES);
      }
    for (k = first; k + 3 < column.length && (size_t)column.row[k + 3] < end; k += 4)
      FOR_EACH (entry, 4) {
        add_tile_row(&column, k + entry, tile + from, value_sums, presence_sums);
      }
    // A segment leaves its last few entries to the next, unless it is the last.
    for (; k < column.length && end >= column.padded; k++)
      add_tile_row(&column, k, tile + from, value_sums, presence_sums);
    FOR_EACH (v, 4) {
      vstore_float(sums + from + v * FLOAT_LANES, value_sums[v]);
      vstore_float(sums + TILE_WIDTH + from + v * FLOAT_LANES, presence_sums[v]);
    }
  }
  product->next = k;
}

// Every column takes one segment of the tile at a time, while it is in the cache.
SIMD_FN void dot_tile(size_t count, TileProduct *products, const float *tile) {
  for (size_t start = 0; start < products->column->padded; start += TILE_SEGMENT)
    for (size_t k = 0; k < count; k++)
      dot_rows(&products[k], start + TILE_SEGMENT, tile);
}

const SolverKernels SIMD_NAME(solver_kernels) = {
    add_column,        dot_column,          add_floats,    dot_floats,
    multiply_by_panel, sum_and_clear_panel, store_columns, dot_tile};

#include "predict/entries.h"
#include "base/simd.h"

// Four vectors of sums for each statistic fill half the registers.
enum { WIDE_BLOCK = 4 * DOUBLE_LANES };

SIMD_INLINE void multiply_single_column(TaxonEntries entries, const double *rows, double *pairs) {
  vdouble values = {0}, presences = {0};
  size_t k = 0;
  for (; k + DOUBLE_LANES <= entries.length; k += DOUBLE_LANES) {
    vdouble x = {0};
    FOR_EACH (lane, DOUBLE_LANES) {
      x[lane] = rows[entries.row[k + lane]];
    }
    values += x * vload(entries.value + k);
    presences += x * vload(entries.presence + k);
  }
  double value = vsum(values), presence = vsum(presences);
  for (; k < entries.length; k++) {
    value += rows[entries.row[k]] * entries.value[k];
    presence += rows[entries.row[k]] * entries.presence[k];
  }
  pairs[0] = value;
  pairs[1] = presence;
}

SIMD_INLINE void multiply_block(TaxonEntries entries, size_t width, size_t vectors,
                                const double *rows, double *pairs) {
  vdouble values[4] = {{0}}, presences[4] = {{0}};
  for (size_t k = 0; k < entries.length; k++)
    FOR_EACH (v, vectors) {
      const vdouble x = vload(rows + (size_t)entries.row[k] * width + v * DOUBLE_LANES);
      values[v] += entries.value[k] * x;
      presences[v] += entries.presence[k] * x;
    }
  FOR_EACH (v, vectors) {
    vstore(pairs + v * DOUBLE_LANES, values[v]);
    vstore(pairs + width + v * DOUBLE_LANES, presences[v]);
  }
}

SIMD_FN void multiply_rows(TaxonEntries entries, size_t width, const double *rows, double *pairs) {
  if (width == 1) {
    multiply_single_column(entries, rows, pairs);
    return;
  }
  size_t first = 0;
  for (; first + WIDE_BLOCK <= width; first += WIDE_BLOCK)
    multiply_block(entries, width, 4, rows + first, pairs + first);
  for (; first < width; first += DOUBLE_LANES)
    multiply_block(entries, width, 1, rows + first, pairs + first);
}

SIMD_INLINE void add_block(TaxonEntries entries, size_t width, size_t vectors, const double *pairs,
                           double *rows) {
  vdouble on_value[4], on_presence[4];
  FOR_EACH (v, vectors) {
    on_value[v] = vload(pairs + v * DOUBLE_LANES);
    on_presence[v] = vload(pairs + width + v * DOUBLE_LANES);
  }
  for (size_t k = 0; k < entries.length; k++) {
    double *x = rows + (size_t)entries.row[k] * width;
    const double value = entries.value[k], presence = entries.presence[k];
    FOR_EACH (v, vectors) {
      vstore(x + v * DOUBLE_LANES,
             vload(x + v * DOUBLE_LANES) + (value * on_value[v] + presence * on_presence[v]));
    }
  }
}

SIMD_FN void add_to_rows(TaxonEntries entries, size_t width, const double *pairs, double *rows) {
  if (width == 1) {
    const double on_value = pairs[0], on_presence = pairs[1];
    for (size_t k = 0; k < entries.length; k++)
      rows[entries.row[k]] += on_value * entries.value[k] + on_presence * entries.presence[k];
    return;
  }
  size_t first = 0;
  for (; first + WIDE_BLOCK <= width; first += WIDE_BLOCK)
    add_block(entries, width, 4, pairs + first, rows + first);
  const size_t vectors = (width - first) / DOUBLE_LANES;
  if (vectors == 3)
    add_block(entries, width, 3, pairs + first, rows + first);
  else if (vectors == 2)
    add_block(entries, width, 2, pairs + first, rows + first);
  else if (vectors == 1)
    add_block(entries, width, 1, pairs + first, rows + first);
}

const EntryKernels SIMD_NAME(entry_kernels) = {multiply_rows, add_to_rows};

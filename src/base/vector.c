#include "base/vector.h"

#include "base/simd.h"

enum { STEP = 2 * DOUBLE_LANES };

SIMD_FN double dot(size_t length, const double *x, const double *y) {
  vdouble low = vset(0), high = low;
  size_t i = 0;
  for (; i + STEP <= length; i += STEP) {
    low += vload(x + i) * vload(y + i);
    high += vload(x + i + DOUBLE_LANES) * vload(y + i + DOUBLE_LANES);
  }
  double sum = vsum(low + high);
  for (; i < length; i++)
    sum += x[i] * y[i];
  return sum;
}

SIMD_FN void add_scaled(size_t length, double a, const double *x, double *y) {
  size_t i = 0;
  for (; i + DOUBLE_LANES <= length; i += DOUBLE_LANES)
    vstore(y + i, vload(y + i) + a * vload(x + i));
  for (; i < length; i++)
    y[i] += a * x[i];
}

SIMD_FN void add_products(size_t length, double a, const double *x, const double *y, double *out) {
  size_t i = 0;
  for (; i + DOUBLE_LANES <= length; i += DOUBLE_LANES)
    vstore(out + i, vload(out + i) + a * vload(x + i) * vload(y + i));
  for (; i < length; i++)
    out[i] += a * x[i] * y[i];
}

SIMD_FN void multiply(size_t padded, const double *x, const double *y, double *out) {
  for (size_t i = 0; i < padded; i += DOUBLE_LANES)
    vstore(out + i, vload(x + i) * vload(y + i));
}

SIMD_FN void take_logs(size_t padded, double *x) {
  for (size_t i = 0; i < padded; i += DOUBLE_LANES)
    vstore(x + i, vlog(vload(x + i)));
}

SIMD_FN void convert_to_floats(size_t padded, double a, const double *x, float *y) {
  typedef float vhalf __attribute__((vector_size(SIMD_BYTES / 2), aligned(4), may_alias));
  for (size_t i = 0; i < padded; i += DOUBLE_LANES) {
    const vdouble value = vmin(vmax(a * vload(x + i), vset(-1e30)), vset(1e30));
    *(vhalf *)(y + i) =
        __builtin_convertvector(vselect(vless(vset(1e-20), vabs(value)), value, vset(0)), vhalf);
  }
}

SIMD_FN float dot_single(size_t padded, const float *x, const float *y) {
  vfloat sums[4] = {{0}};
  size_t i = 0;
  for (; i + 4 * (size_t)FLOAT_LANES <= padded; i += 4 * (size_t)FLOAT_LANES)
    FOR_EACH (k, 4) {
      sums[k] += vload_float(x + i + k * FLOAT_LANES) * vload_float(y + i + k * FLOAT_LANES);
    }
  for (; i < padded; i += FLOAT_LANES)
    sums[0] += vload_float(x + i) * vload_float(y + i);
  return vsum_float((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

SIMD_FN void add_rows(size_t count, const float *a, const float *rows, size_t padded, float *y) {
  size_t k = 0;
  for (; k + 4 <= count; k += 4) {
    const float *row = rows + k * padded;
    const float a0 = a[k], a1 = a[k + 1], a2 = a[k + 2], a3 = a[k + 3];
    for (size_t i = 0; i < padded; i += FLOAT_LANES)
      vstore_float(y + i, vload_float(y + i) +
                              (a0 * vload_float(row + i) + a1 * vload_float(row + padded + i) +
                               a2 * vload_float(row + 2 * padded + i) +
                               a3 * vload_float(row + 3 * padded + i)));
  }
  for (; k < count; k++) {
    const float a0 = a[k];
    for (size_t i = 0; i < padded; i += FLOAT_LANES)
      vstore_float(y + i, vload_float(y + i) + a0 * vload_float(rows + k * padded + i));
  }
}

SIMD_INLINE vdouble vwiden(const float *from) {
#if SIMD_BYTES == 32
  return (vdouble){from[0], from[1], from[2], from[3]};
#else
  return (vdouble){from[0], from[1]};
#endif
}

// The `count` columns share each load of the other vector.
SIMD_INLINE void dot_column_block(size_t padded, size_t count, const float *const *columns,
                                  const double *x, double *products) {
  vdouble low[4] = {{0}}, high[4] = {{0}};
  for (size_t i = 0; i < padded; i += STEP) {
    const vdouble x_low = vload(x + i), x_high = vload(x + i + DOUBLE_LANES);
    FOR_EACH (k, count) {
      low[k] += vwiden(columns[k] + i) * x_low;
      high[k] += vwiden(columns[k] + i + DOUBLE_LANES) * x_high;
    }
  }
  FOR_EACH (k, count) {
    products[k] = vsum(low[k] + high[k]);
  }
}

SIMD_FN void dot_columns(size_t padded, size_t count, const float *const *columns, const double *x,
                         double *products) {
  size_t c = 0;
  for (; c + 4 <= count; c += 4)
    dot_column_block(padded, 4, columns + c, x, products + c);
  if (count & 2)
    dot_column_block(padded, 2, columns + c, x, products + c);
  if (count & 1)
    dot_column_block(padded, 1, columns + count - 1, x, products + count - 1);
}

SIMD_INLINE void add_column_block(size_t padded, size_t count, const float *const *columns,
                                  const double *scales, double *y) {
  // Local copies cannot alias `y`, so they stay in registers.
  const float *x[4];
  double scale[4];
  FOR_EACH (k, count) {
    x[k] = columns[k];
    scale[k] = scales[k];
  }
  for (size_t i = 0; i < padded; i += DOUBLE_LANES) {
    vdouble sum = vload(y + i);
    FOR_EACH (k, count) {
      sum += scale[k] * vwiden(x[k] + i);
    }
    vstore(y + i, sum);
  }
}

SIMD_FN void add_columns(size_t padded, size_t count, const float *const *columns,
                         const double *scales, double *y) {
  size_t c = 0;
  for (; c + 4 <= count; c += 4)
    add_column_block(padded, 4, columns + c, scales + c, y);
  if (count & 2)
    add_column_block(padded, 2, columns + c, scales + c, y);
  if (count & 1)
    add_column_block(padded, 1, columns + count - 1, scales + count - 1, y);
}

SIMD_FN void add_double_columns(size_t length, size_t count, const double *const *columns,
                                const double *scales, double *y) {
  const size_t vector_length = length - length % DOUBLE_LANES, blocked = count - count % 4;
  for (size_t c = 0; c < blocked; c += 4) {
    const double *x0 = columns[c], *x1 = columns[c + 1], *x2 = columns[c + 2], *x3 = columns[c + 3];
    const double s0 = scales[c], s1 = scales[c + 1], s2 = scales[c + 2], s3 = scales[c + 3];
    for (size_t i = 0; i < vector_length; i += DOUBLE_LANES)
      vstore(y + i, vload(y + i) + s0 * vload(x0 + i) + s1 * vload(x1 + i) + s2 * vload(x2 + i) +
                        s3 * vload(x3 + i));
    for (size_t i = vector_length; i < length; i++)
      y[i] = y[i] + s0 * x0[i] + s1 * x1[i] + s2 * x2[i] + s3 * x3[i];
  }
  for (size_t c = blocked; c < count; c++)
    add_scaled(length, scales[c], columns[c], y);
}

const VectorKernels SIMD_NAME(vector_kernels) = {
    dot,        add_scaled, add_products, multiply,    take_logs,         convert_to_floats,
    dot_single, add_rows,   dot_columns,  add_columns, add_double_columns};

#include "features/transform.h"

#include "base/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

size_t transform_column(const EntryTransform *transform, size_t k, double *out) {
  const int *start = transform->table.start + transform->columns[k];
  const size_t length = (size_t)(start[1] - start[0]);
  const int *row = transform->table.row + start[0];
  const double *value = transform->table.value + start[0], offset = transform->column_offset[k];
  memcpy(out, value, length * sizeof(double));
  if (transform->takes_log)
    VECTOR->take_logs(pad_simd_length(length), out);
  for (size_t entry = 0; entry < length; entry++) {
    const bool is_subnormal = transform->takes_log && value[entry] < DBL_MIN;
    out[entry] = (is_subnormal ? log(value[entry]) : out[entry]) -
                 transform->row_offset[row[entry]] - offset;
  }
  return length;
}

bool has_distinct_values(size_t length, const double *values) {
  for (size_t k = 1; k < length; k++)
    if (fabs(values[k] - values[0]) > 1e-9 * fabs(values[0]))
      return true;
  return false;
}

void compute_moments(size_t length, double *values, double *mean, double *squares) {
  // Sums about the first value make the mean of equal values exact.
  const double first = length > 0 ? values[0] : 0;
  double sums[2] = {0, 0};
  size_t k = length % 2;
  for (; k < length; k += 2) {
    sums[0] += values[k] - first;
    sums[1] += values[k + 1] - first;
  }
  const double average = length > 0 ? first + (sums[0] + sums[1]) / (double)length : 0;
  for (k = 0; k < length; k++)
    values[k] -= average;
  *mean = average;
  *squares = VECTOR->dot(length, values, values);
}

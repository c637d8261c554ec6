#include "features/units.h"

#include <math.h>
#include <stdbool.h>

// The rarest taxon of a sample has more reads than this only in a table of very few taxa.
enum { MAX_SMALLEST_COUNT = 10000 };
// Proportions are often written with seven significant digits.
static const double relative_tolerance = 2e-6;

double find_smallest_count(size_t length, const double *values, double smallest) {
  for (int candidate = 1; candidate <= MAX_SMALLEST_COUNT; candidate++) {
    bool is_integer = true;
    for (size_t k = 0; is_integer && k < length; k++) {
      const double count = values[k] / smallest * candidate;
      is_integer = fabs(count - nearbyint(count)) <= relative_tolerance * count;
    }
    if (is_integer)
      return candidate;
  }
  return 0;
}

// Count distributions with no closed form. Their weights have one mode or two, and sums around a
// wide mode need only some twenty evenly spaced counts, so the cost does not grow with the counts.
#ifndef ZIPGM_SAMPLE_MODES_H
#define ZIPGM_SAMPLE_MODES_H

#include "base/random.h"
#include "sample/conditional.h"

// Both give infinity when the weights still rise at 2^31.
double draw_around_modes(Random *random, const Conditional *conditional);
Moments sum_modal_moments(const Conditional *conditional);

#endif

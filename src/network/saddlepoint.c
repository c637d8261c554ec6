#include "network/saddlepoint.h"

#include "base/vector.h"
#include "network/kernels.h"

#include <Rmath.h>
#include <math.h>

enum { MAX_ITERATIONS = 20 };
// The search for the saddlepoint stops when z^2 is within about this of its value there.
static const double TOLERANCE = 1e-2;

// The signed root of the large-deviation rate, lowered to Barndorff-Nielsen's r* where that is
// smaller, but never below Chernoff's bound. Any tilt gives a lower bound on the rate, so early
// stopping is conservative.
double compute_saddlepoint_z(const BernoulliSum *sum, double score) {
  const double sign = copysign(1, score), target = fabs(score),
               normal_variance = sum->normal_variance;
  const double mean = VECTOR->dot(sum->length, sum->weight, sum->probability) * sign;
  double low = 0, high = INFINITY, tilt = target / (sum->bernoulli_variance + normal_variance);
  double rate = 0, wald = 0;
  for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const Cumulant k =
        NETWORK->evaluate_cumulant(sum->length, sum->logit, sum->weight, sign * tilt);
    const double value = k.value - sum->softplus + tilt * (tilt * normal_variance / 2 - mean);
    const double derivative = sign * k.derivative - mean + tilt * normal_variance,
                 curvature = k.curvature + normal_variance;
    if (tilt * target - value > rate) {
      rate = tilt * target - value;
      wald = tilt * sqrt(curvature);
    }
    *(derivative > target ? &high : &low) = tilt;
    if ((derivative - target) * (derivative - target) <= TOLERANCE * curvature)
      break;
    tilt -= log(derivative / target) * derivative / curvature;
    if (isinf(high))
      tilt = fmin(tilt, 4 * low);
    else if (!(tilt > low && tilt < high))
      tilt = low > 0 ? (low + high) / 2 : fmin(high / 2, sqrt(high));
  }
  const double root = sqrt(2 * rate);
  if (wald >= root)
    return root;
  return fmax(fmax(root + log(wald / root) / root, Rf_qnorm5(-rate, 0, 1, 0, 1)), 0);
}

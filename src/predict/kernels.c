#include "predict/kernels.h"
#include "base/simd.h"

// Two classes need one exponential, and a logarithm only now and then.
SIMD_FN double apply_logistic(size_t padded, const double *mask, double *logits) {
  vdouble sum = {0}, factors = vset(1);
  for (size_t i = 0, step = 1; i < padded; i += DOUBLE_LANES, step++) {
    const VLogistic value = vlogistic(vmax(vload(logits + i), vset(-100)));
    vstore(logits + i, vload(mask + i) * value.probability);
    sum += vload(mask + i) * value.ramp;
    factors *= 1.0 + vload(mask + i) * (value.factor - 1.0);
    if (step % 512 == 0) {
      sum += vlog(factors);
      factors = vset(1);
    }
  }
  return vsum(sum + vlog(factors));
}

SIMD_FN double apply_softmax(size_t padded, size_t count, const double *mask, double *logits) {
  if (count == 1)
    return apply_logistic(padded, mask, logits);
  vdouble sum = {0};
  for (size_t i = 0; i < padded; i += DOUBLE_LANES) {
    vdouble max_logit = {0};
    for (size_t k = 0; k < count; k++)
      max_logit = vmax(vload(logits + k * padded + i), max_logit);
    // The floor keeps products of probabilities clear of subnormal numbers.
    vdouble total = vexp(vmax(-max_logit, vset(-100)));
    for (size_t k = 0; k < count; k++) {
      const vdouble weight = vexp(vmax(vload(logits + k * padded + i) - max_logit, vset(-100)));
      vstore(logits + k * padded + i, weight);
      total += weight;
    }
    const vdouble factor = vload(mask + i) / total;
    for (size_t k = 0; k < count; k++)
      vstore(logits + k * padded + i, factor * vload(logits + k * padded + i));
    sum += vload(mask + i) * (max_logit + vlog(total));
  }
  return vsum(sum);
}

SIMD_FN void convert_log_weights(size_t padded, double *weights) {
  vdouble maxima = vload(weights);
  for (size_t i = 0; i < padded; i += DOUBLE_LANES)
    maxima = vmax(vload(weights + i), maxima);
  double max_logit = maxima[0];
  for (size_t lane = 1; lane < DOUBLE_LANES; lane++)
    max_logit = maxima[lane] > max_logit ? maxima[lane] : max_logit;
  for (size_t i = 0; i < padded; i += DOUBLE_LANES)
    vstore(weights + i, vexp(vload(weights + i) - max_logit));
}

const PredictorKernels SIMD_NAME(predictor_kernels) = {apply_softmax, convert_log_weights};

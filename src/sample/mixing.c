#include "sample/mixing.h"

#include <math.h>

// A chain with autocorrelation beyond this lag fails on its R-hat anyway.
enum { MAX_LAG = 1000 };

typedef struct {
  double *centred;
  size_t count, length;
} SplitChains;

static double compute_autocovariance(const SplitChains *halves, size_t lag) {
  double sum = 0;
  for (size_t half = 0; half < halves->count; half++) {
    const double *x = halves->centred + half * halves->length;
    for (size_t t = lag; t < halves->length; t++)
      sum += x[t] * x[t - lag];
  }
  return sum / (double)(halves->count * halves->length);
}

// Centres each half chain, and returns the variance of their means.
static double centre_halves(SplitChains *halves) {
  double grand_mean = 0, squares = 0;
  for (size_t half = 0; half < halves->count; half++) {
    double *x = halves->centred + half * halves->length, mean = 0;
    for (size_t t = 0; t < halves->length; t++)
      mean += x[t];
    mean /= (double)halves->length;
    for (size_t t = 0; t < halves->length; t++)
      x[t] -= mean;
    const double deviation = mean - grand_mean;
    grand_mean += deviation / (double)(half + 1);
    squares += deviation * (mean - grand_mean);
  }
  return squares / (double)(halves->count - 1);
}

static Mixing diagnose_halves(Task *task, SplitChains *halves) {
  const double length = (double)halves->length, draws = length * (double)halves->count;
  const double between = centre_halves(halves), variance = compute_autocovariance(halves, 0);
  const double within = variance * length / (length - 1), pooled = variance + between;
  if (pooled == 0)
    return (Mixing){1, draws};
  // Geyer's rule: add autocorrelations in pairs, while the pairs are positive and decreasing.
  double autocorrelation_time = -1, pair = INFINITY;
  for (size_t lag = 0; lag + 1 < halves->length && lag < MAX_LAG; lag += 2) {
    task_checkpoint(task);
    const double covariance_sum =
        compute_autocovariance(halves, lag) + compute_autocovariance(halves, lag + 1);
    pair = fmin(pair, 2 - (2 * within - covariance_sum) / pooled);
    if (!(pair > 0))
      break;
    autocorrelation_time += 2 * pair;
  }
  return (Mixing){sqrt(pooled / within), draws / fmax(autocorrelation_time, 1)};
}

Mixing diagnose_mixing(Task *task, const double *draws, size_t n_chains, size_t length) {
  SplitChains halves = {TASK_NEW(task, double, n_chains *length), 2 * n_chains, length / 2};
  Mixing result = {0, INFINITY};
  for (int presence = 0; presence < 2; presence++) {
    for (size_t chain = 0; chain < n_chains; chain++)
      for (size_t t = 0; t < 2 * halves.length; t++) {
        const double x = draws[chain * length + t];
        halves.centred[2 * chain * halves.length + t] = presence ? x != 0 : x;
      }
    const Mixing mixing = diagnose_halves(task, &halves);
    result.rhat = fmax(result.rhat, mixing.rhat);
    result.effective_size = fmin(result.effective_size, mixing.effective_size);
  }
  return result;
}

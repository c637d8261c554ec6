#include "sample/distribution.h"

#include "sample/modes.h"

#include <string.h>

static double draw_normal_value(Random *random, const Conditional *conditional) {
  return conditional->sd * (conditional->eta * conditional->sd + draw_normal(random));
}

static double compute_normal_log_total(const Conditional *conditional) {
  const double z = conditional->eta * conditional->sd;
  return z * z / 2 + (conditional->log_sd + HALF_LOG_TWO_PI);
}

static Moments compute_normal_moments(const Conditional *conditional) {
  const double variance = conditional->sd * conditional->sd, mean = conditional->eta * variance;
  return (Moments){.log_total = compute_normal_log_total(conditional),
                   .mean_t = mean,
                   .mean_u = (mean * mean + variance) / 2,
                   .var_t = variance,
                   .cov_tu = mean * variance,
                   .var_u = variance * (mean * mean + variance / 2)};
}

static double draw_bernoulli(Random *random, const Conditional *conditional) {
  return conditional->min_count > 0 || draw_logistic(random) < conditional->eta;
}

// The mass above the upper bound is below the precision of a double.
static bool is_truncation_negligible(const Conditional *conditional, double rate) {
  return conditional->max_count > rate + 9 * sqrt(rate) + 25;
}

static double draw_positive_poisson(Random *random, double rate) {
  double x = 1, mass = rate > 0 ? rate / expm1(rate) : 1;
  for (double remaining = draw_uniform(random); remaining > mass && mass > 0; mass *= rate / ++x)
    remaining -= mass;
  return x;
}

// Rejection is efficient while the range has a large fraction of the untruncated mass.
static double draw_poisson_count(Random *random, const Conditional *conditional) {
  const double rate = exp(conditional->eta);
  if (rate > conditional->max_count)
    return draw_around_modes(random, conditional);
  double x;
  do
    x = conditional->min_count > 0 && rate < 2 ? draw_positive_poisson(random, rate)
                                               : draw_poisson(random, rate);
  while (x < conditional->min_count || x > conditional->max_count);
  return x;
}

static double compute_poisson_log_total(const Conditional *conditional) {
  const double rate = exp(conditional->eta);
  if (!is_truncation_negligible(conditional, rate))
    return sum_modal_moments(conditional).log_total;
  if (conditional->min_count == 0)
    return rate;
  return rate < 1e-16 ? conditional->eta : rate + log(-expm1(-rate));
}

static Moments compute_poisson_moments(const Conditional *conditional) {
  const double rate = exp(conditional->eta);
  // At a small rate the closed form of the variance cancels, and the sum is short.
  if (!is_truncation_negligible(conditional, rate) || (conditional->min_count > 0 && rate < 1e-3))
    return sum_modal_moments(conditional);
  const double excess = conditional->min_count > 0 ? rate / expm1(rate) : 0, mean = rate + excess;
  return (Moments){.log_total = compute_poisson_log_total(conditional),
                   .mean_t = mean,
                   .var_t = mean * (1 - excess)};
}

// The Ising distribution is the Poisson distribution truncated at 1.
static const Distribution distributions[] = {
    {"normal", SHAPE_POISSON, draw_normal_value, compute_normal_moments, compute_normal_log_total},
    {"ising", SHAPE_POISSON, draw_bernoulli, compute_poisson_moments, NULL},
    {"poisson", SHAPE_POISSON, draw_poisson_count, compute_poisson_moments,
     compute_poisson_log_total},
    {"tpoisson", SHAPE_POISSON, draw_poisson_count, compute_poisson_moments,
     compute_poisson_log_total},
    {"sqpoisson", SHAPE_SQUARE_ROOT, draw_around_modes, sum_modal_moments, NULL},
    {"fpoisson", SHAPE_FIXED_LENGTH, draw_around_modes, sum_modal_moments, NULL},
};

const Distribution *find_distribution(const char *name) {
  for (size_t k = 0; k < sizeof distributions / sizeof *distributions; k++)
    if (strcmp(distributions[k].name, name) == 0)
      return &distributions[k];
  return NULL;
}

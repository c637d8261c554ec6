#include "sample/modes.h"

#define MAX_COUNT 0x1p31
// A weight this far below the highest, in logarithms, is below the rounding error.
#define MIN_LOG_WEIGHT (-38.0)
// The error of a sum over every stride-th count is about 2 exp(-2 pi^2 (sd / stride)^2).
#define STRIDES_PER_SD 1.3

// The counts from `first` to `last`, whose weights rise to one `argmax` and then fall.
typedef struct {
  double first, last, argmax, stride;
} Mode;

typedef struct {
  const Conditional *conditional;
  size_t n_modes;
  Mode modes[2];
  double mode_count, max_log_weight; // the most probable count and its log weight
} ModalPmf;

static double compute_statistic(const ModalPmf *pmf, double x) {
  return pmf->conditional->shape == SHAPE_SQUARE_ROOT ? sqrt(x) : x;
}

static double compute_log_weight(const ModalPmf *pmf, double x) {
  const Conditional *conditional = pmf->conditional;
  const double t = compute_statistic(pmf, x);
  const double log_remainder = pmf->conditional->shape == SHAPE_FIXED_LENGTH
                                   ? get_log_factorial(conditional->max_count - x)
                                   : 0;
  return t * (conditional->eta + conditional->theta * (t - conditional->total) / 2) -
         get_log_factorial(x) - log_remainder;
}

static bool is_increasing(const ModalPmf *pmf, double x) {
  return compute_log_weight(pmf, x + 1) > compute_log_weight(pmf, x);
}

// The first count in [first, last) at which is_increasing() is `expected`, or else `last`.
static double find_turning_point(const ModalPmf *pmf, double first, double last, bool expected) {
  for (double step = 1; first < last; step *= 2) {
    const double probe = first + fmin(step - 1, floor((last - first) / 2));
    if (is_increasing(pmf, probe) == expected)
      last = probe;
    else
      first = probe + 1;
  }
  return first;
}

// The log weights are convex from `from` to `to`, and concave elsewhere.
static bool find_convex_interval(const ModalPmf *pmf, double *from, double *to) {
  const Conditional *conditional = pmf->conditional;
  if (pmf->conditional->shape == SHAPE_SQUARE_ROOT && conditional->eta < 0) {
    *from = 0;
    *to = floor(fmin(conditional->eta * conditional->eta / 16 + 1, MAX_COUNT));
    return true;
  }
  const double span = conditional->max_count + 1;
  if (pmf->conditional->shape == SHAPE_FIXED_LENGTH && conditional->theta * span > 4) {
    *from = fmax(round(span / 2 - sqrt(span * span / 4 - span / conditional->theta) - 1), 0);
    *to = conditional->max_count - 1 - *from;
    return *from < *to;
  }
  return false;
}

// A bound on minus the second derivative of the log weights.
static double bound_curvature(const ModalPmf *pmf, double x) {
  const Conditional *conditional = pmf->conditional;
  if (pmf->conditional->shape == SHAPE_SQUARE_ROOT)
    return (1 + fmax(conditional->eta, 0) / (4 * sqrt(x + 1))) / (x + 1);
  if (pmf->conditional->shape == SHAPE_FIXED_LENGTH)
    return 1 / (x + 1) + 1 / (conditional->max_count - x + 1) + fmax(-conditional->theta, 0);
  return 1 / (x + 1);
}

static void add_mode(ModalPmf *pmf, double first, double last) {
  const double argmax = find_turning_point(pmf, first, last, false),
               log_weight = compute_log_weight(pmf, argmax);
  double stride = fmax(floor(1 / (STRIDES_PER_SD * sqrt(bound_curvature(pmf, argmax)))), 1);
  // Strides are accurate only where the weights vanish on both sides of the mode.
  if (stride > 1 && fmax(compute_log_weight(pmf, first), compute_log_weight(pmf, last)) >
                        log_weight + MIN_LOG_WEIGHT)
    stride = 1;
  if (pmf->n_modes == 0 || log_weight > pmf->max_log_weight) {
    pmf->mode_count = argmax;
    pmf->max_log_weight = log_weight;
  }
  pmf->modes[pmf->n_modes++] = (Mode){first, last, argmax, stride};
}

static ModalPmf find_modes(const Conditional *conditional) {
  ModalPmf pmf = {.conditional = conditional};
  if (!(conditional->max_count >= conditional->min_count))
    return pmf;
  const double last = fmin(conditional->max_count, MAX_COUNT);
  double first = conditional->min_count, from, to;
  if (find_convex_interval(&pmf, &from, &to) && (from = fmax(from, first)) < to &&
      !is_increasing(&pmf, from) && is_increasing(&pmf, to)) {
    const double antimode = find_turning_point(&pmf, from, to, true);
    add_mode(&pmf, first, antimode);
    first = antimode + 1;
  }
  add_mode(&pmf, first, last);
  return pmf;
}

static bool is_out_of_range(const ModalPmf *pmf) {
  return pmf->n_modes == 0 || pmf->mode_count >= MAX_COUNT || !isfinite(pmf->max_log_weight);
}

// Visits every stride-th count of non-negligible weight, with its weight relative to the most
// probable count.
typedef void (*Visitor)(const ModalPmf *pmf, const Mode *mode, double x, double weight,
                        void *state);

static inline void visit_counts(const ModalPmf *pmf, Visitor visit, void *state) {
  for (const Mode *mode = pmf->modes; mode < pmf->modes + pmf->n_modes; mode++)
    for (int downwards = 0; downwards < 2; downwards++) {
      const double step = downwards ? -mode->stride : mode->stride;
      for (double x = mode->argmax + downwards * step; x >= mode->first && x <= mode->last;
           x += step) {
        const double log_weight = compute_log_weight(pmf, x) - pmf->max_log_weight;
        if (!(log_weight > MIN_LOG_WEIGHT))
          break;
        visit(pmf, mode, x, exp(log_weight), state);
      }
    }
}

typedef struct {
  Random *random;
  double total, first, width, weight;
} Reservoir;

// A visited count represents the counts beyond it, up to the next visit, and bounds their weights.
static void update_reservoir(const ModalPmf *pmf, const Mode *mode, double x, double weight,
                             void *state) {
  (void)pmf;
  Reservoir *reservoir = state;
  const double first = x <= mode->argmax ? fmax(x - mode->stride + 1, mode->first) : x;
  const double last = x >= mode->argmax ? fmin(x + mode->stride - 1, mode->last) : x;
  const double width = last - first + 1, total = reservoir->total + width * weight;
  if (draw_uniform(reservoir->random) * total < width * weight)
    *reservoir = (Reservoir){reservoir->random, total, first, width, weight};
  reservoir->total = total;
}

double draw_around_modes(Random *random, const Conditional *conditional) {
  const ModalPmf pmf = find_modes(conditional);
  if (is_out_of_range(&pmf))
    return INFINITY;
  for (;;) {
    Reservoir reservoir = {.random = random};
    visit_counts(&pmf, update_reservoir, &reservoir);
    if (reservoir.width == 1)
      return reservoir.first;
    const double x = reservoir.first + floor(draw_uniform(random) * reservoir.width);
    if (draw_uniform(random) * reservoir.weight <
        exp(compute_log_weight(&pmf, x) - pmf.max_log_weight))
      return x;
  }
}

// Sums are taken about the most probable count, so that variances do not cancel.
typedef struct {
  double total, t, u, tt, tu, uu;
} MomentSums;

static void accumulate_moments(const ModalPmf *pmf, const Mode *mode, double x, double weight,
                               void *state) {
  MomentSums *sums = state;
  const double centre = compute_statistic(pmf, pmf->mode_count),
               t = compute_statistic(pmf, x) - centre;
  const double u = t * (t + 2 * centre - pmf->conditional->total) / 2;
  weight *= mode->stride;
  sums->total += weight;
  sums->t += weight * t;
  sums->u += weight * u;
  sums->tt += weight * t * t;
  sums->tu += weight * t * u;
  sums->uu += weight * u * u;
}

Moments sum_modal_moments(const Conditional *conditional) {
  const ModalPmf pmf = find_modes(conditional);
  if (is_out_of_range(&pmf))
    return (Moments){INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
  MomentSums sums = {0};
  visit_counts(&pmf, accumulate_moments, &sums);
  const double centre = compute_statistic(&pmf, pmf.mode_count);
  const double t = sums.t / sums.total, u = sums.u / sums.total;
  return (Moments){.log_total = pmf.max_log_weight + log(sums.total),
                   .mean_t = centre + t,
                   .mean_u = centre * (centre - conditional->total) / 2 + u,
                   .var_t = sums.tt / sums.total - t * t,
                   .cov_tu = sums.tu / sums.total - t * u,
                   .var_u = sums.uu / sums.total - u * u};
}

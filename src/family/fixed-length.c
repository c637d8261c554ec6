// The pseudo-likelihood (4.58) of the reduced fixed-length Poisson model. A taxon and the reference
// share m reads, and the taxon's x of them have weight choose(m, x) exp(eta x + theta U), with
// U = x (x - total) / 2. Here U is centred, by adding x (mean total / 2 - mean x), since it is
// otherwise all but a multiple of x. The cost of a sample does not depend on m.
#include "base/simd.h"
#include "family/family.h"
#include "sample/modes.h"

// The expansion below is used where its estimated error in log Z is under this.
#define EXPANSION_ERROR 1e-6
enum { MAX_SADDLE_STEPS = 12 };
// That estimate of the error is itself a series in theta, and is valid only for |theta| below this.
static const double MAX_EXPANDED_THETA = 0.05;
// With m reads a second mode appears at theta m = 4. The barrier begins this many times 1 / sqrt(m)
// further on.
static const double BARRIER_OFFSET = 24;
// The barrier balances the largest gradient of the loss within 1 / BARRIER_STIFFNESS of its start.
static const double BARRIER_STIFFNESS = 20;

typedef struct {
  vdouble log_partition, mean, variance, third; // cumulants of x; the third need only be close
} CountCumulants;

typedef struct {
  CountCumulants cumulants;
  vbits is_accurate;
  vbits is_unimodal; // the weights have one peak, which is near `mode`
  vdouble mode;
} Expansion;

SIMD_INLINE vdouble round_to_integer(vdouble x) {
  return (x + 0x1.8p52) - 0x1.8p52;
}

// Laplace's expansion, to second order, about the binomial distribution whose logit solves
// logit = linear + theta m p. It is a series in theta, which is small where m is large. `linear`
// multiplies x, and theta multiplies x^2 / 2.
SIMD_INLINE Expansion compute_laplace_expansion(vdouble linear, double theta, vdouble m) {
  // Newton's method is monotone from this start, on the side of 0 where the root lies.
  const vdouble tilt = linear + 0.5 * theta * m;
  vdouble logit =
      vselect(vless(tilt, vset(0)), vmin(linear, vset(0)), vmax(linear + theta * m, vset(0)));
  vdouble mean, k2, inflation, step = {0};
  VLogistic logistic;
  size_t steps = 0;
  do {
    logit += step;
    logistic = vlogistic(logit);
    mean = m * logistic.probability;
    k2 = mean * logistic.complement;
    inflation = 1.0 / vmax(1.0 - theta * k2, vset(1e-3));
    step = inflation * (linear + theta * mean - logit);
  } while (vsum(step * step) > 1e-10 && ++steps < MAX_SADDLE_STEPS);

  const vdouble pq = logistic.probability * logistic.complement;
  const vdouble k3 = k2 * (logistic.complement - logistic.probability), k4 = k2 * (1.0 - 6.0 * pq);
  const vdouble k5 = k3 * (1.0 - 12.0 * pq), k6 = k2 * (1.0 - pq * (30.0 - 120.0 * pq));
  const vdouble s = theta * inflation, s2 = s * s, sk3 = s * k3;
  // The correction to the binomial's log Z, and its two derivatives in the logit.
  const vdouble correction = 0.5 * vlog(inflation) + s2 * (k4 / 8 + 5.0 / 24 * sk3 * k3);
  const vdouble derivative = 0.5 * sk3 + s2 * (k5 / 8 + sk3 * (2.0 / 3 * k4 + 5.0 / 8 * sk3 * k3));
  const vdouble curvature =
      0.5 * (sk3 * sk3 + s * k4) + s2 * (k6 / 8 + 11.0 / 12 * sk3 * k5 + 2.0 / 3 * s * k4 * k4 +
                                         sk3 * sk3 * (31.0 / 8 * k4 + 2.5 * sk3 * k3));
  const vdouble w = vabs(s) * k2, error = w * s2 * (0.02 + w * (0.25 + w * (0.55 + 0.3 * w)));
  const vbits is_unimodal =
      vless(0.5 * theta * m - 2.0, vabs(tilt)) & vless(step * step, vset(1e-10));
  const CountCumulants cumulants = {
      .log_partition = m * (logistic.ramp + vlog(logistic.factor)) +
                       mean * (linear - logit + 0.5 * theta * mean) + correction +
                       step * derivative,
      .mean = mean + k2 * step + inflation * derivative,
      .variance = inflation * (k2 + inflation * (k3 * step + sk3 * derivative + curvature)),
      .third = k3 * inflation * inflation * inflation};
  const vbits is_small_error =
      vless(error, vset(EXPANSION_ERROR)) & vless(vset(fabs(theta)), vset(MAX_EXPANDED_THETA));
  return (Expansion){cumulants, is_unimodal & is_small_error,
                     is_unimodal & vless(vabs(logit), vset(100)), mean};
}

// Adds up the weights outwards from a single peak, each from the one before.
SIMD_FN CountCumulants sum_from_mode(vdouble linear, double theta, vdouble m, vdouble mode) {
  const vdouble x = round_to_integer(mode), reference_count = m - x;
  const double growth = exp(theta);
  vdouble upper_ratio = vexp(linear + theta * (x + 0.5)),
          lower_ratio = vexp(-linear - theta * (x - 0.5));
  vdouble upper_weight = vset(1), lower_weight = vset(1), sum = vset(1), first = {0}, second = {0},
          third = {0};
  for (size_t step = 1; vsum(upper_weight + lower_weight) > 1e-14; step++) {
    const double distance = (double)step;
    upper_weight *= upper_ratio * (reference_count - (distance - 1)) / (x + distance);
    lower_weight *= lower_ratio * (x - (distance - 1)) / (reference_count + distance);
    upper_ratio *= growth;
    lower_ratio *= growth;
    const vdouble odd = distance * (upper_weight - lower_weight);
    sum += upper_weight + lower_weight;
    first += odd;
    second += distance * distance * (upper_weight + lower_weight);
    third += distance * distance * odd;
  }
  vdouble log_mode_weight = x * (linear + 0.5 * theta * x);
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    log_mode_weight[lane] += get_log_factorial(x[lane] + reference_count[lane]) -
                             get_log_factorial(x[lane]) - get_log_factorial(reference_count[lane]);
  first /= sum;
  second /= sum;
  return (CountCumulants){log_mode_weight + vlog(sum), x + first, second - first * first,
                          third / sum - first * (3.0 * second - 2.0 * first * first)};
}

SIMD_INLINE bool is_all_true(vbits mask) {
  return vsum(vselect(mask, vset(0), vset(1))) == 0;
}

// By the cheapest of three methods that is accurate.
SIMD_INLINE CountCumulants compute_cumulants(vdouble linear, double theta, vdouble m) {
  const Expansion series = compute_laplace_expansion(linear, theta, m);
  if (is_all_true(series.is_accurate))
    return series.cumulants;
  const vbits is_summable = series.is_unimodal & vless(vset(fabs(theta)), vset(20));
  const vdouble zero = {0};
  CountCumulants moments =
      sum_from_mode(vselect(is_summable, linear, zero), fmax(theta, -20),
                    vselect(is_summable, m, zero), vselect(is_summable, series.mode, zero));
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    if (!is_summable[lane]) {
      const Conditional conditional = {
          .shape = SHAPE_FIXED_LENGTH, .eta = linear[lane], .theta = theta, .max_count = m[lane]};
      const Moments exact = sum_modal_moments(&conditional);
      moments.log_partition[lane] = exact.log_total + get_log_factorial(conditional.max_count);
      moments.mean[lane] = exact.mean_t;
      moments.variance[lane] = exact.var_t;
      moments.third[lane] = 2 * (exact.cov_tu - exact.mean_t * exact.var_t);
    }
  return moments;
}

SIMD_INLINE vdouble load_counts(const Observed *taxon, size_t i) {
  return vload(taxon->mask + i) * round_to_integer(vload(taxon->abundance + i) + taxon->shift);
}

typedef struct {
  size_t n;
  double centring;         // subtracted from each total, to centre U
  double limit, stiffness; // of the barrier
} TaxonConstants;

// Past the limit a conditional has two well-separated modes, and the score has a kink
// wherever a sample's weight jumps from one to the other. Overdispersed counts would drive theta
// there, so a quadratic barrier bounds it to within a few percent of the limit.
SIMD_INLINE TaxonConstants compute_constants(const Observed *taxon) {
  vdouble n = {0}, max_counts = vset(1), sum = {0}, squares = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble total = vload(taxon->total + i);
    max_counts = vmax(max_counts, load_counts(taxon, i) + vload(taxon->reference + i));
    n += vload(taxon->mask + i);
    sum += total;
    squares += total * total;
  }
  double max_count = 1;
  for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
    max_count = fmax(max_count, max_counts[lane]);
  const double limit = (4 + BARRIER_OFFSET / sqrt(max_count)) / max_count,
               mean = vsum(sum) / vsum(n);
  const double sd = sqrt(fmax(vsum(squares) / vsum(n) - mean * mean, 0));
  const double gradient = vsum(n) * (taxon->variance + sqrt(taxon->variance) * sd) / 2;
  return (TaxonConstants){(size_t)vsum(n), mean - 2 * (taxon->shift + taxon->mean), limit,
                          BARRIER_STIFFNESS * gradient / limit};
}

// Adds the barrier to the derivatives, and returns its height. Short of the barrier, the curvature
// is raised so that a Newton step does not overshoot far into it.
SIMD_INLINE double add_barrier(TaxonConstants barrier, double theta, Derivatives *out) {
  const double overshoot = theta - barrier.limit, n = (double)barrier.n;
  const double barrier_gradient = barrier.stiffness * fmax(overshoot, 0);
  double gradient = 0;
  for (size_t i = 0; i < barrier.n; i++) {
    gradient -= out->theta[i];
    out->theta[i] += barrier_gradient / n;
  }
  const double curvature = overshoot > 0  ? barrier.stiffness
                           : gradient > 0 ? gradient / (gradient / barrier.stiffness - overshoot)
                                          : 0;
  for (size_t i = 0; i < barrier.n && out->needs_hessian; i++)
    out->theta_theta[i] += curvature / n;
  return barrier_gradient * overshoot / 2;
}

SIMD_FN double compute_score(const Observed *taxon, const Natural *natural, Derivatives *out) {
  const double theta = natural->theta;
  const TaxonConstants constants = compute_constants(taxon);
  // No minimum lies this far into the barrier, and the sums there are slow.
  if (theta > 1.5 * constants.limit)
    return INFINITY;
  vdouble loss = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    const vdouble x = load_counts(taxon, i), eta = vload(natural->eta + i);
    const vdouble m = x + vload(taxon->reference + i),
                  total = vload(taxon->total + i) - constants.centring;
    const vdouble linear = eta - 0.5 * theta * total;
    const CountCumulants moments = compute_cumulants(linear, theta, m);
    const vdouble excess = moments.mean - x;
    loss += moments.log_partition - x * (linear + 0.5 * theta * x);
    vstore(out->eta + i, excess);
    vstore(out->theta + i, 0.5 * (moments.variance + excess * (moments.mean + x - total)));
    if (out->needs_hessian) {
      // U is its regression on x plus a remainder, whose variance is taken as a binomial's.
      const vdouble derivative =
          moments.mean - 0.5 * total + 0.5 * moments.third / vmax(moments.variance, vset(1e-300));
      vstore(out->eta_eta + i, moments.variance);
      vstore(out->eta_theta + i, derivative * moments.variance);
      vstore(out->theta_theta + i,
             moments.variance * (derivative * derivative +
                                 0.5 * moments.variance * (1.0 - 1.0 / vmax(m, vset(1)))));
    }
  }
  return vsum(loss) + add_barrier(constants, theta, out);
}

// The binomial distribution with the taxon's proportion of the reads.
SIMD_FN void initialise_parameters(const Observed *taxon, double natural[3]) {
  vdouble n = {0}, reference = {0};
  for (size_t i = 0; i < taxon->padded; i += DOUBLE_LANES) {
    n += vload(taxon->mask + i);
    reference += vload(taxon->reference + i);
  }
  natural[0] = log(vsum(n) * (taxon->shift + taxon->mean) / (vsum(reference) + 0.5));
}

const Family SIMD_NAME(fpoisson_family) = {
    .compute_score = compute_score, .initialise = initialise_parameters, .has_theta = true};

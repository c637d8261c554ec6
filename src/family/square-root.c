// The pseudo-likelihood of the square-root Poisson model, whose conditionals (2.13) have no closed
// form. All of a taxon's samples share theta, so their cumulants lie on one smooth curve in eta.
// That curve is summed at a few knots and interpolated between them.
#include "base/simd.h"
#include "family/family.h"
#include "sample/modes.h"

// An interval is halved once more after its variance is this accurate, which gains a factor of 64.
#define INTERPOLATION_ERROR 1e-5
enum {
  N_CUMULANTS = 5,
  N_INTERPOLATED = 3,
  BATCH_SIZE = 2048,
  MAX_EXACT_SAMPLES = 3,
  MAX_DEPTH = 40
};

// The log partition and the cumulants of T: each is the derivative in eta of the one before.
typedef struct {
  double eta, cumulant[N_CUMULANTS];
  double remainder; // the variance of T^2 / 2 that T leaves unexplained
} Knot;

typedef struct {
  const Observed *taxon;
  const Natural *natural;
  Derivatives *out;
  double loss;
} ScoreContext;

SIMD_FN Knot compute_knot(const ScoreContext *context, double eta) {
  const double theta = context->natural->theta, shift = context->taxon->shift;
  const Conditional conditional = {.shape = SHAPE_SQUARE_ROOT,
                                   .eta = eta - theta * shift,
                                   .theta = theta,
                                   .max_count = INFINITY};
  const Moments m = sum_modal_moments(&conditional);
  const double third = 2 * (m.cov_tu - m.mean_t * m.var_t);
  const double fourth =
      4 * (m.var_u - m.mean_t * (m.mean_t * m.var_t + third)) - 2 * m.var_t * m.var_t;
  return (Knot){
      eta,
      {m.log_total - shift * (eta - theta * shift / 2), m.mean_t - shift, m.var_t, third, fourth},
      m.var_t > 0 ? fmax(m.var_u - m.cov_tu * m.cov_tu / m.var_t, 0) : 0};
}

// Hermite's quintics through two knots, in the relative position from the first to the second.
typedef struct {
  double coef[N_INTERPOLATED][6];
} Quintics;

SIMD_FN Quintics fit_hermite_quintics(const Knot *low, const Knot *high) {
  const double h = high->eta - low->eta;
  Quintics curve;
  for (size_t k = 0; k < N_INTERPOLATED; k++) {
    const double *a = low->cumulant + k, *b = high->cumulant + k;
    const double derivative = h * a[1], curvature = h * h * a[2] / 2;
    const double value_error = b[0] - a[0] - derivative - curvature,
                 derivative_error = h * b[1] - derivative - 2 * curvature;
    const double curvature_error = h * h * b[2] / 2 - curvature;
    const double coef[6] = {a[0],
                            derivative,
                            curvature,
                            10 * value_error - 4 * derivative_error + curvature_error,
                            7 * derivative_error - 15 * value_error - 2 * curvature_error,
                            6 * value_error - 3 * derivative_error + curvature_error};
    memcpy(curve.coef[k], coef, sizeof coef);
  }
  return curve;
}

SIMD_INLINE double evaluate_quintic(const double c[6], double s) {
  return c[0] + s * (c[1] + s * (c[2] + s * (c[3] + s * (c[4] + s * c[5]))));
}

// Scores the samples in `rows`, whose eta lies between two knots.
SIMD_FN void interpolate_scores(ScoreContext *context, const Knot *low, const Knot *high,
                                const size_t *rows, size_t count) {
  const Quintics curve = fit_hermite_quintics(low, high);
  const double inverse_width = high->eta > low->eta ? 1 / (high->eta - low->eta) : 0,
               theta = context->natural->theta;
  Derivatives *out = context->out;
  double loss = 0;
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    const double eta = context->natural->eta[i], u = context->taxon->abundance[i],
                 s = (eta - low->eta) * inverse_width;
    const double mean = evaluate_quintic(curve.coef[1], s),
                 variance = evaluate_quintic(curve.coef[2], s);
    loss += evaluate_quintic(curve.coef[0], s) - u * (eta + theta * u / 2);
    out->eta[i] = mean - u;
    out->theta[i] = (variance + mean * mean - u * u) / 2;
    if (out->needs_hessian) {
      const double third = low->cumulant[3] + s * (high->cumulant[3] - low->cumulant[3]);
      const double derivative = variance > 0 ? mean + third / (2 * variance) : 0;
      out->eta_eta[i] = variance;
      out->eta_theta[i] = derivative * variance;
      out->theta_theta[i] = derivative * derivative * variance + low->remainder +
                            s * (high->remainder - low->remainder);
    }
  }
  context->loss += loss;
}

// Halves an interval until it interpolates well, or contains so few samples that each can be a
// knot. NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
SIMD_FN void refine_interval(ScoreContext *context, const Knot *low, const Knot *high, size_t *rows,
                             size_t count, size_t depth) {
  if (count <= MAX_EXACT_SAMPLES || depth == MAX_DEPTH) {
    for (size_t k = 0; k < count; k++) {
      const Knot knot = compute_knot(context, context->natural->eta[rows[k]]);
      interpolate_scores(context, &knot, &knot, rows + k, 1);
    }
    return;
  }
  const Knot middle = compute_knot(context, (low->eta + high->eta) / 2);
  size_t lower_count = 0;
  for (size_t k = 0; k < count; k++) {
    const size_t row = rows[k];
    rows[k] = rows[lower_count];
    rows[lower_count] = row;
    lower_count += context->natural->eta[row] < middle.eta;
  }
  const Quintics curve = fit_hermite_quintics(low, high);
  const double variance = middle.cumulant[2], sd = sqrt(variance);
  // A sharp switch between two peaks may not show in the variance, but does in the mean.
  if (fabs(evaluate_quintic(curve.coef[2], 0.5) - variance) <= INTERPOLATION_ERROR * variance &&
      fabs(evaluate_quintic(curve.coef[1], 0.5) - middle.cumulant[1]) <= INTERPOLATION_ERROR * sd) {
    interpolate_scores(context, low, &middle, rows, lower_count);
    interpolate_scores(context, &middle, high, rows + lower_count, count - lower_count);
  } else {
    refine_interval(context, low, &middle, rows, lower_count, depth + 1);
    refine_interval(context, &middle, high, rows + lower_count, count - lower_count, depth + 1);
  }
}

SIMD_FN double compute_score(const Observed *taxon, const Natural *natural, Derivatives *out) {
  ScoreContext context = {taxon, natural, out, 0};
  for (size_t i = 0; i < taxon->padded;) {
    size_t rows[BATCH_SIZE], count = 0;
    double min_eta = INFINITY, max_eta = -INFINITY;
    for (; i < taxon->padded && count < BATCH_SIZE; i++) {
      if (taxon->mask[i] == 0) {
        out->eta[i] = out->eta_eta[i] = out->eta_theta[i] = 0;
        continue;
      }
      rows[count++] = i;
      min_eta = natural->eta[i] < min_eta ? natural->eta[i] : min_eta;
      max_eta = natural->eta[i] > max_eta ? natural->eta[i] : max_eta;
    }
    if (count == 0)
      break;
    const Knot low = compute_knot(&context, min_eta), high = compute_knot(&context, max_eta);
    if (!isfinite(low.cumulant[0] + high.cumulant[0]))
      return INFINITY;
    if (min_eta == max_eta)
      interpolate_scores(&context, &low, &high, rows, count);
    else
      refine_interval(&context, &low, &high, rows, count, 0);
  }
  return context.loss;
}

const Family SIMD_NAME(sqpoisson_family) = {
    .compute_score = compute_score, .initialise = initialise_square_root, .has_theta = true};

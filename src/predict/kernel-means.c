#include "base/small.h"
#include "base/vector.h"
#include "predict/kernels.h"
#include "predict/predict.h"

#include <math.h>
#include <string.h>

// With one function f of the outcome, the weights at a score are those at a nearby anchor times
// exp(difference f). A series of this many terms gives that to rounding for exponents up to the
// bound, and an anchor's terms cost about as much as MIN_SAMPLES_PER_ANCHOR scores.
enum { SERIES_TERMS = 20, MIN_SAMPLES_PER_ANCHOR = 8 };
static const double MAX_EXPONENT = 1.25;

// A kernel with padded arrays, and workspace for its `weights`.
typedef struct {
  const OutcomeKernel *kernel;
  size_t padded;
  const double *outcome; // and then a column of ones
  double *basis, *weights;
} PaddedKernel;

// Sets the nodes' weights at a sample's scores, which are `stride` apart.
static void compute_weights(const PaddedKernel *nodes, const double *scores, size_t stride) {
  const OutcomeKernel *kernel = nodes->kernel;
  memcpy(nodes->weights, kernel->log_weight, kernel->n_nodes * sizeof(double));
  for (size_t node = kernel->n_nodes; node < nodes->padded; node++)
    nodes->weights[node] = -INFINITY;
  for (size_t k = 0; k < kernel->n_basis; k++)
    VECTOR->add_scaled(nodes->padded, scores[k * stride], nodes->basis + k * nodes->padded,
                       nodes->weights);
  SIMD_PICK(predictor_kernels)->convert_log_weights(nodes->padded, nodes->weights);
}

// The sums of the weights times the outcome, and of the weights.
static Pair sum_weights(const PaddedKernel *nodes) {
  return (Pair){VECTOR->dot(nodes->padded, nodes->weights, nodes->outcome),
                VECTOR->dot(nodes->padded, nodes->weights, nodes->outcome + nodes->padded)};
}

static Pair find_range(size_t length, const double *x) {
  Pair range = {x[0], x[0]};
  // A NaN gives a range of NaN.
  for (size_t k = 1; k < length; k++)
    range =
        (Pair){x[k] < range[0] ? x[k] : range[0], isnan(x[k]) || x[k] > range[1] ? x[k] : range[1]};
  return range;
}

// Returns false, and sets nothing, where the scores span too many anchors.
static bool expand_about_anchors(Task *task, const PaddedKernel *nodes, size_t n,
                                 const double *scores, double *out) {
  const Pair f_range = find_range(nodes->kernel->n_nodes, nodes->basis);
  const Pair range = find_range(n, scores);
  const double spacing = 4 * MAX_EXPONENT / (f_range[1] - f_range[0]);
  const double span = (range[1] - range[0]) / spacing + 2;
  if (!(span * MIN_SAMPLES_PER_ANCHOR < (double)n && isfinite(spacing)))
    return false;
  // A shift of f changes all the weights by one factor.
  for (size_t node = 0; node < nodes->kernel->n_nodes; node++)
    nodes->basis[node] -= (f_range[0] + f_range[1]) / 2;
  Pair *series = TASK_NEW(task, Pair, (size_t)span * SERIES_TERMS);
  for (size_t anchor = 0; anchor < (size_t)span; anchor++) {
    const double score = range[0] + (double)anchor * spacing;
    compute_weights(nodes, &score, 1);
    double factorial = 1;
    for (size_t term = 0; term < SERIES_TERMS; factorial *= (double)++term) {
      series[anchor * SERIES_TERMS + term] = sum_weights(nodes) / factorial;
      VECTOR->multiply(nodes->padded, nodes->weights, nodes->basis, nodes->weights);
    }
  }
  for (size_t i = 0; i < n; i++) {
    const int anchor = (int)((scores[i] - range[0]) / spacing + 0.5);
    const double difference = scores[i] - (range[0] + anchor * spacing);
    const Pair *terms = series + (size_t)anchor * SERIES_TERMS;
    Pair even = {0, 0}, odd = {0, 0};
    for (size_t term = SERIES_TERMS; term > 0; term -= 2) {
      odd = odd * (difference * difference) + terms[term - 1];
      even = even * (difference * difference) + terms[term - 2];
    }
    const Pair sums = even + difference * odd;
    out[i] = sums[0] / sums[1];
  }
  return true;
}

void compute_kernel_means(Task *task, const OutcomeKernel *kernel, size_t n, const double *scores,
                          double *out) {
  const size_t count = kernel->n_nodes, padded = pad_simd_length(count);
  double *outcome = TASK_NEW(task, double, 2 * padded);
  for (size_t node = 0; node < count; node++) {
    outcome[node] = kernel->outcome[node];
    outcome[padded + node] = 1;
  }
  const PaddedKernel nodes = {kernel, padded, outcome,
                              copy_with_padding(task, kernel->basis, count, kernel->n_basis),
                              TASK_NEW(task, double, padded)};
  if (kernel->n_basis == 1 && n > 0 && expand_about_anchors(task, &nodes, n, scores, out))
    return;
  for (size_t i = 0; i < n; i++) {
    compute_weights(&nodes, scores + i, n);
    const Pair sums = sum_weights(&nodes);
    out[i] = sums[0] / sums[1];
  }
}

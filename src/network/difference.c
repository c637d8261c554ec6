#include "network/difference.h"

#include "base/vector.h"
#include "network/kernels.h"
#include "network/saddlepoint.h"

#include <math.h>
#include <string.h>

// A class's residual variance is shrunk towards the pooled one, with this prior sample size.
static const double PRIOR_SAMPLES = 5;
// A class with less than this fraction of a pair's information is not compared.
static const double MIN_INFORMATION = 1e-3, MIN_VARIANCE = 1e-12;

typedef struct {
  double product, scale, ratio, variance, covariance;
} ClassSums;

typedef struct {
  double z, std_dev;  // the standardised score, and the score's standard deviation
  double logit_shift; // of the null distribution
  double correction;  // the factor that corrects z for degrees of freedom
  double bound;       // on the final |z|
} ClassScore;

struct DifferenceScorer {
  const ClassDesign *classes;
  size_t stride;  // of the units
  double n_split; // units that lie in several classes
  ResidualProducts cells;
  // Of the loaded contrast: the pooled ratio of product to scale, which is subtracted from the
  // cells' products; and the factor that converts such a ratio to a correlation.
  double pooled_ratio, factor;
  double total_information, effective_units; // of the single-class units
  ClassSums *sums;
  ClassScore *scores;
  double *is_single_class, *value, *logit, *probability, *residual,
      *weight; // by unit
};

DifferenceScorer *new_difference_scorer(Task *task, const ClassDesign *classes) {
  DifferenceScorer *scorer = TASK_NEW(task, DifferenceScorer, 1);
  scorer->classes = classes;
  scorer->stride = pad_simd_length(classes->n_units);
  scorer->sums = TASK_NEW(task, ClassSums, classes->n_classes);
  scorer->scores = TASK_NEW(task, ClassScore, classes->n_tested);
  double **vectors[] = {&scorer->cells.product,   &scorer->cells.scale, &scorer->cells.information,
                        &scorer->is_single_class, &scorer->value,       &scorer->logit,
                        &scorer->probability,     &scorer->residual,    &scorer->weight};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    *vectors[k] = TASK_NEW(task, double, pad_simd_length(classes->n));
  for (size_t u = 0; u < classes->n_units; u++)
    scorer->n_split += 1 - (scorer->is_single_class[u] = classes->is_single_class[u]);
  return scorer;
}

void equalise_variances(const DifferenceScorer *scorer, double *residuals) {
  const ClassDesign *classes = scorer->classes;
  const double *variance = residuals + N_COMPONENTS * pad_simd_length(classes->n);
  double *scale = memset(scorer->value, 0, classes->n_classes * sizeof(double));
  double *size = memset(scorer->weight, 0, classes->n_classes * sizeof(double));
  double squares = 0, rows = 0;
  for (size_t i = 0; i < classes->n; i++) {
    scale[classes->label[i]] += residuals[i] * residuals[i];
    size[classes->label[i]] += variance[i] > 0;
  }
  for (size_t g = 0; g < classes->n_classes; g++) {
    squares += scale[g];
    rows += size[g];
  }
  if (!(squares > MIN_VARIANCE))
    return;
  for (size_t g = 0; g < classes->n_classes; g++)
    scale[g] = sqrt((size[g] + PRIOR_SAMPLES) / (scale[g] * rows / squares + PRIOR_SAMPLES));
  for (size_t i = 0; i < classes->n; i++)
    residuals[i] *= scale[classes->label[i]];
}

// Replaces a vector over samples by its sums over cells.
static void sum_by_unit_and_class(const DifferenceScorer *scorer, double *values) {
  const ClassDesign *classes = scorer->classes;
  const size_t bytes = pad_simd_length(classes->n) * sizeof(double);
  double *sums = memset(scorer->weight, 0, bytes);
  for (size_t i = 0; i < classes->n; i++)
    sums[classes->cell[i]] += values[i];
  memcpy(values, sums, bytes);
}

// The correlations are standardised to the pooled prevalences. In their sandwich variance, every
// cell's residual is inflated for its leverage.
void estimate_correlations(const DifferenceScorer *scorer, double *correlation, double *error) {
  const ClassDesign *classes = scorer->classes;
  const ResidualProducts cells = scorer->cells;
  ClassSums *sums = memset(scorer->sums, 0, classes->n_classes * sizeof(ClassSums));
  for (size_t c = 0; c < classes->n_cells; c++) {
    sums[classes->cell_label[c]].product += classes->cell_weight[c] * cells.product[c];
    sums[classes->cell_label[c]].scale += classes->cell_weight[c] * cells.scale[c];
  }
  const double total = VECTOR->dot(classes->n_cells, classes->cell_weight, cells.scale);
  for (size_t g = 0; g < classes->n_classes; g++)
    sums[g].ratio = sums[g].scale > MIN_INFORMATION * total ? sums[g].product / sums[g].scale : NAN;
  double baseline_influence = 0; // of the current unit
  for (size_t c = 0; c < classes->n_cells; c++) {
    ClassSums *sum = sums + classes->cell_label[c];
    const double weight = classes->cell_weight[c], scale = weight * cells.scale[c];
    const double influence =
        (weight * cells.product[c] - sum->ratio * scale) / (sum->scale - scale + MIN_VARIANCE);
    sum->variance += influence * influence;
    if (sum == sums)
      baseline_influence = influence;
    else if (c > 0 && classes->cell_unit[c] != classes->cell_unit[c - 1])
      baseline_influence = 0;
    sum->covariance += influence * baseline_influence;
  }
  for (size_t g = 0; g < classes->n_classes; g++) {
    correlation[g] = scorer->factor * (scorer->pooled_ratio + sums[g].ratio);
    error[g] =
        scorer->factor * sqrt(fabs(sums[g].variance + sums[0].variance - 2 * sums[g].covariance));
  }
}

// The units' values for one tested class, which are those of the cells if no unit is split. With
// `is_within_only`, the single-class units get 0.
static const double *compute_unit_values(const DifferenceScorer *scorer, size_t tested,
                                         bool is_within_only) {
  const ClassDesign *classes = scorer->classes;
  if (scorer->n_split == 0 && !is_within_only)
    return scorer->cells.product;
  const double *coefficient = classes->coefficient + tested * classes->n_cells;
  memset(scorer->value, 0, scorer->stride * sizeof(double));
  for (size_t c = 0; c < classes->n_cells; c++)
    if (!is_within_only || scorer->is_single_class[classes->cell_unit[c]] == 0)
      scorer->value[classes->cell_unit[c]] += coefficient[c] * scorer->cells.product[c];
  return scorer->value;
}

// The score is the sum of the units' values over the class's members, minus its mean. Its null
// distribution is that of drawing the members again.
//
// A small class with much of a pair's information, as where both taxa are more prevalent in it,
// adds more variance than its size implies. So the logits of the single-class units are shifted to
// match its fraction of the information. If either side has none, those units are excluded, which
// a `logit_shift` of NAN records.
static ClassScore score_class(const DifferenceScorer *scorer, size_t tested) {
  const double total = scorer->total_information;
  const ClassDesign *classes = scorer->classes;
  const size_t stride = scorer->stride;
  const double *member = classes->member + tested * stride;
  const double *probability = classes->probability + tested * stride;
  const double observed = VECTOR->dot(stride, scorer->cells.information, member) / total;
  ClassScore score = {.logit_shift = NAN, .correction = 1};
  double odds_ratio = 1;
  if (observed > MIN_INFORMATION && observed < 1 - MIN_INFORMATION) {
    const double expected = VECTOR->dot(stride, scorer->cells.information, probability) / total;
    const double minority = fmin(expected, 1 - expected);
    const double matched = fmin(fmax(observed, minority), 1 - minority);
    odds_ratio = matched * (1 - expected) / (expected * (1 - matched));
    score.logit_shift = log(odds_ratio);
    // Centring the values took one degree of freedom from their variance.
    score.correction = sqrt(max_double(1 - 1 / (scorer->effective_units + scorer->n_split), 0));
  }
  const double *value = compute_unit_values(scorer, tested, isnan(score.logit_shift));
  const LabelScore sum = NETWORK->score_labels(
      stride, value, member, probability, scorer->is_single_class, odds_ratio, scorer->residual);
  if (!(sum.variance > MIN_VARIANCE))
    return (ClassScore){0};
  score.z = sum.score / sqrt(sum.variance);
  score.std_dev = sqrt(sum.variance);
  // The values depend on the classes, so their tail is not taken to be lighter than that of normal
  // values, whose kurtosis is 3.
  score.bound = score.correction * fabs(score.z) *
                (1 + 3 * score.z * score.z / (12 * (double)classes->n_units));
  return score;
}

// A class's |z| with the saddlepoint approximation to its tail.
static double correct_tail(const DifferenceScorer *scorer, size_t tested) {
  const ClassScore score = scorer->scores[tested];
  const size_t stride = scorer->stride;
  if (fabs(score.z) <= MIN_SADDLEPOINT_Z)
    return score.correction * fabs(score.z);
  memcpy(scorer->logit, scorer->classes->logit + tested * stride, stride * sizeof(double));
  if (!isnan(score.logit_shift))
    VECTOR->add_scaled(stride, score.logit_shift, scorer->is_single_class, scorer->logit);
  const BernoulliSum sum = {
      .length = stride,
      .weight = compute_unit_values(scorer, tested, isnan(score.logit_shift)),
      .logit = scorer->logit,
      .probability = scorer->probability,
      .softplus = NETWORK->evaluate_logistic(stride, scorer->logit, scorer->logit,
                                             scorer->probability, scorer->residual, scorer->weight),
      .bernoulli_variance = score.std_dev * score.std_dev};
  return fmin(score.bound, score.correction * compute_saddlepoint_z(&sum, score.z * score.std_dev));
}

// Classes are visited by decreasing bound, so that most need no saddlepoint.
double find_max_z(const DifferenceScorer *scorer) {
  for (size_t t = 0; t < scorer->classes->n_tested; t++)
    scorer->scores[t] = score_class(scorer, t);
  for (double max_z = 0;;) {
    size_t best = 0;
    for (size_t t = 1; t < scorer->classes->n_tested; t++)
      best = scorer->scores[t].bound > scorer->scores[best].bound ? t : best;
    if (!(scorer->scores[best].bound > max_z))
      return max_z;
    max_z = max_double(correct_tail(scorer, best), max_z);
    scorer->scores[best].bound = 0;
  }
}

double decompose_z(const DifferenceScorer *scorer, size_t tested, double *terms) {
  const ClassScore score = score_class(scorer, tested);
  for (size_t u = 0; u < scorer->classes->n_units; u++)
    terms[u] = score.std_dev > 0 ? scorer->residual[u] / score.std_dev : 0;
  return score.correction * score.z;
}

void load_contrast(DifferenceScorer *scorer, const double *first, const double *second,
                   size_t contrast) {
  const ClassDesign *classes = scorer->classes;
  const size_t stride = pad_simd_length(classes->n);
  const ResidualProducts cells = scorer->cells;
  const bool is_matched = contrast == MATCHED_COMPONENTS;
  const double *a = node_weights[is_matched ? COMBINED_COMBINED : contrast];
  const double *b = partner_weights[is_matched ? COMBINED_COMBINED : contrast];
  const ProductTotals total =
      NETWORK->multiply_residuals(stride, a, b, !is_matched, first, second, cells);
  const bool is_testable = total.scale > MIN_VARIANCE && total.norms > 0;
  scorer->pooled_ratio = is_testable ? total.product / total.scale : 0;
  scorer->factor = is_testable ? total.scale / sqrt(total.norms) : 0;
  VECTOR->add_scaled(stride, -scorer->pooled_ratio, cells.scale, cells.product);
  if (!is_testable)
    memset(cells.product, 0, stride * sizeof(double));
  if (classes->n_cells < classes->n) {
    sum_by_unit_and_class(scorer, cells.product);
    sum_by_unit_and_class(scorer, cells.scale);
    sum_by_unit_and_class(scorer, cells.information);
  }
  double *information = cells.information; // from here on, by unit
  for (size_t c = 0; c < stride && scorer->n_split > 0; c++) {
    const double value = information[c];
    information[c] = 0;
    if (c < classes->n_cells)
      information[classes->cell_unit[c]] = scorer->is_single_class[classes->cell_unit[c]] * value;
  }
  scorer->total_information = VECTOR->dot(scorer->stride, information, scorer->is_single_class);
  scorer->effective_units =
      pow(scorer->total_information, 2) / VECTOR->dot(scorer->stride, information, information);
}

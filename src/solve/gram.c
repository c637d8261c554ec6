// Features are processed in pairs, by decreasing prevalence. A few pairs at a time are scattered to
// a dense panel, and each later pair is multiplied with it at its non-zero entries only. So the
// cost of a product is that of its sparser factor.
#include "solve/gram.h"

#include <stdlib.h>
#include <string.h>

enum { PANEL_PAIRS = PANEL_WIDTH / 2, RAW_SIZE = GRAM_ROWS * PANEL_WIDTH };

struct FeaturePair {
  const FloatColumn *column;
  size_t first, count;       // its index among the taxon's features
  float scale[2], centre[2]; // a feature is scale * column - centre
};

Grams new_grams(const Model *model) {
  int *rows = TASK_NEW(model->task, int, model->problem->n);
  for (size_t i = 0; i < model->problem->n; i++)
    rows[i] = (int)i;
  return (Grams){.weights = TASK_NEW(model->task, float, WEIGHT_WIDTH * model->padded),
                 .panel = TASK_NEW(model->task, float, PANEL_WIDTH * model->padded),
                 .all = {.length = model->problem->n, .row = rows}};
}

static void reserve_capacity(const Model *model, Grams *grams, size_t features) {
  grams->stride = pad_simd_length(features);
  if (grams->stride <= grams->capacity)
    return;
  const size_t size = grams->capacity = grams->stride + grams->stride / 2;
  task_free(model->task, grams->products);
  task_free(model->task, grams->pairs);
  grams->products = TASK_NEW(model->task, float, size *(N_GRAMS * size + N_WEIGHTS + RAW_SIZE));
  grams->sums = grams->products + N_GRAMS * size * size;
  grams->raw = grams->sums + N_WEIGHTS * size;
  grams->pairs = TASK_NEW(model->task, FeaturePair, size);
}

static int compare_prevalence(const void *a, const void *b) {
  const FeaturePair *left = a, *other = b;
  if (left->column->length != other->column->length)
    return left->column->length > other->column->length ? -1 : 1;
  return left->first < other->first ? -1 : 1;
}

static size_t list_pairs(const Model *model, size_t taxon, FeaturePair *pairs) {
  const Problem *problem = model->problem;
  const Node *node = &model->nodes[taxon];
  const size_t dense = count_dense_features(problem), fitted_count = count_fitted_features(problem),
               dense_pairs = (fitted_count + 1) / 2;
  for (size_t k = 0; k < dense_pairs; k++)
    pairs[k] = (FeaturePair){
        &model->floats->features[k], 2 * k, 2 * k + 1 < fitted_count ? 2 : 1, {1, 1}, {0, 0}};
  for (size_t slot = 0; slot < node->degree; slot++) {
    const size_t other = node->links[slot].other;
    const double *scale = problem->scale + 2 * other, *centre = problem->centre + 2 * other;
    pairs[dense_pairs + slot] =
        (FeaturePair){&model->floats->taxa[other],
                      dense + 2 * slot,
                      2,
                      {1, (float)scale[1]},
                      {(float)(scale[0] * centre[0]), (float)(scale[1] * centre[1])}};
  }
  qsort(pairs + dense_pairs, node->degree, sizeof(FeaturePair), compare_prevalence);
  return dense_pairs + node->degree;
}

// A common taxon is centred in the panel, where doing so later would cancel most digits.
static void scatter_pair(FeaturePair pair, float *panel) {
  const FloatColumn column = *pair.column;
  for (size_t i = 0; i < column.padded && column.dense != NULL; i++)
    FOR_SMALL (b, 2) {
      panel[i * PANEL_WIDTH + b] =
          column.dense[b * column.padded + i] * pair.scale[b] - pair.centre[b];
    }
  for (size_t k = 0; k < column.length && column.dense == NULL; k++) {
    panel[(size_t)column.row[k] * PANEL_WIDTH] = column.value[k];
    panel[(size_t)column.row[k] * PANEL_WIDTH + 1] = pair.scale[1];
  }
}

// Centres the products of a pair with one of the panel's. The constant is the first feature of all.
static void store_products(const Grams *grams, const FeaturePair *pair, const float *raw,
                           const FeaturePair *panel_pair, const float *panel_sums) {
  const size_t stride = grams->stride;
  for (size_t a = 0; a < pair->count; a++)
    for (size_t b = 0; b < panel_pair->count; b++) {
      const size_t row = pair->first + a, column = panel_pair->first + b;
      const float uncentred = panel_pair->column->dense == NULL ? panel_pair->centre[b] : 0;
      for (size_t c = 0; c < N_GRAMS; c++) {
        float *gram = grams->products + c * stride * stride;
        float product = pair->scale[a] * raw[(a * N_GRAMS + c) * PANEL_WIDTH + b] -
                        pair->centre[a] * panel_sums[c * PANEL_WIDTH + b];
        if (uncentred != 0)
          product -= uncentred * gram[row * stride];
        gram[row * stride + column] = gram[column * stride + row] = product;
      }
    }
}

static void store_sums(const Grams *grams, const FeaturePair *pair, const float *panel_sums) {
  for (size_t c = 0; c < N_WEIGHTS; c++)
    for (size_t b = 0; b < pair->count; b++) {
      float *sums = grams->sums + c * grams->stride;
      sums[pair->first + b] = panel_sums[c * PANEL_WIDTH + b] -
                              (pair->column->dense == NULL ? pair->centre[b] * sums[0] : 0);
    }
}

void fill_grams(const Model *model, size_t taxon, Grams *grams) {
  reserve_capacity(model, grams,
                   count_dense_features(model->problem) + 2 * model->nodes[taxon].degree);
  const FeaturePair *pairs = grams->pairs;
  const size_t count = list_pairs(model, taxon, grams->pairs);
  const float inverse_n = 1 / (float)model->problem->n, *weights = model->floats->weights;
  for (size_t i = 0; i < model->padded; i++)
    FOR_SMALL (c, N_WEIGHTS) {
      grams->weights[i * WEIGHT_WIDTH + c] = inverse_n * weights[c * model->padded + i];
    }
  for (size_t first = 0; first < count; first += PANEL_PAIRS) {
    const size_t end = first + PANEL_PAIRS < count ? first + PANEL_PAIRS : count;
    for (size_t k = first; k < end; k++)
      scatter_pair(pairs[k], grams->panel + 2 * (k - first));
    for (size_t k = first; k < count; k++)
      model->kernels->multiply_by_panel(pairs[k].column, grams->weights, grams->panel,
                                        grams->raw + k * RAW_SIZE);
    float sums[N_WEIGHTS * PANEL_WIDTH] = {0};
    if (pairs[first].column->dense != NULL)
      model->kernels->sum_and_clear_panel(&grams->all, grams->weights, grams->panel, sums);
    for (size_t k = first; k < end && pairs[first].column->dense == NULL; k++)
      model->kernels->sum_and_clear_panel(pairs[k].column, grams->weights, grams->panel, sums);
    for (size_t l = first; l < end; l++) {
      const size_t offset = 2 * (l - first);
      store_sums(grams, &pairs[l], sums + offset);
      for (size_t k = l; k < count; k++)
        store_products(grams, &pairs[k], grams->raw + k * RAW_SIZE + offset, &pairs[l],
                       sums + offset);
    }
  }
}

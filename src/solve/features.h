// Products with the whitened features, a pair at a time and in either precision. Pair j is taxon
// j's abundance and presence, neither centred. The dense features follow from pair p on.
#ifndef ZIPGM_SOLVE_FEATURES_H
#define ZIPGM_SOLVE_FEATURES_H

#include "base/vector.h"
#include "solve/model.h"

// Two adjacent padded columns, of which only the array in the selected precision is used.
typedef struct {
  bool is_single;
  double *doubles;
  float *floats;
} ColumnPair;

// Whitens a stored feature. The floats have whitened abundances already.
static inline double get_feature_scale(const Problem *problem, size_t pair, size_t feature,
                                       bool is_single) {
  return pair >= problem->p || (is_single && feature == 0) ? 1 : problem->scale[2 * pair + feature];
}

static inline const double *get_dense_feature(const Model *model, size_t pair, size_t feature) {
  return model->dense + (2 * (pair - model->problem->p) + feature) * model->padded;
}

// Adds weights[a + 2 b] times feature b to column a.
static inline void add_features(const Model *model, size_t pair, const double weights[4],
                                ColumnPair columns) {
  const size_t padded = model->padded;
  double w[4];
  FOR_SMALL (entry, 4) {
    w[entry] =
        weights[entry] * get_feature_scale(model->problem, pair, entry / 2, columns.is_single);
  }
  if (w[0] == 0 && w[1] == 0 && w[2] == 0 && w[3] == 0)
    return;
  if (columns.is_single)
    model->kernels->add_floats(&model->floats->taxa[pair],
                               (float[]){(float)w[0], (float)w[1], (float)w[2], (float)w[3]},
                               columns.floats, columns.floats + padded);
  else if (pair < model->problem->p)
    model->kernels->add_column(get_taxon_column(model->problem, pair), w, columns.doubles,
                               columns.doubles + padded);
  else
    for (size_t entry = 0; entry < 4; entry++)
      VECTOR->add_scaled(padded, w[entry], get_dense_feature(model, pair, entry / 2),
                         columns.doubles + entry % 2 * padded);
}

// Sets sums[a + 2 b] to the inner product of feature b with column a.
static inline void dot_features(const Model *model, size_t pair, ColumnPair columns,
                                double sums[4]) {
  const size_t padded = model->padded;
  float float_sums[4] = {0};
  if (columns.is_single)
    model->kernels->dot_floats(&model->floats->taxa[pair], columns.floats, columns.floats + padded,
                               float_sums);
  else if (pair < model->problem->p)
    model->kernels->dot_column(get_taxon_column(model->problem, pair), columns.doubles,
                               columns.doubles + padded, sums);
  else
    for (size_t entry = 0; entry < 4; entry++)
      sums[entry] = VECTOR->dot(padded, get_dense_feature(model, pair, entry / 2),
                                columns.doubles + entry % 2 * padded);
  FOR_SMALL (entry, 4) {
    sums[entry] = (columns.is_single ? float_sums[entry] : sums[entry]) *
                  get_feature_scale(model->problem, pair, entry / 2, columns.is_single);
  }
}

#endif

// The columns of the elastic net's Z, in the form that makes a sweep of the taxa cheapest.
#ifndef ZIPGM_PREDICT_ELASTIC_COLUMNS_H
#define ZIPGM_PREDICT_ELASTIC_COLUMNS_H

#include "predict/entry-table.h"

typedef struct {
  EntryTable table;
  const double *maps; // 4 for each taxon: entry a + 2 b is Z's column a on (value, presence)[b]
  size_t n_fixed, n_responses;
  const double *fixed;     // by columns, which are orthogonal with mean square 1
  const double *responses; // by columns, orthogonal to those
} ElasticProblem;

// A taxon's two columns, before they are residualised on the fixed columns.
typedef struct {
  size_t length;
  int *row;
  double *sparse[2];
  float *dense[2];  // padded, or NULL
  double curvature; // the largest eigenvalue of their covariance
} TaxonColumns;

static inline TaxonEntries get_sparse_columns(const TaxonColumns *columns) {
  return (TaxonEntries){columns->length, columns->row, columns->sparse[0], columns->sparse[1]};
}

typedef struct {
  // With many samples and few taxa, these are the columns of Z'Z and the responses are Z'Y: the
  // covariance updates of Friedman, Hastie and Tibshirani (2010).
  bool is_gram;
  size_t n_rows;
  TaxonColumns *taxa;
  const double *responses; // as from copy_by_rows()
  double *fixed_means;     // for each taxon, two rows: its columns' mean products with the fixed
} ElasticColumns;

ElasticColumns build_elastic_columns(Task *task, const ElasticProblem *problem);

#endif

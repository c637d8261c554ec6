// A regression, and lists of its coefficients.
#ifndef ZIPGM_KNOCKOFF_TERMS_H
#define ZIPGM_KNOCKOFF_TERMS_H

#include "knockoff/outcome.h"

// Columns have `outcome.rows` entries. The unpenalised ones, the intercept and then the covariates,
// have a ridge so small that it matters only under separation.
typedef struct {
  Outcome outcome;
  size_t n_columns, n_unpenalised;
  const float *const *columns;
  const float *unpenalised;
} Regression;

#define UNPENALISED_RIDGE 1e-7

// A term is a column in one linear predictor, or a cut point, which has no column. A penalised
// term's id is predictor * n_columns + column.
typedef struct {
  size_t count;
  const float **column;
  size_t *offset; // in a point
  size_t *id;
} Terms;

static inline size_t count_penalised_terms(const Regression *regression) {
  return regression->n_columns * regression->outcome.n_predictors;
}

Terms new_terms(Task *task, size_t capacity);
// A list of the cut points and unpenalised terms, with capacity for `n_extra` more.
Terms new_unpenalised_terms(Task *task, const Regression *regression, size_t n_extra);
void push_term(Terms *terms, const Regression *regression, size_t id);
void copy_terms(Terms *to, size_t offset, const Terms *from, size_t first, size_t count);

// The products of the terms with a vector laid out as a point, and the point that they give.
void project_on_terms(const Terms *terms, const Outcome *outcome, const double *vector,
                      double *products);
void expand_terms(const Terms *terms, const Outcome *outcome, const double *coefficients,
                  double *point);

#endif

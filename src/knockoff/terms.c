#include "knockoff/terms.h"

#include "base/vector.h"

#include <string.h>

Terms new_terms(Task *task, size_t capacity) {
  return (Terms){0, TASK_NEW(task, const float *, capacity), TASK_NEW(task, size_t, capacity),
                 TASK_NEW(task, size_t, capacity)};
}

Terms new_unpenalised_terms(Task *task, const Regression *regression, size_t n_extra) {
  const Outcome *outcome = &regression->outcome;
  Terms terms = new_terms(task, outcome->n_cuts +
                                    regression->n_unpenalised * outcome->n_predictors + n_extra);
  for (size_t c = 0; c < outcome->n_cuts; c++)
    terms.offset[terms.count++] = outcome->rows + c;
  // Cut points replace the intercept.
  for (size_t k = 0; k < outcome->n_predictors; k++)
    for (size_t c = outcome->n_cuts > 0; c < regression->n_unpenalised; c++) {
      terms.column[terms.count] = regression->unpenalised + c * outcome->rows;
      terms.offset[terms.count++] = k * outcome->rows;
    }
  return terms;
}

void push_term(Terms *terms, const Regression *regression, size_t id) {
  terms->column[terms->count] = regression->columns[id % regression->n_columns];
  terms->offset[terms->count] = id / regression->n_columns * regression->outcome.rows;
  terms->id[terms->count++] = id;
}

void copy_terms(Terms *to, size_t offset, const Terms *from, size_t first, size_t count) {
  memmove(to->column + offset, from->column + first, count * sizeof *to->column);
  memmove(to->offset + offset, from->offset + first, count * sizeof *to->offset);
  memmove(to->id + offset, from->id + first, count * sizeof *to->id);
}

// Counts the consecutive terms from `first` that are in the same linear predictor.
static size_t count_predictor_run(const Terms *terms, size_t first) {
  size_t last = first + 1;
  while (last < terms->count && terms->offset[last] == terms->offset[first])
    last++;
  return last - first;
}

void project_on_terms(const Terms *terms, const Outcome *outcome, const double *vector,
                      double *products) {
  for (size_t t = 0, run; t < terms->count; t += run) {
    run = count_predictor_run(terms, t);
    if (terms->column[t] == NULL)
      products[t] = vector[terms->offset[t]];
    else
      VECTOR->dot_columns(outcome->rows, run, terms->column + t, vector + terms->offset[t],
                          products + t);
  }
}

// Many coefficients of a working set are zero.
static void add_nonzero_columns(size_t rows, size_t count, const float *const *columns,
                                const double *coefficients, double *point) {
  enum { CAPACITY = 32 };
  const float *nonzero[CAPACITY];
  double scales[CAPACITY];
  for (size_t t = 0, length = 0; t < count; t++) {
    nonzero[length] = columns[t];
    scales[length] = coefficients[t];
    length += coefficients[t] != 0;
    if (length == CAPACITY || t + 1 == count) {
      VECTOR->add_columns(rows, length, nonzero, scales, point);
      length = 0;
    }
  }
}

void expand_terms(const Terms *terms, const Outcome *outcome, const double *coefficients,
                  double *point) {
  memset(point, 0, outcome->length * sizeof(double));
  for (size_t t = 0, run; t < terms->count; t += run) {
    run = count_predictor_run(terms, t);
    if (terms->column[t] == NULL)
      point[terms->offset[t]] = coefficients[t];
    else
      add_nonzero_columns(outcome->rows, run, terms->column + t, coefficients + t,
                          point + terms->offset[t]);
  }
}

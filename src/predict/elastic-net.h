// The group elastic net of several responses on each taxon's two statistics.
//
// It minimises |Y - Z B|^2 / 2n + ridge |B|^2 / 2 + lambda sum_j |B_j|, with Z residualised on
// some fixed columns. Z is never formed, so the table stays sparse.
#ifndef ZIPGM_PREDICT_ELASTIC_NET_H
#define ZIPGM_PREDICT_ELASTIC_NET_H

#include "base/task.h"
#include "predict/elastic-columns.h"

typedef struct {
  double objective;
  double residual;            // the largest step of the last sweep, in units of the gradient
  double variance, explained; // the traces of cov(Z B) and of cov(Z B, Y)
  size_t n_taxa;
  int *taxa;     // those whose B is not zero, from 0
  double *coefs; // for each of them and each response: on value and on presence
} ElasticPoint;

typedef struct {
  size_t length; // is truncated after the first point with over `max_taxa`
  const double *lambda, *ridge;
  double tolerance;
  size_t max_taxa;
  ElasticPoint *points;
} ElasticPath;

// Fills `path->points`, each started from the one before.
void solve_elastic_path(Task *task, const ElasticProblem *problem, ElasticPath *path);

#endif

// The l1-penalised KLIEP estimator, (4.36) in Koplin (2023). It minimises
//   log(mean over controls of exp(b'z)) - b'(mean of z over cases) + lambda |b|_1.
#ifndef ZIPGM_KLIEP_KLIEP_H
#define ZIPGM_KLIEP_KLIEP_H

#include "base/task.h"

typedef struct {
  size_t n_controls, n_statistics;
  const double *controls; // by column: each control's z minus the cases' mean z
  double tolerance;       // the largest violation of optimality that is accepted
} KliepData;

// Solves for falling penalties, into one zeroed column of `coefficients` each. Returns how many
// were solved: the path ends at the first penalty with no minimum, or at which the solver does not
// converge.
size_t solve_kliep_path(Task *task, const KliepData *data, const double *lambda, size_t n_lambda,
                        double *coefficients);

#endif

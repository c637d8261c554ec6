// Fits along a sequence of penalties, each started from the one before.
#ifndef ZIPGM_SOLVE_PATH_H
#define ZIPGM_SOLVE_PATH_H

#include "solve/point.h"

// Whitened coefficients, laid out as in a Model.
typedef struct {
  size_t n_edges;
  const double *coef;
  const int *endpoints; // two for each edge
} Point;

typedef struct {
  Point point;    // it has only the non-zero edges, and none unless the path has `keep_edges`
  size_t n_edges; // non-zero, whether or not they are stored
  Convergence convergence;
  double loss, penalty;
} SolvedPoint;

typedef struct {
  const Problem *problem;
  const Solver *solver;
  size_t length;
  const double *lambda_taxa, *lambda_edges;
  double tolerance, seed, max_edges;
  double refit_ridge; // 0 for no refit
  const Point *start; // NULL to start from the null fit
  bool refit_only;    // whether `start` replaces the penalised minimum
  bool keep_definite, keep_edges;
  SolvedPoint *points;
} Path;

const Solver *find_solver(const char *name); // NULL if there is none

// Fills `path->points`, and advances the task by one step for each. The path ends before its first
// saturated point, which shortens `path->length`.
void solve_path(Task *task, Path *path);

// Each sample's derivatives of each taxon's score in its whitened eta, xi and theta: `gradients` is
// n by p by 3.
void compute_sample_gradients(Task *task, const Problem *problem, const Point *point,
                              double *gradients);

#endif

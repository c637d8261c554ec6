// One taxon regressed on the covariates and a few neighbours: a linear model of its non-zero
// abundances, and a logistic model of its presence.
#ifndef ZIPGM_NETWORK_NODE_H
#define ZIPGM_NETWORK_NODE_H

#include "base/task.h"
#include "network/table.h"

enum { MAX_NEIGHBOURS = 20, MAX_NEIGHBOUR_COLUMNS = N_COMPONENTS * MAX_NEIGHBOURS };

// Vectors over samples have length `stride`, and are 0 past `rows`. An unused model has no rows.
typedef struct {
  const TaxonTable *table;
  size_t rows, stride;
  size_t capacity, n_neighbours;  // the maximum in a fit, and the number in the design
  size_t columns, df;             // of the design, and of the residuals
  int *sample, *row_index;        // the table's sample in each row, and the inverse map or -1
  double loading[MAX_NEIGHBOURS]; // of each neighbour's abundance on the centre
  double *design;                 // stride by columns: the covariates, then two for each neighbour
  double *response, *residual, *logit, *probability;
  double *weight; // of the regression; times `dispersion` it is the response's variance
  double dispersion, residual_squares, softplus;
  double max_decrement; // of Newton's steps with the current Hessian
  double *coefficients, *ridge, *workspace;
  double *gram, *factor;     // the corrected Gram matrix, and its Cholesky factor with the ridge
  double *gram_correction;   // neighbours by neighbours: the products that centring removed
  double *centre_weight;     // `weight` times the variance of the sample's centre
  double *centre_covariance; // of each residual with the error of its sample's centre
  double *score_bias;        // that this error gives each column's score
} ComponentModel;

typedef struct {
  const TaxonTable *table;
  size_t taxon, n_neighbours;
  int neighbours[MAX_NEIGHBOURS];
  ComponentModel components[N_COMPONENTS];
} NodeModel;

// The node starts with no neighbours, and is not fitted.
NodeModel *new_node(Task *task, const TaxonTable *table, size_t taxon);
// `neighbours` has MAX_NEIGHBOURS entries, of which the unused ones are -1.
void set_node_neighbours(NodeModel *node, const int *neighbours);
// A taxon's index among the neighbours, or MAX_NEIGHBOURS if it is not one.
size_t find_neighbour(const int *neighbours, int taxon);
// Fits without the neighbour at index `omitted`, or on all for MAX_NEIGHBOURS. It starts from the
// previous fit.
void fit_node(NodeModel *node, size_t omitted);

// Writes a taxon's abundance and presence on the model's samples: stride by 2.
void gather_statistics(const ComponentModel *model, size_t taxon, double *statistics);
// Replaces those two columns by their weighted residuals on the design, and writes the
// coefficients, columns by 2.
void residualise_statistics(const ComponentModel *model, size_t taxon, double *statistics,
                            double *coefficients);

#endif

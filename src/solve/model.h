// The state of one fit: coefficients on a working set of edges, and their gradient.
//
// Coefficients are stored in one vector: every taxon's unpenalised ones, every taxon's B (a pair
// for each basis function), then four for each edge. Entry a + 2 b of an edge joins component a of
// `from` to component b of `to`. B and the edges are the "blocks". They are stored so that the
// penalty is their plain norm: `unit` times a stored coefficient is the whitened one (up to the
// rotation of B's axes), and is 0 for one that is fixed at zero.
#ifndef ZIPGM_SOLVE_MODEL_H
#define ZIPGM_SOLVE_MODEL_H

#include "base/small.h"
#include "solve/floats.h"

typedef struct {
  double taxa, edges;
} Lambda;

// A block's curvature under independence, and the factor that turns its gradient into standard
// deviations of one sample's score.
typedef struct {
  double curvature, to_standard;
} BlockScale;

typedef struct {
  BlockScale scale;
  size_t from, to;
  size_t from_slot, to_slot; // the edge's index among the links of each endpoint
} Edge;

typedef struct {
  size_t edge, other;
} Link;

// A taxon's local coefficients are its unpenalised ones, its B, then four for each link, ordered
// so that entry a + 2 b is its component a on the neighbour's component b.
typedef struct {
  const Family *family;
  Observed observed;
  double theta_scale; // theta for a whitened theta of 1
  BlockScale scale;   // of its B
  size_t degree;
  Link *links;
  double *gradient; // of its score, in local order
  double loss;
  bool is_evaluated; // whether `loss` and `gradient` are valid at the model's `evaluated`
  bool has_moved;    // whether the last evaluation of the model found it changed
  bool has_diverged;
  bool links_changed; // since its Hessian was computed
} Node;

typedef struct DefiniteConstraint DefiniteConstraint;
typedef struct Gaussian Gaussian;
typedef struct OutcomeTerm OutcomeTerm;
typedef struct Screen Screen;

typedef struct {
  Task *task;
  const Problem *problem;
  const SolverKernels *kernels;
  size_t padded;
  Node *nodes;
  Edge *edges;
  size_t n_edges, edge_capacity;
  size_t first_effect, first_edge; // where B and the edges begin in the vector
  double *coef, *gradient, *unit;
  double *evaluated; // the coefficients at the last evaluation
  double loss;
  double block_ridge;           // for the refit
  bool is_single;               // whether scores are taken in single precision
  bool nonzero_only;            // whether to score the non-zero entries alone
  double *offsets;              // padded by p, or NULL
  Screen *screen;               // NULL when the set of edges is fixed
  DefiniteConstraint *definite; // NULL until -Theta has failed to be positive definite
  OutcomeTerm *outcome;         // NULL if the outcome's conditional distribution has no weight
  Gaussian *gaussian;           // NULL unless the loss is the normal likelihood
  Floats *floats;
  double *dense; // the dense features, in padded columns

  // Workspace for one taxon at a time. Each `xi` is the column after its `eta`.
  double theta_curvature; // whitened
  double *abundance, *present, *local;
  Natural natural;
  Derivatives derivatives;
} Model;

// A model with no edges, at the problem's `null_coef`.
Model *new_model(Task *task, const Problem *problem);

// Edges are appended or filtered first; update_model_links() then updates the nodes.
size_t append_model_edge(Model *model, size_t from, size_t to);
void filter_model_edges(Model *model, size_t first, const bool *is_retained);
void update_model_links(Model *model);
// Discards the nodes' cached values, after a change of the loss itself.
void reset_model_nodes(Model *model);

// Rotates a pair of a taxon's B from the penalty's axes to abundance and presence, or back for
// `direction` -1.
static inline void rotate_pair(const Problem *problem, size_t taxon, double direction,
                               double pair[2]) {
  if (problem->effect_axes == NULL)
    return;
  const double cosine = problem->effect_axes[2 * taxon],
               sine = direction * problem->effect_axes[2 * taxon + 1];
  const double along = pair[0], across = pair[1];
  pair[0] = cosine * along - sine * across;
  pair[1] = sine * along + cosine * across;
}

// The same for all its pairs.
void rotate_effects(const Model *model, size_t taxon, double direction, double *effects);

// Copies a taxon's entries of a vector into local order.
void gather_local_coefficients(const Model *model, size_t taxon, const double *vector,
                               double *local);

static inline size_t count_coefs(const Model *model) {
  return model->first_edge + 4 * model->n_edges;
}

static inline size_t count_effect_coefs(const Model *model) {
  return 2 * model->problem->n_basis;
}

static inline size_t get_effect_start(const Model *model, size_t taxon) {
  return model->first_effect + taxon * count_effect_coefs(model);
}

static inline size_t get_edge_start(const Model *model, size_t edge) {
  return model->first_edge + 4 * edge;
}

static inline size_t count_local_coefs(const Model *model, size_t taxon) {
  return count_unpenalised(model->problem) + count_effect_coefs(model) +
         4 * model->nodes[taxon].degree;
}

static inline size_t count_max_local_coefs(const Problem *problem) {
  return 1 + 2 * count_dense_features(problem) + 4 * problem->p;
}

// Blocks are numbered with the p taxa first.
static inline size_t count_blocks(const Model *model) {
  return model->problem->p + model->n_edges;
}

static inline size_t get_block_start(const Model *model, size_t block) {
  const size_t p = model->problem->p;
  return block < p ? get_effect_start(model, block) : get_edge_start(model, block - p);
}

static inline size_t get_block_size(const Model *model, size_t block) {
  return block < model->problem->p ? count_effect_coefs(model) : 4;
}

static inline double sum_block_squares(const Model *model, const double *vector, size_t block) {
  const double *entries = vector + get_block_start(model, block);
  return block < model->problem->p ? compute_dot(count_effect_coefs(model), entries, entries)
                                   : compute_dot(4, entries, entries);
}

static inline BlockScale get_block_scale(const Model *model, size_t block) {
  const size_t p = model->problem->p;
  return block < p ? model->nodes[block].scale : model->edges[block - p].scale;
}

// An edge's entry as its `to` endpoint orders them.
static inline size_t transpose_index(size_t entry) {
  return (entry >> 1) | ((entry & 1) << 1);
}

#endif

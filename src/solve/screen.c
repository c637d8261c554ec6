#include "solve/screen.h"

#include "solve/definite.h"
#include "solve/penalty.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Tiles are processed in square blocks of this many, so that one tile of residuals serves many taxa
// while it is in the cache.
enum { BLOCK_TILES = 32 };

// Sums over the entries of each taxon of one tile, of another tile's residuals.
typedef float TileSums[TILE_TAXA][2 * TILE_WIDTH];

struct Screen {
  size_t n_tiles;
  float *residuals;
  float *residual_mean; // 2p
  float *current;       // the latest residuals, in columns; `residuals` has those of the last scan
  bool *is_changed;     // for each tile, whether the two differ
  double *tile_drift;   // grows by at least as much as any of its taxa's
  double *unit_bound;   // for each tile; a pair's units are at most the product of two
  double *max_drift;    // for each pair of tiles, a bound on the sum of their drifts
  double lambda;        // at which `max_drift` is valid
  unsigned char *is_linked; // TILE_TAXA by p
  size_t block_tiles;
  TileSums *on_from; // for each pair of tiles in a block
  TileSums *on_to;   // for those of one `from` tile
  TileProduct *products;
  size_t n_products;
};

typedef struct {
  Model *model;
  size_t first; // the first edge appended
  size_t limit;
  double min_norm;
} Scan;

Screen *new_screen(Model *model) {
  const Problem *problem = model->problem;
  Task *task = model->task;
  const size_t n_tiles = (problem->p + TILE_TAXA - 1) / TILE_TAXA;
  const size_t block_tiles = n_tiles < BLOCK_TILES ? n_tiles : BLOCK_TILES;
  Screen *screen = TASK_NEW(task, Screen, 1);
  *screen = (Screen){.n_tiles = n_tiles,
                     .residuals = TASK_NEW(task, float, n_tiles * model->padded * TILE_WIDTH),
                     .residual_mean = TASK_NEW(task, float, n_tiles *TILE_WIDTH),
                     .current = TASK_NEW(task, float, n_tiles * model->padded * TILE_WIDTH),
                     .is_changed = TASK_NEW(task, bool, n_tiles),
                     .tile_drift = TASK_NEW(task, double, n_tiles),
                     .unit_bound = TASK_NEW(task, double, n_tiles),
                     .max_drift = TASK_NEW(task, double, n_tiles *n_tiles),
                     .is_linked = TASK_NEW(task, unsigned char, TILE_TAXA * problem->p),
                     .block_tiles = block_tiles,
                     .on_from = TASK_NEW(task, TileSums, block_tiles * block_tiles),
                     .on_to = TASK_NEW(task, TileSums, block_tiles),
                     .products = TASK_NEW(task, TileProduct, block_tiles * TILE_TAXA)};
  for (size_t component = 0; component < 2 * problem->p; component++)
    if (problem->scale[component] > 0) {
      const double bound = pow(
          2 * problem->response_metric[component] * problem->regressor_metric[component], -0.25);
      screen->unit_bound[component / TILE_WIDTH] =
          max_double(bound, screen->unit_bound[component / TILE_WIDTH]);
    }
  return screen;
}

static float *get_tile(const Model *model, size_t tile) {
  return model->screen->residuals + tile * model->padded * TILE_WIDTH;
}

void store_screen_residuals(Model *model, size_t taxon) {
  Screen *screen = model->screen;
  screen->is_changed[taxon / TILE_TAXA] = true;
  memcpy(screen->current + 2 * taxon * model->padded, model->floats->eta,
         2 * model->padded * sizeof(float));
  for (size_t component = 0; component < 2; component++)
    screen->residual_mean[2 * taxon + component] =
        (float)model->nodes[taxon].gradient[1 + component];
}

static size_t get_tile_size(const Model *model, size_t tile) {
  const size_t remaining = model->problem->p - tile * TILE_TAXA;
  return remaining < TILE_TAXA ? remaining : TILE_TAXA;
}

double compute_entry_penalty(const Model *model, size_t edge) {
  const double *gradient = model->gradient + get_edge_start(model, edge);
  const double infeasible = has_sign_constraint(model) && gradient[0] < 0 ? gradient[0] : 0;
  return sqrt(max_double(sum_block_squares(model, model->gradient, model->problem->p + edge) -
                             infeasible * infeasible,
                         0));
}

static int compare_descending(const void *a, const void *b) {
  return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

// Raises the floor until `limit` appended edges are left.
static void retain_largest_edges(Scan *scan) {
  Model *model = scan->model;
  const size_t count = model->n_edges - scan->first;
  double *norms = TASK_NEW(model->task, double, count);
  bool *is_retained = TASK_NEW(model->task, bool, model->n_edges);
  for (size_t k = 0; k < count; k++)
    norms[k] = compute_entry_penalty(model, scan->first + k);
  qsort(norms, count, sizeof(double), compare_descending);
  scan->min_norm = norms[scan->limit - 1];
  size_t ties = 0;
  for (size_t k = 0; k < scan->limit; k++)
    ties += norms[k] == scan->min_norm;
  for (size_t edge = scan->first; edge < model->n_edges; edge++) {
    const double norm = compute_entry_penalty(model, edge);
    is_retained[edge] = norm > scan->min_norm || (norm == scan->min_norm && ties > 0);
    ties -= is_retained[edge] && norm == scan->min_norm;
  }
  filter_model_edges(model, scan->first, is_retained);
  task_free_from(model->task, norms);
}

static void append_candidate(Scan *scan, size_t from, size_t to, const double whitened[4]) {
  Model *model = scan->model;
  const size_t start = append_model_edge(model, from, to);
  for (size_t entry = 0; entry < 4; entry++)
    model->gradient[start + entry] = model->unit[start + entry] * whitened[entry];
  if (!(compute_entry_penalty(model, model->n_edges - 1) > scan->min_norm))
    model->n_edges--;
  else if ((model->n_edges - scan->first) / 2 >= scan->limit)
    retain_largest_edges(scan);
}

static void queue_products(const Model *model, size_t taxa_tile, TileSums out) {
  Screen *screen = model->screen;
  for (size_t k = 0; k < get_tile_size(model, taxa_tile); k++)
    screen->products[screen->n_products++] =
        (TileProduct){&model->floats->taxa[taxa_tile * TILE_TAXA + k], out[k], 0};
}

// Multiplies the queued columns with a tile of residuals.
static void compute_products(const Model *model, size_t residual_tile) {
  Screen *screen = model->screen;
  task_checkpoint(model->task);
  if (screen->n_products > 0)
    model->kernels->dot_tile(screen->n_products, screen->products, get_tile(model, residual_tile));
  screen->n_products = 0;
}

static TileSums *get_from_sums(const Screen *screen, size_t from_tile, size_t to_tile) {
  return screen->on_from + from_tile % BLOCK_TILES * screen->block_tiles + to_tile % BLOCK_TILES;
}

// Returns the largest norm of an outside pair's whitened gradient.
static double scan_tiles(Scan *scan, size_t from_tile, size_t to_tile, double unit_bound) {
  Model *model = scan->model;
  const size_t p = model->problem->p;
  TileSums *on_from = get_from_sums(model->screen, from_tile, to_tile);
  TileSums *on_to = from_tile == to_tile ? on_from : model->screen->on_to + to_tile % BLOCK_TILES;
  const double *scale = model->problem->scale, weight = 1 / (double)model->problem->n;
  double max_square = 0;
  for (size_t a = 0; a < get_tile_size(model, from_tile); a++) {
    const size_t from = from_tile * TILE_TAXA + a;
    const unsigned char *is_linked = model->screen->is_linked + a * p + to_tile * TILE_TAXA;
    for (size_t b = from_tile == to_tile ? a + 1 : 0; b < get_tile_size(model, to_tile); b++) {
      if (is_linked[b])
        continue;
      const size_t to = to_tile * TILE_TAXA + b;
      const float *forward = (*on_to)[b] + 2 * a, *backward = (*on_from)[a] + 2 * b;
      // The columns' abundances are whitened already, and their presences are 0 or 1.
      const double from_scale = scale[2 * from + 1], to_scale = scale[2 * to + 1];
      const double g[4] = {
          weight * (forward[0] + backward[0]) +
              (model->definite != NULL ? compute_constraint_gradient(model, from, to) : 0),
          weight * (forward[1] + from_scale * backward[TILE_WIDTH]),
          weight * (to_scale * forward[TILE_WIDTH] + backward[1]),
          weight * (to_scale * forward[TILE_WIDTH + 1] + from_scale * backward[TILE_WIDTH + 1])};
      const double square = compute_dot(4, g, g);
      max_square = max_double(square, max_square);
      if (square * unit_bound * unit_bound > scan->min_norm * scan->min_norm)
        append_candidate(scan, from, to, g);
    }
  }
  return sqrt(max_square);
}

static void mark_links(const Model *model, size_t tile, unsigned char mark) {
  for (size_t a = 0; a < get_tile_size(model, tile); a++) {
    const Node *node = &model->nodes[tile * TILE_TAXA + a];
    for (size_t slot = 0; slot < node->degree; slot++)
      model->screen->is_linked[a * model->problem->p + node->links[slot].other] = mark;
  }
}

// Copies the latest residuals into a tile, and adds their largest change to its drift.
static void update_tile(const Model *model, size_t tile) {
  Screen *screen = model->screen;
  float squares[TILE_WIDTH] = {0};
  model->kernels->store_columns(model->padded, screen->current + tile * model->padded * TILE_WIDTH,
                                screen->residual_mean + tile * TILE_WIDTH, get_tile(model, tile),
                                squares);
  double max_square = 0;
  for (size_t k = 0; k < TILE_WIDTH; k += 2)
    max_square = max_double(squares[k] + squares[k + 1], max_square);
  // A diverging fit overflows a float; a large finite drift still forces the next scan.
  screen->tile_drift[tile] += fmin(sqrt(max_square / (double)model->problem->n), 1e6);
  screen->is_changed[tile] = false;
}

static double sum_tile_drifts(const Screen *screen, size_t from, size_t to) {
  return screen->tile_drift[from] + screen->tile_drift[to];
}

static bool needs_scan(const Screen *screen, size_t from, size_t to) {
  return from <= to &&
         !(sum_tile_drifts(screen, from, to) < screen->max_drift[from * screen->n_tiles + to]);
}

static size_t get_block_end(const Screen *screen, size_t first) {
  return first + BLOCK_TILES < screen->n_tiles ? first + BLOCK_TILES : screen->n_tiles;
}

static void scan_block(Scan *scan, size_t first_from, size_t first_to) {
  const Model *model = scan->model;
  Screen *screen = model->screen;
  for (size_t to = first_to; to < get_block_end(screen, first_to); to++) {
    for (size_t from = first_from; from < get_block_end(screen, first_from); from++)
      if (needs_scan(screen, from, to))
        queue_products(model, from, *get_from_sums(screen, from, to));
    compute_products(model, to);
  }
  for (size_t from = first_from; from < get_block_end(screen, first_from); from++) {
    for (size_t to = first_to; to < get_block_end(screen, first_to); to++)
      if (from != to && needs_scan(screen, from, to))
        queue_products(model, to, screen->on_to[to % BLOCK_TILES]);
    compute_products(model, from);
    mark_links(model, from, 1);
    for (size_t to = first_to; to < get_block_end(screen, first_to); to++) {
      if (!needs_scan(screen, from, to))
        continue;
      const double unit_bound = screen->unit_bound[from] * screen->unit_bound[to];
      const double slack = screen->lambda / unit_bound - scan_tiles(scan, from, to, unit_bound);
      screen->max_drift[from * screen->n_tiles + to] = sum_tile_drifts(screen, from, to) + slack;
    }
    mark_links(model, from, 0);
  }
}

void screen_pairs(Model *model, double lambda, double min_norm, size_t limit) {
  Screen *screen = model->screen;
  const size_t n_tiles = screen->n_tiles;
  Scan scan = {.model = model, .first = model->n_edges, .limit = limit, .min_norm = min_norm};
  // The drift does not bound the change of the constraint's gradient.
  if (lambda < screen->lambda || model->definite != NULL)
    memset(screen->max_drift, 0, n_tiles * n_tiles * sizeof(double));
  screen->lambda = lambda;
  for (size_t tile = 0; tile < n_tiles; tile++)
    if (screen->is_changed[tile])
      update_tile(model, tile);
  for (size_t from = 0; from < n_tiles; from += BLOCK_TILES)
    for (size_t to = from; to < n_tiles; to += BLOCK_TILES)
      scan_block(&scan, from, to);
  if (model->n_edges - scan.first > limit)
    retain_largest_edges(&scan);
}

#include "sample/information.h"

#include <string.h>

// The distinct entries of a symmetric 2 by 2 matrix in (T, nu); entry (a, b) is number a + b.
enum { ENTRIES = 3 };
// Draws are buffered before the pairs' sums are updated, so that those sums stay in registers.
enum { BUFFER_SIZE = 32 };

typedef struct {
  double curvature[BUFFER_SIZE][ENTRIES]; // weighted covariance of (T, nu) given the other taxa
  double square[BUFFER_SIZE][ENTRIES];    // products of (T, nu) with itself
} DrawBuffer;

typedef struct {
  Task *task;
  const GibbsModel *model;
  const InformationPlan *plan;
  Information blocks;
  DrawBuffer *buffer;
  size_t n_buffered;
} Accumulator;

// The mean and covariance of taxon j's three statistics, before centring, given the other taxa.
static void compute_hurdle_moments(const GibbsChain *chain, size_t j, Reparametrisation transform,
                                   double mean[3], double covariance[3][3]) {
  double logit;
  const Moments m = compute_gibbs_moments(chain, j, &logit);
  const double present = 1 / (1 + exp(-logit)), absent = 1 / (1 + exp(logit));
  const double centre[3] = {m.mean_t - transform.shift, 1,
                            m.mean_u + transform.u_on_t * m.mean_t + transform.u_on_nu};
  const double cov_tu = m.cov_tu + transform.u_on_t * m.var_t;
  const double var_u = m.var_u + transform.u_on_t * (m.cov_tu + cov_tu);
  const double nonzero_covariance[3][3] = {{m.var_t, 0, cov_tu}, {0, 0, 0}, {cov_tu, 0, var_u}};
  for (size_t a = 0; a < 3; a++) {
    mean[a] = present * centre[a];
    for (size_t b = 0; b < 3; b++)
      covariance[a][b] = present * (nonzero_covariance[a][b] + absent * centre[a] * centre[b]);
  }
}

static void flush_pair_buffer(Accumulator *accumulator) {
  const InformationPlan *plan = accumulator->plan;
  for (size_t pair = 0; pair < plan->n_pairs; pair++) {
    const DrawBuffer *j = accumulator->buffer + plan->from[pair];
    const DrawBuffer *l = accumulator->buffer + plan->to[pair];
    double sums[ENTRIES][ENTRIES] = {{0}};
    for (size_t t = 0; t < accumulator->n_buffered; t++)
#pragma GCC unroll 9
      for (size_t k = 0; k < 9; k++) {
        const size_t a = k / ENTRIES, b = k % ENTRIES;
        sums[a][b] += j->curvature[t][a] * l->square[t][b] + j->square[t][a] * l->curvature[t][b];
      }
    double *block = accumulator->blocks.pair + 16 * pair;
    for (size_t row = 0; row < 4; row++)
      for (size_t column = 0; column < 4; column++)
        block[4 * row + column] += sums[row / 2 + column / 2][row % 2 + column % 2];
  }
  accumulator->n_buffered = 0;
  task_checkpoint(accumulator->task);
}

// Adds the Hessian at the chain's state, or under independence its expectation.
static void add_state(Accumulator *accumulator, const GibbsChain *chain, size_t setting,
                      double weight) {
  const InformationPlan *plan = accumulator->plan;
  const size_t r = plan->n_basis, t = accumulator->n_buffered++;
  const double *f = plan->basis + r * setting;
  for (size_t j = 0; j < accumulator->model->n_taxa; j++) {
    double mean[3], covariance[3][3];
    const Reparametrisation transform =
        plan->transforms != NULL ? plan->transforms[j] : (Reparametrisation){0};
    compute_hurdle_moments(chain, j, transform, mean, covariance);
    for (size_t k = 0; k < 9; k++)
      accumulator->blocks.taxon[9 * j + k] += weight * covariance[k / 3][k % 3];
    double *outcome = accumulator->blocks.outcome + 4 * r * r * j;
    for (size_t row = 0; row < 2 * r; row++)
      for (size_t column = 0; column < 2 * r; column++)
        *outcome++ += weight * covariance[row / r][column / r] * f[row % r] * f[column % r];
    const double *statistics = chain->statistics + 2 * j;
    const bool is_sampled = plan->draws > 0;
    const double s[2] = {(is_sampled ? statistics[0] - transform.shift * statistics[1] : mean[0]) -
                             transform.centre[0],
                         (is_sampled ? statistics[1] : mean[1]) - transform.centre[1]};
    for (size_t k = 0; k < ENTRIES; k++) {
      const size_t a = k / 2, b = k - a;
      accumulator->buffer[j].curvature[t][k] = weight * covariance[a][b];
      accumulator->buffer[j].square[t][k] = s[a] * s[b] + (is_sampled ? 0 : covariance[a][b]);
    }
  }
  if (accumulator->n_buffered == BUFFER_SIZE)
    flush_pair_buffer(accumulator);
}

void estimate_information(Task *task, const GibbsModel *model, const InformationPlan *plan,
                          double seed, Information blocks) {
  const size_t p = model->n_taxa;
  memset(blocks.taxon, 0, 9 * p * sizeof(double));
  if (plan->n_basis > 0)
    memset(blocks.outcome, 0, 4 * plan->n_basis * plan->n_basis * p * sizeof(double));
  if (plan->n_pairs > 0)
    memset(blocks.pair, 0, 16 * plan->n_pairs * sizeof(double));
  Accumulator accumulator = {task, model, plan, blocks, TASK_NEW(task, DrawBuffer, p), 0};
  GibbsChain *chain = new_gibbs_sampler(task, model, seed);
  for (size_t setting = 0; setting < plan->settings.count; setting++) {
    initialise_gibbs_state(chain, &plan->settings, setting);
    run_gibbs_sweeps(chain, plan->burn_in);
    const double draws = fmax(ceil(plan->proportions[setting] * (double)plan->draws), 1);
    for (size_t draw = 0; draw < (size_t)draws; draw++) {
      run_gibbs_sweeps(chain, plan->thin);
      add_state(&accumulator, chain, setting, plan->proportions[setting] / draws);
    }
  }
  flush_pair_buffer(&accumulator);
  task_free_from(task, accumulator.buffer);
}

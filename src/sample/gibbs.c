#include "sample/gibbs.h"

#include <string.h>

enum { UPDATES_PER_CHECKPOINT = 1 << 14 };

static void link_edges(GibbsChain *chain) {
  const GibbsModel *model = chain->model;
  size_t *next = chain->first_link + 1;
  for (size_t e = 0; e < model->n_edges; e++) {
    next[model->from[e] + 1]++;
    next[model->to[e] + 1]++;
  }
  for (size_t j = 1; j < model->n_taxa; j++)
    next[j] += next[j - 1];
  for (size_t e = 0; e < model->n_edges; e++) {
    const size_t j = (size_t)model->from[e], l = (size_t)model->to[e];
    const double *w = model->weights + 4 * e;
    chain->links[next[j]++] = (GibbsLink){l, {w[0], w[1]}, {w[2], w[3]}};
    chain->links[next[l]++] = (GibbsLink){j, {w[0], w[2]}, {w[1], w[3]}};
  }
}

GibbsChain *new_gibbs_sampler(Task *task, const GibbsModel *model, double seed) {
  const size_t p = model->n_taxa;
  GibbsChain *chain = TASK_NEW(task, GibbsChain, 1);
  *chain = (GibbsChain){.task = task,
                        .model = model,
                        .random = new_random_stream(seed),
                        .first_link = TASK_NEW(task, size_t, p + 2),
                        .links = TASK_NEW(task, GibbsLink, 2 * model->n_edges),
                        .baseline = TASK_NEW(task, Conditional, p),
                        .values = TASK_NEW(task, double, p),
                        .statistics = TASK_NEW(task, double, 2 * p)};
  link_edges(chain);
  for (size_t j = 0; j < p; j++) {
    const double theta = model->theta[j], sd = theta < 0 ? 1 / sqrt(-theta) : 1;
    chain->baseline[j] = (Conditional){.shape = model->distribution->shape,
                                       .theta = theta,
                                       .min_count = model->zero_inflated,
                                       .max_count = model->truncation,
                                       .sd = sd,
                                       .log_sd = log(sd)};
  }
  return chain;
}

static inline Conditional build_conditional(const GibbsChain *chain, size_t j, double *xi_out) {
  double eta = chain->eta[j], xi = chain->model->zero_inflated ? chain->xi[j] : 0;
  const GibbsLink *end = chain->links + chain->first_link[j + 1];
  for (const GibbsLink *link = chain->links + chain->first_link[j]; link < end; link++) {
    const double *s = chain->statistics + 2 * link->other;
    eta += link->to_eta[0] * s[0] + link->to_eta[1] * s[1];
    xi += link->to_xi[0] * s[0] + link->to_xi[1] * s[1];
  }
  Conditional conditional = chain->baseline[j];
  conditional.eta = eta;
  if (chain->model->distribution->shape == SHAPE_FIXED_LENGTH) {
    conditional.total = chain->total;
    conditional.max_count = chain->reference_count + chain->values[j];
  }
  *xi_out = xi;
  return conditional;
}

Moments compute_gibbs_moments(const GibbsChain *chain, size_t j, double *logit) {
  const Conditional conditional = build_conditional(chain, j, logit);
  const double constant = chain->model->constants[j];
  const Moments moments = isnan(constant)
                              ? chain->model->distribution->compute_moments(&conditional)
                              : (Moments){.mean_t = constant};
  *logit = constant == 0                 ? -INFINITY
           : chain->model->zero_inflated ? *logit + moments.log_total
                                         : INFINITY;
  return moments;
}

static inline void set_value(GibbsChain *chain, size_t j, double x) {
  const Distribution *distribution = chain->model->distribution;
  if (distribution->shape == SHAPE_FIXED_LENGTH)
    chain->reference_count += chain->values[j] - x;
  chain->values[j] = x;
  chain->statistics[2 * j] = distribution->shape == SHAPE_SQUARE_ROOT ? sqrt(x) : x;
  chain->statistics[2 * j + 1] = x != 0;
}

void initialise_gibbs_state(GibbsChain *chain, const GibbsSettings *settings, size_t setting) {
  const size_t p = chain->model->n_taxa;
  chain->eta = settings->eta + p * setting;
  if (chain->model->zero_inflated)
    chain->xi = settings->xi + p * setting;
  if (chain->model->distribution->shape == SHAPE_FIXED_LENGTH)
    chain->reference_count = chain->total = settings->totals[setting];
  memset(chain->values, 0, p * sizeof(double));
  memset(chain->statistics, 0, 2 * p * sizeof(double));
  const double prevalence = draw_uniform(&chain->random);
  for (size_t j = 0; j < p; j++) {
    double xi;
    Conditional conditional = build_conditional(chain, j, &xi);
    conditional.min_count = 1;
    const double constant = chain->model->constants[j];
    if (conditional.max_count >= 1 && draw_uniform(&chain->random) < prevalence)
      set_value(chain, j,
                isnan(constant) ? chain->model->distribution->draw(&chain->random, &conditional)
                                : constant);
  }
}

static inline double draw_taxon(GibbsChain *chain, size_t j) {
  const Distribution *distribution = chain->model->distribution;
  double xi;
  const Conditional conditional = build_conditional(chain, j, &xi);
  const double constant = chain->model->constants[j];
  if (!isnan(constant))
    return chain->model->zero_inflated && draw_logistic(&chain->random) > xi ? 0 : constant;
  if (chain->model->zero_inflated &&
      draw_logistic(&chain->random) > xi + distribution->compute_log_total(&conditional))
    return 0;
  return distribution->draw(&chain->random, &conditional);
}

void run_gibbs_sweeps(GibbsChain *chain, size_t sweeps) {
  const GibbsModel *model = chain->model;
  for (size_t sweep = 0; sweep < sweeps; sweep++) {
    for (size_t j = 0; j < model->n_taxa; j++)
      set_value(chain, j, draw_taxon(chain, j));
    chain->update_count += model->n_taxa + model->n_edges;
    if (chain->update_count > UPDATES_PER_CHECKPOINT) {
      chain->update_count = 0;
      task_checkpoint(chain->task);
    }
  }
}

#include "network/neighbours.h"

#include "network/saddlepoint.h"
#include "network/saved-fit.h"

#include <math.h>
#include <string.h>

// The search ends when this many of the best-ranked taxa all fail the exact test.
enum { MAX_FAILURES = 5 };
// A pair whose screening |z| is below this at both endpoints is not tested, and so is no edge.
static const double CANDIDATE_Z = 1.8;

typedef struct {
  double score, variance;
} MarginalScore;

// One component's score for the statistic a * abundance + b * presence. Its variance is not
// adjusted for the neighbours.
static inline MarginalScore compute_marginal_score(const SampleScore sums[3],
                                                   const double *inverse_total, size_t type,
                                                   double a, double b) {
  const double mean = a * sums[1].variance[type] + b * sums[0].variance[type];
  const double squares = a * a * sums[2].variance[type] + 2 * a * b * sums[1].variance[type] +
                         b * b * sums[0].variance[type];
  return (MarginalScore){a * sums[1].residual[type] + b * sums[0].residual[type],
                         squares - mean * mean * inverse_total[type]};
}

// The maximum of `max_square` and a score's z^2. Bernstein's term, for summands bounded by
// `max_term`, keeps random co-occurrences of rare taxa out of the top ranks.
static inline double update_max_square(double max_square, MarginalScore marginal, double max_term) {
  const double variance = marginal.variance + max_term * fabs(marginal.score) * (1.0 / 6) + 1e-6;
  const double square = marginal.score * marginal.score;
  return square > max_square * variance && variance > 0 ? square / variance : max_square;
}

// The maximum screening z^2 of a taxon's contrasts, or `cutoff` if that is larger.
static double compute_max_square(const SampleScore sums[3], const double *inverse_total,
                                 double cutoff) {
  const double weight = PRESENCE_WEIGHT;
  cutoff =
      update_max_square(cutoff, compute_marginal_score(sums, inverse_total, ABUNDANCE, 1, 0), 0);
  cutoff =
      update_max_square(cutoff, compute_marginal_score(sums, inverse_total, ABUNDANCE, 0, 1), 0);
  cutoff =
      update_max_square(cutoff, compute_marginal_score(sums, inverse_total, PRESENCE, 1, 0), 1);
  cutoff =
      update_max_square(cutoff, compute_marginal_score(sums, inverse_total, PRESENCE, 0, 1), 1);
  const MarginalScore abundance = compute_marginal_score(sums, inverse_total, ABUNDANCE, 1, weight);
  const MarginalScore presence = compute_marginal_score(sums, inverse_total, PRESENCE, 1, weight);
  const MarginalScore combined = {abundance.score + weight * presence.score,
                                  abundance.variance + weight * weight * presence.variance};
  return update_max_square(cutoff, combined, weight * (1 + weight));
}

size_t rank_candidates(const TaxonTable *table, size_t taxon, const int *neighbours,
                       const SampleScore *scores, int *candidates) {
  SampleScore sums[3];
  double inverse_total[N_COMPONENTS];
  for (size_t type = 0; type < N_COMPONENTS; type++) {
    double total = 0;
    for (size_t i = 0; i < table->n; i++)
      total += scores[i].variance[type];
    inverse_total[type] = total > 0 ? 1 / total : 0;
  }
  double squares[MAX_CANDIDATES];
  size_t count = 0;
  memset(candidates, -1, MAX_CANDIDATES * sizeof(int));
  for (size_t partner = 0; partner < table->p; partner++) {
    NETWORK->sum_taxon_scores(table, partner, scores, sums);
    const double cutoff = count == MAX_CANDIDATES ? squares[count - 1] : CANDIDATE_Z * CANDIDATE_Z;
    const double square = compute_max_square(sums, inverse_total, cutoff);
    if (square <= cutoff || partner == taxon ||
        find_neighbour(neighbours, (int)partner) < MAX_NEIGHBOURS)
      continue;
    size_t index = count < MAX_CANDIDATES ? count++ : count - 1;
    for (; index > 0 && squares[index - 1] < square; index--) {
      squares[index] = squares[index - 1];
      candidates[index] = candidates[index - 1];
    }
    squares[index] = square;
    candidates[index] = (int)partner;
  }
  return count;
}

static size_t rank_node_candidates(const NodeModel *node, SampleScore *scores, int *candidates) {
  for (size_t type = 0; type < N_COMPONENTS; type++) {
    const ComponentModel *model = &node->components[type];
    for (size_t i = 0; i < model->rows; i++) {
      scores[model->sample[i]].residual[type] = model->residual[i];
      scores[model->sample[i]].variance[type] = model->dispersion * model->weight[i];
    }
  }
  return rank_candidates(node->table, node->taxon, node->neighbours, scores, candidates);
}

static bool is_significant(PairScorer *scorer, int partner, double threshold) {
  const PairScore score = score_pair(scorer, (size_t)partner, threshold);
  bool has_exceeded = false;
  for (Contrast contrast = 0; contrast < N_CONTRASTS; contrast++)
    has_exceeded |= fabs(score.z[contrast]) > threshold;
  return has_exceeded;
}

void find_neighbours(Task *task, const TaxonTable *table, size_t taxon, double threshold,
                     size_t limit, int *neighbours, int *candidates) {
  NodeModel *node = new_node(task, table, taxon);
  PairScorer *scorer = new_pair_scorer(task, node);
  SampleScore *scores = TASK_NEW(task, SampleScore, table->n);
  memset(neighbours, -1, MAX_NEIGHBOURS * sizeof(int));
  size_t count = 0;
  for (;; count++) {
    task_checkpoint(task);
    set_node_neighbours(node, neighbours);
    fit_node(node, MAX_NEIGHBOURS);
    const size_t n_ranked = rank_node_candidates(node, scores, candidates);
    const size_t max_attempts = n_ranked < MAX_FAILURES ? n_ranked : MAX_FAILURES;
    if (count == limit || (count >= node->components[ABUNDANCE].capacity &&
                           count >= node->components[PRESENCE].capacity))
      break;
    size_t rank = 0;
    while (rank < max_attempts && !is_significant(scorer, candidates[rank], threshold))
      rank++;
    if (rank == max_attempts)
      break;
    neighbours[count] = candidates[rank];
  }
  for (size_t m = 0; m + 1 < node->n_neighbours;) {
    task_checkpoint(task);
    fit_node(node, m);
    if (is_significant(scorer, neighbours[m], threshold)) {
      m++;
      continue;
    }
    memmove(neighbours + m, neighbours + m + 1, (MAX_NEIGHBOURS - m - 1) * sizeof(int));
    neighbours[MAX_NEIGHBOURS - 1] = -1;
    set_node_neighbours(node, neighbours);
  }
  if (node->n_neighbours < count) {
    fit_node(node, MAX_NEIGHBOURS);
    rank_node_candidates(node, scores, candidates);
  }
}

void score_partners(Task *task, const TaxonTable *table, size_t taxon, const int *neighbours,
                    const int *partners, size_t n_partners, PairScore *scores, double *fits) {
  NodeModel *node = new_node(task, table, taxon);
  PairScorer *scorer = new_pair_scorer(task, node);
  set_node_neighbours(node, neighbours);
  // The fit on all neighbours comes first: it is the best start, and serves all other partners.
  for (size_t omitted = FITS_PER_TAXON; omitted-- > 0;) {
    size_t k = 0;
    while (k < n_partners && find_neighbour(neighbours, partners[k]) != omitted)
      k++;
    if (k == n_partners && omitted < MAX_NEIGHBOURS)
      continue;
    fit_node(node, omitted);
    if (fits != NULL)
      save_node_fit(node, fits + omitted * get_fit_size(table));
    for (; k < n_partners; k++)
      if (find_neighbour(neighbours, partners[k]) == omitted) {
        task_checkpoint(task);
        scores[k] = score_pair(scorer, (size_t)partners[k], MIN_SADDLEPOINT_Z);
      }
  }
}

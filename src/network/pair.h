// Score tests for adding one more taxon to a node's model.
#ifndef ZIPGM_NETWORK_PAIR_H
#define ZIPGM_NETWORK_PAIR_H

#include "network/node.h"

typedef struct {
  double z[N_CONTRASTS];           // standard normal, or lighter in the tails, with no edge
  double correlation[N_CONTRASTS]; // of the node's residual with the partner's
} PairScore;

typedef struct PairScorer PairScorer;

PairScorer *new_pair_scorer(Task *task, const NodeModel *node);
// Tests a taxon against the node's current fit. A |z| under `min_saddlepoint_z` is not corrected.
PairScore score_pair(PairScorer *scorer, size_t partner, double min_saddlepoint_z);

#endif

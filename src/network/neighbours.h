// The network's two passes over nodes: find each one's neighbours, then score its pairs.
#ifndef ZIPGM_NETWORK_NEIGHBOURS_H
#define ZIPGM_NETWORK_NEIGHBOURS_H

#include "network/kernels.h"
#include "network/pair.h"

enum { MAX_CANDIDATES = 40 };

// Lists the taxa other than `taxon` and its `neighbours` by decreasing screening |z| against the
// samples' `scores`, and returns their number.
size_t rank_candidates(const TaxonTable *table, size_t taxon, const int *neighbours,
                       const SampleScore *scores, int *candidates);

// Forward selection of up to `limit` neighbours with |z| over `threshold`, then backward
// elimination. Lists them in `neighbours` (MAX_NEIGHBOURS long) and the best remaining partners in
// `candidates` (MAX_CANDIDATES long). Unused entries are -1.
void find_neighbours(Task *task, const TaxonTable *table, size_t taxon, double threshold,
                     size_t limit, int *neighbours, int *candidates);

// Tests each partner given all the node's other neighbours. Unless `fits` is NULL, saves every fit.
void score_partners(Task *task, const TaxonTable *table, size_t taxon, const int *neighbours,
                    const int *partners, size_t n_partners, PairScore *scores, double *fits);

#endif

// Each sample's log depth, refined by a weighted two-way fit to the logs of the non-zero entries.
#ifndef ZIPGM_FEATURES_OFFSETS_H
#define ZIPGM_FEATURES_OFFSETS_H

#include "base/task.h"
#include "features/sparse.h"

// A further iteration moves the offsets by a small fraction of their standard errors.
enum { OFFSET_ITERATIONS = 2 };

// The non-zero entries of one reference taxon in one stratum.
typedef struct {
  EntrySpan span;
  double df, prevalence, mean, squares;
} EntryGroup;

typedef struct {
  SparseMatrix table;
  const double *weight; // of each taxon; 0 for one that is no reference
  const int *stratum;   // of each sample, from 0; each stratum has its own means of the taxa
  size_t n_strata;
  double *offsets; // of each sample; they start as the log of its weighted sum
  // The workspace: zeroed groups, strata by taxa, and their entries, as many as the table has.
  EntryGroup *groups;
  int *row;
  double *log_value;
} OffsetProblem;

// Passes over an OffsetProblem: the first once, and then the others in each iteration. The first
// two take ranges of taxa, and the last ranges of samples.
void collect_entry_groups(Task *task, Range range, void *data);
void summarise_entry_groups(Task *task, Range range, void *data);
void update_offsets(Task *task, Range range, void *data);

#endif

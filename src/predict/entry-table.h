// A table of values and presences that is computed as it is read, a block of samples at a time, so
// that cross-validation stores no copy of it.
#ifndef ZIPGM_PREDICT_ENTRY_TABLE_H
#define ZIPGM_PREDICT_ENTRY_TABLE_H

#include "features/sparse.h"
#include "predict/entries.h"
#include "predict/expectation.h"

// Shorter blocks spend more on the ends of loops, and longer ones outgrow the processor's cache.
enum { BLOCK_SAMPLES = 512 };

typedef struct {
  size_t n, p;
  SparseMatrix stored;
  const int *columns; // each taxon's column of `stored`
  // With n_rates = 0 the stored entries are the values, and have presence 1. Otherwise they are
  // reads.
  DepthReduction reduction;
  // Unless they are NULL, every entry is present, and these are added to it. The first is laid out
  // like the rates.
  const double *sample_base, *taxon_base;
  // Where a sample's source did not measure a taxon, its entry is the taxon's pair of `means`.
  size_t n_sources;                // 0 if all are measured
  const int *source, *is_measured; // from 0; sources by taxa
  const double *means;
} EntryTable;

static inline size_t count_sample_blocks(const EntryTable *table) {
  return (table->n + BLOCK_SAMPLES - 1) / BLOCK_SAMPLES;
}

// The number of entries that all blocks give for a taxon.
size_t count_taxon_entries(const EntryTable *table, size_t taxon);

typedef struct {
  const EntryTable *table;
  size_t first, length; // the current block of samples
  SampleBlock *block;
  // Its sums are those of the last taxon that was read, before any imputation.
  ExpectedStatistics expected;
  double base_sum[MAX_RATES];
  int *row;
  int *cursor; // for each taxon, the number of its entries that were passed
} EntryReader;

EntryReader new_entry_reader(Task *task, const EntryTable *table);
// Blocks must be visited in increasing order.
void seek_sample_block(EntryReader *reader, size_t index);
// The rows count from the block's first sample. The entries are valid until the next call.
TaxonEntries read_taxon_entries(EntryReader *reader, size_t taxon);

#endif

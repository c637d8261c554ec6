#include "predict/entry-table.h"

#include <string.h>

static bool is_filled(const EntryTable *table, size_t taxon) {
  bool has_unmeasured = false;
  for (size_t source = 0; source < table->n_sources; source++)
    has_unmeasured |= !table->is_measured[taxon * table->n_sources + source];
  return has_unmeasured || table->sample_base != NULL;
}

size_t count_taxon_entries(const EntryTable *table, size_t taxon) {
  const int *start = table->stored.start + table->columns[taxon];
  return is_filled(table, taxon) ? table->n : (size_t)(start[1] - start[0]);
}

EntryReader new_entry_reader(Task *task, const EntryTable *table) {
  const size_t capacity = min_size(table->n, BLOCK_SAMPLES), padded = pad_simd_length(capacity);
  const DepthReduction *reduction = &table->reduction;
  const size_t row_length = count_entries(&table->stored) / (table->n + 1);
  return (EntryReader){.table = table,
                       .block = reduction->n_rates > 0
                                    ? EXPECTATIONS->new_block(task, reduction, capacity, row_length)
                                    : NULL,
                       .expected = {.value = TASK_NEW(task, double, padded),
                                    .presence = TASK_NEW(task, double, padded)},
                       .row = TASK_NEW(task, int, capacity),
                       .cursor = TASK_NEW(task, int, table->p)};
}

void seek_sample_block(EntryReader *reader, size_t index) {
  const EntryTable *table = reader->table;
  const size_t n_rates = table->reduction.n_rates;
  reader->first = index * BLOCK_SAMPLES;
  reader->length = min_size(table->n - reader->first, BLOCK_SAMPLES);
  if (reader->block != NULL)
    EXPECTATIONS->load_samples(reader->block, reader->first, reader->length);
  memset(reader->base_sum, 0, sizeof reader->base_sum);
  for (size_t k = 0; table->sample_base != NULL && k < reader->length * n_rates; k++)
    reader->base_sum[k % n_rates] += table->sample_base[reader->first * n_rates + k];
}

// Moves each entry to the index of its row, from the last, and gives the other rows theirs.
static void fill_block(EntryReader *reader, size_t taxon, size_t length) {
  const EntryTable *table = reader->table;
  double *value = reader->expected.value, *presence = reader->expected.presence;
  for (size_t i = reader->length; i-- > 0;) {
    const size_t sample = reader->first + i;
    const bool is_stored = length > 0 && (size_t)reader->row[length - 1] == i;
    length -= is_stored;
    value[i] = is_stored ? value[length] : 0;
    presence[i] = is_stored ? presence[length] : 0;
    reader->row[i] = (int)i;
    if (table->sample_base != NULL) {
      value[i] += table->sample_base[sample * table->reduction.n_rates] + table->taxon_base[taxon];
      presence[i] = 1;
    }
    if (table->n_sources > 0 &&
        !table->is_measured[taxon * table->n_sources + (size_t)table->source[sample]]) {
      value[i] = table->means[2 * taxon];
      presence[i] = table->means[2 * taxon + 1];
    }
  }
  for (size_t k = 0; table->sample_base != NULL && k < table->reduction.n_rates; k++) {
    const double count = (double)reader->length;
    reader->expected.value_sum[k] += reader->base_sum[k] + count * table->taxon_base[taxon];
    reader->expected.presence_sum[k] = count;
  }
}

TaxonEntries read_taxon_entries(EntryReader *reader, size_t taxon) {
  const EntryTable *table = reader->table;
  const int *start = table->stored.start + table->columns[taxon];
  const int *stored_rows = table->stored.row, end = start[1];
  const int first_row = (int)reader->first, end_row = first_row + (int)reader->length;
  int first = start[0] + reader->cursor[taxon], *rows = reader->row;
  while (first < end && stored_rows[first] < first_row)
    first++;
  size_t length = 0;
  for (int entry = first; entry < end && stored_rows[entry] < end_row; entry++)
    rows[length++] = stored_rows[entry] - first_row;
  reader->cursor[taxon] = first + (int)length - start[0];
  ExpectedStatistics *out = &reader->expected;
  const double *stored = table->stored.value + first;
  if (reader->block != NULL)
    EXPECTATIONS->compute_statistics(reader->block, taxon, length, rows, stored, out);
  for (size_t k = 0; reader->block == NULL && k < length; k++) {
    out->value[k] = stored[k];
    out->presence[k] = 1;
  }
  if (is_filled(table, taxon)) {
    fill_block(reader, taxon, length);
    length = reader->length;
  }
  return (TaxonEntries){length, rows, out->value, out->presence};
}

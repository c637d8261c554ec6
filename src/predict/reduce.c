#include "predict/predict.h"

#include <string.h>

// The scores are accumulated in groups of columns, so a taxon costs nothing in a group of points
// that do not select it.
typedef struct {
  size_t width;
  size_t *cursor;  // for each set of effects, the number of its taxa that were visited
  double *pairs;   // for each group, a row on the values and one on the presences
  bool *is_active; // whether a group's pairs have a coefficient
} GatheredEffects;

// Gathers one taxon's coefficients on its unscaled statistics. Returns whether it has any.
static bool gather_effects(GatheredEffects *gathered, const Reduction *reduction, size_t taxon) {
  const size_t r = reduction->n_basis, width = gathered->width;
  const double *scale = reduction->scale + 2 * taxon;
  bool is_selected = false;
  for (size_t set = 0; set < reduction->n_sets; set++) {
    const Effects *effects = &reduction->effects[set];
    const size_t index = gathered->cursor[set];
    if (index == effects->count || (size_t)effects->taxa[index] != taxon + 1)
      continue;
    gathered->cursor[set]++;
    is_selected = true;
    for (size_t k = 0, column = set * r; k < r; k++, column++) {
      const double *pair = effects->coefs + 2 * (index * r + k);
      double *pairs = gathered->pairs + column / GROUP_COLUMNS * 2 * width + column % GROUP_COLUMNS;
      pairs[0] = effects->abundance ? pair[0] * scale[0] : 0;
      pairs[width] = effects->presence ? pair[1] * scale[1] : 0;
      gathered->is_active[column / GROUP_COLUMNS] = true;
    }
  }
  return is_selected;
}

void reduce_sample_block(Task *task, const Reduction *reduction, EntryReader *reader,
                         double *scores, double *deficits) {
  const EntryTable *table = reader->table;
  const size_t columns = reduction->n_sets * reduction->n_basis;
  const size_t width = get_row_width(min_size(columns, GROUP_COLUMNS));
  const size_t n_groups = (columns + GROUP_COLUMNS - 1) / GROUP_COLUMNS;
  // A row for each sample, and then one for the intercept and for the deficit at each later rate.
  const size_t n_rates = table->reduction.n_rates, n_extra = n_rates > 0 ? n_rates : 1;
  const size_t size = (reader->length + n_extra) * width;
  double *rows = TASK_NEW(task, double, n_groups *size);
  GatheredEffects gathered = {width, TASK_NEW(task, size_t, reduction->n_sets),
                              TASK_NEW(task, double, 2 * width * n_groups),
                              TASK_NEW(task, bool, n_groups)};
  int extra_row[MAX_RATES];
  double extra_value[MAX_RATES], extra_presence[MAX_RATES];
  const TaxonEntries extra = {n_extra, extra_row, extra_value, extra_presence};
  for (size_t k = 0; k < n_extra; k++)
    extra_row[k] = (int)(reader->length + k);
  for (size_t taxon = 0; taxon < table->p; taxon++) {
    if (!gather_effects(&gathered, reduction, taxon))
      continue;
    const TaxonEntries entries = read_taxon_entries(reader, taxon);
    extra_value[0] = reduction->centre[2 * taxon];
    extra_presence[0] = reduction->centre[2 * taxon + 1];
    for (size_t k = 1; k < n_extra; k++) {
      extra_value[k] = reader->expected.value_sum[0] - reader->expected.value_sum[k];
      extra_presence[k] = reader->expected.presence_sum[0] - reader->expected.presence_sum[k];
    }
    for (size_t group = 0; group < n_groups; group++) {
      double *pairs = gathered.pairs + group * 2 * width;
      if (!gathered.is_active[group])
        continue;
      ENTRIES->add_to_rows(entries, width, pairs, rows + group * size);
      ENTRIES->add_to_rows(extra, width, pairs, rows + group * size);
      memset(pairs, 0, 2 * width * sizeof(double));
      gathered.is_active[group] = false;
    }
  }
  for (size_t column = 0; column < columns; column++) {
    const double *sums = rows + column / GROUP_COLUMNS * size + column % GROUP_COLUMNS;
    for (size_t i = 0; i < reader->length; i++)
      scores[column * table->n + reader->first + i] =
          sums[i * width] - sums[reader->length * width];
    for (size_t k = 0; k < n_rates; k++)
      deficits[column * n_rates + k] = k == 0 ? 0 : sums[(reader->length + k) * width];
  }
  task_free_from(task, rows);
}

void multiply_entries(Task *task, const EntryTable *table, size_t count, const double *columns,
                      size_t first, size_t end, double *value, double *presence) {
  const size_t width = get_row_width(count);
  const double *rows = copy_by_rows(task, table->n, count, columns);
  double *products = TASK_NEW(task, double, 2 * width);
  EntryReader reader = new_entry_reader(task, table);
  for (size_t block = 0; block < count_sample_blocks(table); block++) {
    task_checkpoint(task);
    seek_sample_block(&reader, block);
    for (size_t taxon = first; taxon < end; taxon++) {
      ENTRIES->multiply_rows(read_taxon_entries(&reader, taxon), width, rows + reader.first * width,
                             products);
      for (size_t k = 0, index = taxon; k < count; k++, index += table->p) {
        value[index] = (block > 0 ? value[index] : 0) + products[k];
        presence[index] = (block > 0 ? presence[index] : 0) + products[width + k];
      }
    }
  }
}

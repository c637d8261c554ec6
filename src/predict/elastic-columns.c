#include "predict/elastic-columns.h"

#include "base/small.h"
#include "base/vector.h"
#include "features/sort.h"

#include <math.h>
#include <string.h>

// With one response, a taxon in over this proportion of the samples is stored dense, since a vector
// loop over all samples is then faster than a scalar one over its entries.
static const double DENSE_PREVALENCE = 0.08;
// A path takes 40 or more sweeps. Z'Z costs about a sweep of dense columns for every two entries of
// a sample, and a sweep of sparse ones for every twelve taxa.
enum { MAX_GRAM_ENTRIES_PER_SAMPLE = 80, MAX_GRAM_TAXA = 500 };

typedef struct {
  const ElasticProblem *problem;
  ElasticColumns columns;
  EntryReader reader;
  SortEntry *order; // in which the taxa are read
  double *products; // for each taxon, the sums of its columns' squares and of their product
  double *sums;     // workspace of two rows
  // The current block's columns, in BLOCK_SAMPLES slots for each taxon of Z'Z, or else for one.
  int *rows;
  double *values[2];
  // For Z'Z, in the order of reading: those columns, the dense rows of the last GROUP_COLUMNS, and
  // the upper triangle of the sums.
  TaxonEntries *entries;
  double *group, *triangle;
  double *cross_products; // the rows of Z'Y
  const double *response_rows;
} ColumnBuilder;

static bool is_stored_dense(const ElasticProblem *problem, size_t length) {
  return problem->n_responses == 1 && (double)length > DENSE_PREVALENCE * (double)problem->table.n;
}

// The columns are stored in the order of a sweep.
static void allocate_columns(Task *task, const ElasticProblem *problem, TaxonColumns *taxa) {
  const EntryTable *table = &problem->table;
  const size_t padded = pad_simd_length(table->n);
  size_t n_dense = 0, n_sparse_entries = 0;
  for (size_t taxon = 0; taxon < table->p; taxon++) {
    const size_t length = count_taxon_entries(table, taxon);
    n_dense += is_stored_dense(problem, length);
    n_sparse_entries += is_stored_dense(problem, length) ? 0 : length;
  }
  int *rows = TASK_NEW(task, int, n_sparse_entries);
  double *values = TASK_NEW(task, double, 2 * n_sparse_entries);
  float *dense = TASK_NEW(task, float, 2 * padded * n_dense);
  for (size_t taxon = 0; taxon < table->p; taxon++) {
    const size_t length = count_taxon_entries(table, taxon);
    if (is_stored_dense(problem, length)) {
      taxa[taxon] = (TaxonColumns){.dense = {dense, dense + padded}};
      dense += 2 * padded;
    } else {
      taxa[taxon] = (TaxonColumns){.row = rows, .sparse = {values, values + length}};
      rows += length;
      values += 2 * length;
    }
  }
}

static size_t count_groups(size_t p) {
  return (2 * p + GROUP_COLUMNS - 1) / GROUP_COLUMNS;
}

static void allocate_gram(Task *task, size_t p, TaxonColumns *taxa) {
  const size_t stride = 2 * p;
  int *rows = TASK_NEW(task, int, 2 * p);
  double *gram = TASK_NEW(task, double, 2 * p * stride);
  for (size_t row = 0; row < 2 * p; row++)
    rows[row] = (int)row;
  for (size_t taxon = 0; taxon < p; taxon++, gram += 2 * stride)
    taxa[taxon] = (TaxonColumns){.length = 2 * p, .row = rows, .sparse = {gram, gram + stride}};
}

// A taxon's columns in the current block.
static TaxonEntries read_columns(ColumnBuilder *builder, size_t taxon) {
  const TaxonEntries entries = read_taxon_entries(&builder->reader, taxon);
  const double *map = builder->problem->maps + 4 * taxon;
  const Pair on_value = {map[0], map[1]}, on_presence = {map[2], map[3]};
  const size_t slot = builder->columns.is_gram ? taxon * BLOCK_SAMPLES : 0;
  double *first = builder->values[0] + slot, *second = builder->values[1] + slot, product = 0;
  int *row = builder->rows + slot;
  Pair squares = {0, 0};
  for (size_t k = 0; k < entries.length; k++) {
    const Pair z = on_value * entries.value[k] + on_presence * entries.presence[k];
    squares += z * z;
    product += z[0] * z[1];
    first[k] = z[0];
    second[k] = z[1];
    row[k] = entries.row[k];
  }
  builder->products[3 * taxon] += squares[0];
  builder->products[3 * taxon + 1] += product;
  builder->products[3 * taxon + 2] += squares[1];
  return (TaxonEntries){entries.length, row, first, second};
}

static void append_entries(TaxonColumns *columns, TaxonEntries entries, size_t first_row) {
  if (columns->dense[0] != NULL) {
    float *first = columns->dense[0] + first_row, *second = columns->dense[1] + first_row;
    for (size_t k = 0; k < entries.length; k++) {
      first[entries.row[k]] = (float)entries.value[k];
      second[entries.row[k]] = (float)entries.presence[k];
    }
    return;
  }
  for (size_t k = 0; k < entries.length; k++)
    columns->row[columns->length + k] = (int)first_row + entries.row[k];
  memcpy(columns->sparse[0] + columns->length, entries.value, entries.length * sizeof(double));
  memcpy(columns->sparse[1] + columns->length, entries.presence, entries.length * sizeof(double));
  columns->length += entries.length;
}

// Adds the products of a taxon's columns with some `rows` of the block to two rows of sums.
static void add_products(const ColumnBuilder *builder, TaxonEntries entries, size_t width,
                         const double *rows, double *first, double *second) {
  ENTRIES->multiply_rows(entries, width, rows, builder->sums);
  VECTOR->add_scaled(width, 1, builder->sums, first);
  VECTOR->add_scaled(width, 1, builder->sums + width, second);
}

// Adds a taxon's products with the responses and, once its group is complete, the group's products
// with the taxa so far. So one group stays in the processor's cache.
static void add_to_gram(const ColumnBuilder *builder, size_t position, TaxonEntries entries) {
  const size_t p = builder->problem->table.p, stride = count_groups(p) * GROUP_COLUMNS;
  const size_t width = get_row_width(builder->problem->n_responses);
  double *cross = builder->cross_products + 2 * (size_t)builder->order[position].index * width;
  add_products(builder, entries, width, builder->response_rows + builder->reader.first * width,
               cross, cross + width);
  const size_t column = 2 * position % GROUP_COLUMNS;
  builder->entries[position] = entries;
  for (size_t k = 0; k < entries.length; k++)
    *(Pair *)(builder->group + (size_t)entries.row[k] * GROUP_COLUMNS + column) =
        (Pair){entries.value[k], entries.presence[k]};
  if (column + 2 < GROUP_COLUMNS && position + 1 < p)
    return;
  double *sums = builder->triangle + 2 * position - column;
  for (size_t other = 0; other <= position; other++, sums += 2 * stride)
    add_products(builder, builder->entries[other], GROUP_COLUMNS, builder->group, sums,
                 sums + stride);
  memset(builder->group, 0, builder->reader.length * GROUP_COLUMNS * sizeof(double));
}

// Copies the triangle to both triangles of Z'Z, in the table's order of taxa.
static void fill_gram(const ColumnBuilder *builder) {
  const size_t p = builder->problem->table.p, stride = count_groups(p) * GROUP_COLUMNS;
  const TaxonColumns *taxa = builder->columns.taxa;
  for (size_t a = 0; a < 2 * p; a++)
    for (size_t b = 0; b <= a; b++) {
      const size_t first = (size_t)builder->order[a / 2].index;
      const size_t second = (size_t)builder->order[b / 2].index;
      taxa[first].sparse[a % 2][2 * second + b % 2] =
          taxa[second].sparse[b % 2][2 * first + a % 2] = builder->triangle[b * stride + a];
    }
}

// Completes a taxon's means and its curvature.
static void finish_taxon(const ColumnBuilder *builder, size_t taxon) {
  const size_t width = get_row_width(builder->problem->n_fixed);
  const double n = (double)builder->problem->table.n;
  TaxonColumns *taxa = builder->columns.taxa;
  double *means = builder->columns.fixed_means + 2 * width * taxon, covariance[3];
  for (size_t k = 0; k < 2 * width; k++)
    means[k] /= n;
  for (size_t k = 0; k < 3; k++)
    covariance[k] = builder->products[3 * taxon + k] / n -
                    compute_dot(width, means + k / 2 * width, means + (k - k / 2) * width);
  const double half_difference = (covariance[0] - covariance[2]) / 2;
  taxa[taxon].curvature = (covariance[0] + covariance[2]) / 2 +
                          sqrt(half_difference * half_difference + covariance[1] * covariance[1]);
}

static bool is_gram_faster(const EntryTable *table) {
  size_t count = 0;
  for (size_t taxon = 0; taxon < table->p; taxon++)
    count += count_taxon_entries(table, taxon);
  const bool is_smaller = 2 * table->p * table->p <= count;
  return is_smaller && table->p <= MAX_GRAM_TAXA && count <= MAX_GRAM_ENTRIES_PER_SAMPLE * table->n;
}

// A product costs what its earlier taxon's entries do, so Z'Z takes the rarest taxa first.
static SortEntry *order_taxa(Task *task, const EntryTable *table, bool is_gram) {
  SortEntry *order = TASK_NEW(task, SortEntry, table->p);
  for (size_t taxon = 0; taxon < table->p; taxon++)
    order[taxon] = (SortEntry){(double)count_taxon_entries(table, taxon), (int64_t)taxon};
  if (is_gram) {
    const Sorter sorter = new_sorter(task, table->p);
    sort_entries(&sorter, table->p, order);
  }
  return order;
}

ElasticColumns build_elastic_columns(Task *task, const ElasticProblem *problem) {
  const size_t n = problem->table.n, p = problem->table.p;
  const size_t width = get_row_width(problem->n_responses);
  const size_t fixed_width = get_row_width(problem->n_fixed);
  const bool is_gram = is_gram_faster(&problem->table);
  ColumnBuilder builder = {
      .problem = problem,
      .columns = {is_gram, is_gram ? 2 * p : n, TASK_NEW(task, TaxonColumns, p),
                  .fixed_means = TASK_NEW(task, double, 2 * fixed_width * p)},
      .cross_products = TASK_NEW(task, double, is_gram ? pad_simd_length(2 * p) * width : 0),
      .response_rows = copy_by_rows(task, n, problem->n_responses, problem->responses)};
  builder.columns.responses = is_gram ? builder.cross_products : builder.response_rows;
  if (is_gram)
    allocate_gram(task, p, builder.columns.taxa);
  else
    allocate_columns(task, problem, builder.columns.taxa);
  builder.products = TASK_NEW(task, double, 3 * p);
  builder.sums = TASK_NEW(task, double, 2 * (width + fixed_width + GROUP_COLUMNS));
  const size_t n_slots = (is_gram ? p : 1) * BLOCK_SAMPLES;
  builder.rows = TASK_NEW(task, int, n_slots);
  builder.values[0] = TASK_NEW(task, double, n_slots);
  builder.values[1] = TASK_NEW(task, double, n_slots);
  if (is_gram) {
    builder.entries = TASK_NEW(task, TaxonEntries, p);
    builder.group = TASK_NEW(task, double, (size_t)BLOCK_SAMPLES *GROUP_COLUMNS);
    builder.triangle = TASK_NEW(task, double, 2 * p * count_groups(p) * GROUP_COLUMNS);
  }
  builder.order = order_taxa(task, &problem->table, is_gram);
  builder.reader = new_entry_reader(task, &problem->table);
  const double *fixed_rows = copy_by_rows(task, n, problem->n_fixed, problem->fixed);
  for (size_t block = 0; block < count_sample_blocks(&problem->table); block++) {
    task_checkpoint(task);
    seek_sample_block(&builder.reader, block);
    for (size_t position = 0; position < p; position++) {
      const size_t taxon = (size_t)builder.order[position].index;
      const TaxonEntries entries = read_columns(&builder, taxon);
      double *means = builder.columns.fixed_means + 2 * fixed_width * taxon;
      add_products(&builder, entries, fixed_width, fixed_rows + builder.reader.first * fixed_width,
                   means, means + fixed_width);
      if (is_gram)
        add_to_gram(&builder, position, entries);
      else
        append_entries(&builder.columns.taxa[taxon], entries, builder.reader.first);
    }
  }
  for (size_t taxon = 0; taxon < p; taxon++)
    finish_taxon(&builder, taxon);
  if (is_gram)
    fill_gram(&builder);
  task_free_from(task, builder.products);
  return builder.columns;
}

#include "features/thinning.h"

#include "base/random.h"

#include <Rmath.h>
#include <math.h>
#include <string.h>

// From this mean on, the Cornish-Fisher quantile of a binomial is accurate to a fraction of a read.
static const double min_normal_mean = 30;

// Hashes the leading digits only, so that proportions and percentages give one key. The factor
// moves round numbers away from the boundaries of truncation.
static uint64_t hash_value(double value) {
  const double shifted = value * 1.000123456789;
  uint64_t bits = 0;
  memcpy(&bits, &shifted, sizeof bits);
  return mix_bits(bits >> 42);
}

void hash_rows(Task *task, Range range, void *data) {
  (void)task;
  const EntryHashes hashes = *(const EntryHashes *)data;
  const SparseMatrix *table = &hashes.table;
  for (size_t i = range.first; i < range.end; i++)
    hashes.row_keys[i] = 0;
  for (size_t j = 0; j < table->n_columns; j++) {
    const EntrySpan span = find_entry_span(table, j, range.first, range.end);
    const uint64_t key = hashes.column_keys[j];
    for (size_t entry = span.first; entry < span.end; entry++)
      hashes.row_keys[table->row[entry]] += mix_bits(hash_value(table->value[entry]) + key);
  }
}

void hash_columns(Task *task, Range range, void *data) {
  (void)task;
  const EntryHashes hashes = *(const EntryHashes *)data;
  const SparseMatrix *table = &hashes.table;
  for (size_t j = range.first; j < range.end; j++) {
    uint64_t key = 0;
    for (int entry = table->start[j]; entry < table->start[j + 1]; entry++)
      key += mix_bits(hash_value(table->value[entry]) + hashes.row_keys[table->row[entry]]);
    hashes.column_keys[j] = key;
  }
}

void hash_entries(Task *task, Range range, void *data) {
  (void)task;
  const EntryHashes hashes = *(const EntryHashes *)data;
  const SparseMatrix *table = &hashes.table;
  for (size_t j = range.first; j < range.end; j++) {
    const uint64_t column_key = mix_bits(hashes.column_keys[j]);
    for (int entry = table->start[j]; entry < table->start[j + 1]; entry++) {
      const uint64_t bits = mix_bits(hashes.row_keys[table->row[entry]] ^ column_key);
      hashes.uniforms[entry] = ((double)(int64_t)(bits >> 12) + 0.5) * 0x1p-52;
    }
  }
}

// For a `probability` of at most one half.
static double compute_binomial_quantile(double size, double probability, double uniform) {
  const double mean = size * probability;
  // By Markov's inequality, 0 has at least this probability.
  if (uniform <= 1 - mean)
    return 0;
  if (size == 1)
    return 1;
  if (mean >= min_normal_mean) {
    const double z = Rf_qnorm5(uniform, 0, 1, 1, 0);
    const double quantile =
        mean + sqrt(mean * (1 - probability)) * z + (1 - 2 * probability) * (z * z - 1) / 6;
    return fmin(fmax(nearbyint(quantile), 0), size);
  }
  const double odds = probability / (1 - probability);
  double count = 0, mass = exp(size * log1p(-probability)), cumulative = mass;
  while (cumulative < uniform && count < size && mass > 0) {
    mass *= odds * (size - count) / (count + 1);
    cumulative += mass;
    count++;
  }
  return count;
}

double thin_count(double count, double rate, double uniform) {
  if (rate >= 1)
    return count;
  return rate <= 0.5 ? compute_binomial_quantile(count, rate, uniform)
                     : count - compute_binomial_quantile(count, 1 - rate, 1 - uniform);
}

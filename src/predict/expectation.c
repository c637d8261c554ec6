#include "predict/expectation.h"

#include "base/simd.h"
#include "predict/thinned-means.h"

#include <float.h>
#include <math.h>

enum { MAX_TABULATED_COUNT = 31, RATE_VECTORS = MAX_RATES / DOUBLE_LANES };

SIMD_FN double evaluate_statistic(const DepthReduction *reduction, double count) {
  switch (reduction->statistic) {
  case STATISTIC_LOG:
    return log(count);
  case STATISTIC_ROOT:
    return sqrt(count);
  default:
    return fmin(count, reduction->truncation);
  }
}

SIMD_FN SampleBlock *new_block(Task *task, const DepthReduction *reduction, size_t capacity,
                               size_t entries_per_sample) {
  SampleBlock *block = TASK_NEW(task, SampleBlock, 1);
  block->reduction = *reduction;
  block->min_series_mean = 10 + 3 * (reduction->min_count - 1);
  // Under that mean, larger counts than this have negligible mass.
  block->n_terms = 2 * (size_t)block->min_series_mean + 28;
  block->statistics = TASK_NEW(task, double, 2 * block->n_terms);
  block->reciprocals = block->statistics + block->n_terms;
  for (size_t count = 1; count < block->n_terms; count++) {
    block->statistics[count] = evaluate_statistic(reduction, (double)count);
    block->reciprocals[count] = 1 / (double)count;
  }
  block->stride = pad_simd_length(capacity * reduction->n_rates) + MAX_RATES;
  double **rows[] = {&block->rate,    &block->offset, &block->log_rate,
                     &block->inverse, &block->odds,   &block->log_complement};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++)
    *rows[k] = TASK_NEW(task, double, block->stride);
  // The table's cost is quadratic in its largest count, and larger counts are rarer.
  block->max_count = min_size(entries_per_sample / 3 + 1, MAX_TABULATED_COUNT);
  block->values = TASK_NEW(task, double, (block->max_count + 1) * block->stride);
  block->presences = TASK_NEW(task, double, (block->max_count + 1) * block->stride);
  block->pending = TASK_NEW(task, int, capacity);
  block->summed = TASK_NEW(task, int, pad_simd_length(capacity));
  block->logs = TASK_NEW(task, double, pad_simd_length(capacity));
  block->inverses = TASK_NEW(task, double, pad_simd_length(capacity));
  block->masses = TASK_NEW(task, vdouble, capacity);
  block->means = TASK_NEW(task, EntryMeans, capacity);
  return block;
}

SIMD_FN void load_samples(SampleBlock *block, size_t first, size_t length) {
  const size_t n_rates = block->reduction.n_rates, bytes = length * n_rates * sizeof(double);
  block->length = length * n_rates;
  block->is_tabulated = false;
  memcpy(block->rate, block->reduction.rate + first * n_rates, bytes);
  memcpy(block->offset, block->reduction.sample_offset + first * n_rates, bytes);
  for (size_t k = 0; k < block->length; k += DOUBLE_LANES) {
    const vdouble rate = vload(block->rate + k), complement = vmax(1.0 - rate, vset(DBL_EPSILON));
    // The ratio cancels the rounding of the complement, as log1p() would (Goldberg 1991).
    const vdouble log_complement = vlog(complement) * rate / (1.0 - complement);
    vstore(block->log_rate + k, vlog(rate));
    vstore(block->inverse + k, 1.0 / rate);
    vstore(block->odds + k, rate / complement);
    vstore(block->log_complement + k, vselect(vless(complement, vset(1)), log_complement, -rate));
  }
}

SIMD_FN void tabulate_counts(SampleBlock *block) {
  for (size_t k = 0; k < block->length; k += DOUBLE_LANES) {
    vdouble mass = vset(1);
    for (size_t count = 1; count <= block->max_count; count++) {
      const double size = (double)count;
      mass *= 1.0 - vload(block->rate + k);
      if (size < block->reduction.min_count)
        continue;
      const EntryMeans means = sum_binomial_terms(
          block, size, k, mass, find_small_means(block, size, k),
          expand_in_moments(block, size, block->statistics[count], block->reciprocals[count], k),
          false);
      const size_t slot = count * block->stride + k;
      vstore(block->values + slot, means.value - means.presence * vload(block->offset + k));
      vstore(block->presences + slot, means.presence);
    }
  }
  block->is_tabulated = true;
}

// A vector of which only `length` lanes may be read; the others repeat the last.
SIMD_INLINE vdouble load_partial(const double *from, size_t length) {
  vdouble x = {0};
  if (length >= DOUBLE_LANES)
    return vload(from);
  FOR_EACH (lane, DOUBLE_LANES) {
    x[lane] = from[min_size(lane, length - 1)];
  }
  return x;
}

// Sets the entries that are tabulated counts, and gives 0 to the others. Returns the number of the
// others, whose indices it writes to `pending`. The sums' lanes beyond n_rates are never used.
SIMD_INLINE size_t look_up_counts(const SampleBlock *block, size_t length, const int *row,
                                  const double *reads, size_t n_vectors, ExpectedStatistics *out) {
  const size_t n_rates = n_vectors > 0 ? block->reduction.n_rates : 1;
  const int stride = (int)block->stride;
  const double *values = block->values, *presences = block->presences;
  double *value = out->value, *presence = out->presence;
  int *pending = block->pending, *row_start = block->summed;
  // Each entry's row of the table is its count, or else 0.
  for (size_t k = 0; k < length; k += DOUBLE_LANES) {
    typedef int vindex __attribute__((vector_size(SIMD_BYTES / 2), aligned(4), may_alias));
    const vdouble x = load_partial(reads + k, length - k),
                  limited = vmin(x, vset((double)block->max_count));
    const vdouble count = (vdouble)((vbits)(x == (limited + 0x1p52) - 0x1p52) & (vbits)x);
    *(vindex *)(row_start + k) = __builtin_convertvector(count, vindex) * stride;
  }
  vdouble value_sum[RATE_VECTORS] = {{0}}, presence_sum[RATE_VECTORS] = {{0}};
  size_t n_pending = 0;
  for (size_t k = 0; k < length; k++) {
    const int start = row_start[k];
    const size_t slot = (size_t)start + (size_t)row[k] * n_rates;
    value[k] = values[slot];
    presence[k] = presences[slot];
    FOR_EACH (v, n_vectors) {
      value_sum[v] += vload(values + slot + v * DOUBLE_LANES);
      presence_sum[v] += vload(presences + slot + v * DOUBLE_LANES);
    }
    pending[n_pending] = (int)k;
    n_pending += start == 0;
  }
  memcpy(out->value_sum, value_sum, sizeof value_sum);
  memcpy(out->presence_sum, presence_sum, sizeof presence_sum);
  return n_pending;
}

// The pending entries of one taxon, at a vector of each sample's rates from the `first`.
typedef struct {
  size_t length, first;
  const int *row;
  const double *reads;
} PendingEntries;

SIMD_INLINE size_t get_rate_index(const SampleBlock *block, PendingEntries entries, size_t k) {
  return (size_t)entries.row[block->pending[k]] * block->reduction.n_rates + entries.first;
}

// A proportion times a user-supplied depth is no integer, and is thinned as the nearest one.
SIMD_INLINE double round_reads(double reads) {
  return max_double(rint(reads), 1);
}

// Each step is a separate loop, so that the processor overlaps the entries' long dependencies.
SIMD_INLINE void thin_entries(const SampleBlock *block, PendingEntries entries) {
  static const double lane_indices[] = {0, 1, 2, 3};
  const DepthReduction *reduction = &block->reduction;
  const vbits lanes =
      vless(vload(lane_indices), vset((double)(reduction->n_rates - entries.first)));
  const double min_reads = reduction->min_count > 1 ? reduction->min_count : DBL_MIN;
  size_t n_summed = 0;
  for (size_t k = 0; k < entries.length; k++) {
    const size_t index = get_rate_index(block, entries, k);
    const double reads = entries.reads[block->pending[k]];
    if (reads < min_reads) {
      block->means[k] = (EntryMeans){vset(0), vset(0)};
      continue;
    }
    block->means[k] = expand_in_moments(block, reads, block->logs[k], block->inverses[k], index);
    block->summed[n_summed] = (int)k;
    n_summed += vany(lanes & find_small_means(block, reads, index));
  }
  for (size_t m = 0; m < n_summed; m++) {
    const size_t k = (size_t)block->summed[m];
    const vdouble log_complement = vload(block->log_complement + get_rate_index(block, entries, k));
    block->masses[m] = vexp(round_reads(entries.reads[block->pending[k]]) * log_complement);
  }
  for (size_t m = 0; m < n_summed; m++) {
    const size_t k = (size_t)block->summed[m], index = get_rate_index(block, entries, k);
    const double reads = entries.reads[block->pending[k]], size = round_reads(reads);
    const vbits mask = lanes & find_small_means(block, reads, index);
    EntryMeans *means = &block->means[k];
    *means = sum_binomial_terms(block, size, index, block->masses[m], mask, *means, true);
    if (size != reads && reduction->statistic == STATISTIC_LOG) {
      // The logarithm retains the fractional part.
      const bool is_small = size < (double)block->n_terms;
      const double excess = block->logs[k] - (is_small ? block->statistics[(int)size] : log(size));
      means->value += (vdouble)(mask & (vbits)means->presence) * excess;
    }
  }
}

// Censoring leaves a detected value as it is.
SIMD_INLINE void censor_entries(const SampleBlock *block, PendingEntries entries,
                                double log_limit) {
  const DepthReduction *reduction = &block->reduction;
  // DBL_MIN makes a range of 0 a step function.
  const double inverse_range = 1 / (reduction->log_range + DBL_MIN);
  for (size_t k = 0; k < entries.length; k++) {
    const size_t index = get_rate_index(block, entries, k);
    vdouble value = block->logs[k] + vload(block->log_rate + index);
    const vdouble fraction = (value - log_limit + DBL_MIN) * inverse_range;
    const vdouble presence = vmax(vmin(fraction, vset(1)), vset(0));
    for (size_t lane = 0; reduction->statistic != STATISTIC_LOG && lane < DOUBLE_LANES; lane++)
      value[lane] = evaluate_statistic(reduction, entries.reads[k] * block->rate[index + lane]);
    block->means[k] = (EntryMeans){presence * value, presence};
  }
}

SIMD_INLINE void set_pending_entries(const SampleBlock *block, PendingEntries entries,
                                     double log_limit, ExpectedStatistics *out) {
  for (size_t k = 0; k < entries.length; k++)
    block->logs[k] = entries.reads[block->pending[k]];
  for (size_t k = 0; k < entries.length; k += DOUBLE_LANES) {
    const vdouble reads = vload(block->logs + k);
    const vdouble positive = vselect(vless(reads, vset(DBL_MIN)), vset(1), reads);
    vstore(block->inverses + k, 1.0 / positive);
    vstore(block->logs + k, vlog(positive));
  }
  for (; entries.first < block->reduction.n_rates; entries.first += DOUBLE_LANES) {
    if (isnan(log_limit))
      thin_entries(block, entries);
    else
      censor_entries(block, entries, log_limit);
    double *value_sum = out->value_sum + entries.first;
    double *presence_sum = out->presence_sum + entries.first;
    EntryMeans sums = {vload(value_sum), vload(presence_sum)};
    for (size_t k = 0; k < entries.length; k++) {
      EntryMeans means = block->means[k];
      means.value -= means.presence * vload(block->offset + get_rate_index(block, entries, k));
      sums.value += means.value;
      sums.presence += means.presence;
      if (entries.first == 0) {
        out->value[block->pending[k]] = means.value[0];
        out->presence[block->pending[k]] = means.presence[0];
      }
    }
    vstore(value_sum, sums.value);
    vstore(presence_sum, sums.presence);
  }
}

SIMD_FN void compute_statistics(SampleBlock *block, size_t taxon, size_t length, const int *row,
                                const double *reads, ExpectedStatistics *out) {
  const size_t n_rates = block->reduction.n_rates;
  const double log_limit = block->reduction.log_limit[taxon];
  PendingEntries pending = {length, 0, row, reads};
  if (isnan(log_limit)) {
    if (!block->is_tabulated)
      tabulate_counts(block);
    pending.length = n_rates > DOUBLE_LANES
                         ? look_up_counts(block, length, row, reads, RATE_VECTORS, out)
                     : n_rates > 1 ? look_up_counts(block, length, row, reads, 1, out)
                                   : look_up_counts(block, length, row, reads, 0, out);
  } else {
    *out = (ExpectedStatistics){.value = out->value, .presence = out->presence};
    for (size_t k = 0; k < length; k++)
      block->pending[k] = (int)k;
  }
  if (pending.length > 0)
    set_pending_entries(block, pending, log_limit, out);
  const double offset = block->reduction.taxon_offset[taxon];
  for (size_t k = 0; k < length; k += DOUBLE_LANES)
    vstore(out->value + k, vload(out->value + k) - offset * vload(out->presence + k));
  for (size_t k = 0; k < n_rates; k++)
    out->value_sum[k] -= offset * out->presence_sum[k];
}

const ExpectationKernels SIMD_NAME(expectation_kernels) = {new_block, load_samples,
                                                           compute_statistics};

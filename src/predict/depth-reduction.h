// How reduce_depth() in R lowers the depths of a table, and the statistic that is taken of it.
#ifndef ZIPGM_PREDICT_DEPTH_REDUCTION_H
#define ZIPGM_PREDICT_DEPTH_REDUCTION_H

#include <stddef.h>

enum { MAX_RATES = 8 };

typedef enum { STATISTIC_LOG, STATISTIC_COUNT, STATISTIC_ROOT } CountStatistic;

typedef struct {
  CountStatistic statistic;
  double truncation; // of STATISTIC_COUNT
  // A taxon's entries are censored at a point that is uniform over `log_range` above its
  // `log_limit`. If that is NaN they are thinned, and counts under `min_count` become 0.
  const double *log_limit;
  double log_range, min_count;
  // Each sample has `n_rates` consecutive rates, and as many offsets.
  size_t n_rates;
  const double *rate;
  const double *sample_offset, *taxon_offset; // subtracted from a non-zero entry's statistic
} DepthReduction;

// What a block of consecutive samples shares among its taxa.
typedef struct SampleBlock SampleBlock;

#endif

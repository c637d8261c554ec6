// A distribution sort, since qsort() calls a function for each comparison. It is not stable.
#ifndef ZIPGM_FEATURES_SORT_H
#define ZIPGM_FEATURES_SORT_H

#include "base/task.h"

#include <stdint.h>

typedef struct {
  double value;
  int64_t index;
} SortEntry;

// The workspace for sorting at most `capacity` entries.
typedef struct {
  SortEntry *buffer;
  int *bounds;
} Sorter;

Sorter new_sorter(Task *task, size_t capacity);

// By increasing value, of which none may be NaN.
void sort_entries(const Sorter *sorter, size_t length, SortEntry *entries);

#endif

#include "features/sort.h"

#include <string.h>

enum { INSERTION_LENGTH = 16 };

static void sort_by_insertion(size_t length, SortEntry *entries) {
  for (size_t k = 1; k < length; k++) {
    const SortEntry current = entries[k];
    size_t index = k;
    for (; index > 0 && entries[index - 1].value > current.value; index--)
      entries[index] = entries[index - 1];
    entries[index] = current;
  }
}

// An integer with the order of the value. Its differences are about those of the logarithm.
static inline uint64_t get_sort_key(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

// Divides the range of the keys into at most 2 * `length` buckets, and moves each entry to its
// bucket. Long buckets are divided in turn, so a sort by insertion then takes linear time.
// `buffer` and `bounds` are workspaces.
// NOLINTNEXTLINE(misc-no-recursion): each level takes at least four of the 64 bits
static void sort_by_buckets(size_t length, SortEntry *entries, SortEntry *buffer, int *bounds) {
  uint64_t lowest = UINT64_MAX, highest = 0;
  for (size_t k = 0; k < length; k++) {
    const uint64_t key = get_sort_key(entries[k].value);
    lowest = key < lowest ? key : lowest;
    highest = key > highest ? key : highest;
  }
  if (length <= INSERTION_LENGTH || lowest == highest)
    return;
  const int excess_bits = __builtin_clzll(length) - __builtin_clzll(highest - lowest);
  const int shift = excess_bits > 0 ? excess_bits : 0;
  const size_t bucket_count = ((highest - lowest) >> shift) + 1;
  memset(bounds, 0, bucket_count * sizeof *bounds);
  memcpy(buffer, entries, length * sizeof *buffer);
  for (size_t k = 0; k < length; k++)
    bounds[(get_sort_key(buffer[k].value) - lowest) >> shift]++;
  int longest = bounds[0];
  for (size_t bucket = 1; bucket < bucket_count; bucket++) {
    longest = bounds[bucket] > longest ? bounds[bucket] : longest;
    bounds[bucket] += bounds[bucket - 1];
  }
  for (size_t k = 0; k < length; k++)
    entries[--bounds[(get_sort_key(buffer[k].value) - lowest) >> shift]] = buffer[k];
  for (size_t first = 0, end = 1; longest > INSERTION_LENGTH && first < length; first = end++) {
    const uint64_t bucket = (get_sort_key(entries[first].value) - lowest) >> shift;
    while (end < length && (get_sort_key(entries[end].value) - lowest) >> shift == bucket)
      end++;
    if (end - first > INSERTION_LENGTH)
      sort_by_buckets(end - first, entries + first, buffer, bounds);
  }
}

Sorter new_sorter(Task *task, size_t capacity) {
  return (Sorter){TASK_NEW(task, SortEntry, capacity), TASK_NEW(task, int, 2 * capacity)};
}

void sort_entries(const Sorter *sorter, size_t length, SortEntry *entries) {
  sort_by_buckets(length, entries, sorter->buffer, sorter->bounds);
  sort_by_insertion(length, entries);
}

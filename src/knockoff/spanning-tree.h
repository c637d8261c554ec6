#ifndef ZIPGM_KNOCKOFF_SPANNING_TREE_H
#define ZIPGM_KNOCKOFF_SPANNING_TREE_H

#include "base/task.h"

// Writes the columns, from 1, in the order in which Prim's algorithm adds them to a maximum
// spanning tree of their absolute products. `x` has `count` columns of `rows` entries, padded.
void order_by_spanning_tree(Task *task, size_t rows, size_t count, const float *x, int *order);

#endif

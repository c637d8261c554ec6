#include "knockoff/spanning-tree.h"

#include "base/vector.h"

#include <math.h>

// The columns from `step` on are outside the tree. The next to enter is swapped to the front.
void order_by_spanning_tree(Task *task, size_t rows, size_t count, const float *x, int *order) {
  double *similarity = TASK_NEW(task, double, count); // by column, to the nearest one in the tree
  for (size_t k = 0; k < count; k++)
    order[k] = (int)k + 1;
  for (size_t step = 1; step < count; step++) {
    task_advance(task, 1);
    const float *added = x + (size_t)(order[step - 1] - 1) * rows;
    size_t best = step;
    for (size_t k = step; k < count; k++) {
      const size_t column = (size_t)order[k] - 1;
      const double product = fabsf(VECTOR->dot_single(rows, added, x + column * rows));
      similarity[column] = max_double(similarity[column], product);
      best = similarity[column] > similarity[order[best] - 1] ? k : best;
    }
    const int next = order[best];
    order[best] = order[step];
    order[step] = next;
  }
}

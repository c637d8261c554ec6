#include "family/table.h"

#include <string.h>

#define FAMILIES(X)                                                                                \
  X(bernoulli)                                                                                     \
  X(ratio_matching)                                                                                \
  X(normal)                                                                                        \
  X(normal_score_matching)                                                                         \
  X(poisson)                                                                                       \
  X(poisson_local)                                                                                 \
  X(zero_inflated_poisson)                                                                         \
  X(tpoisson)                                                                                      \
  X(tpoisson_local)                                                                                \
  X(zero_inflated_tpoisson)                                                                        \
  X(sqpoisson_local)                                                                               \
  X(sqpoisson)                                                                                     \
  X(fpoisson)

#define DECLARE(kernel) SIMD_DECLARE(Family, kernel##_family);
FAMILIES(DECLARE)

#define PICK_IF_NAMED(kernel)                                                                      \
  if (strcmp(name, #kernel) == 0)                                                                  \
    return SIMD_PICK(kernel##_family);

const Family *find_family(const char *name) {
  FAMILIES(PICK_IF_NAMED)
  return NULL;
}

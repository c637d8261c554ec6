#include "base/cpu.h"

bool cpu_uses_avx2 = false;

void detect_cpu_features(void) {
#ifdef CPU_MAY_HAVE_AVX2
  cpu_uses_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
}

// The reads behind a sample whose counts were all multiplied by one unknown factor.
#ifndef ZIPGM_FEATURES_UNITS_H
#define ZIPGM_FEATURES_UNITS_H

#include <stddef.h>

// The least number of reads that `smallest` can stand for, such that every one of `values` is an
// integer number of reads; 0 if there is none.
double find_smallest_count(size_t length, const double *values, double smallest);

#endif

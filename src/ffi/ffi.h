// The interface of the entry points: reading named lists, building results and running a batch.
#ifndef ZIPGM_FFI_FFI_H
#define ZIPGM_FFI_FFI_H

#include "base/task.h"

#include <Rinternals.h>

// Fields of a named list. Each raises an R error if the field is missing or has another type or
// length. FFI_ANY_LENGTH skips the check of length.
#define FFI_ANY_LENGTH ((size_t)-1)
SEXP ffi_get_field(SEXP list, const char *name);
const double *ffi_get_doubles(SEXP list, const char *name, size_t length);
const int *ffi_get_ints(SEXP list, const char *name, size_t length);
const unsigned char *ffi_get_bytes(SEXP list, const char *name, size_t length);
// Integers from 0 and under `bound`.
const int *ffi_get_indices(SEXP list, const char *name, size_t length, size_t bound);
// The field `label`: a class for each of n samples, from 0 and under the field `n_classes`.
const int *ffi_get_labels(SEXP list, size_t n);
size_t ffi_get_length(SEXP list, const char *name);
double ffi_get_double(SEXP list, const char *name);
size_t ffi_get_size(SEXP list, const char *name);
bool ffi_get_flag(SEXP list, const char *name);
const char *ffi_get_string(SEXP list, const char *name);

// An unprotected list with these names, and fields allocated inside a list.
#define FFI_NEW_LIST(...) Rf_mkNamed(VECSXP, (const char *[]){__VA_ARGS__, ""})
double *ffi_new_doubles(SEXP list, const char *name, size_t length);
int *ffi_new_ints(SEXP list, const char *name, size_t length);

// Runs the tasks under `control`, made by run_batch() in R, and returns collect(job), or NULL
// without a `collect`. Results of tasks are freed after that, and on any error or interrupt.
typedef SEXP (*CollectFunction)(void *params);
SEXP ffi_run(SEXP control, size_t n_tasks, TaskFunction run, CollectFunction collect, void *params);

// Runs a pass over `length` rows or columns, on fewer threads if `n_entries` is small.
void ffi_run_ranges(SEXP control, size_t length, size_t n_entries, RangeFunction run, void *params);

// Zeroed memory that R frees when the routine returns.
#define FFI_NEW(type, count) ((type *)S_alloc((long)(count), sizeof(type)))
// The same without the zeros, so that the threads share the cost of touching it first.
#define FFI_RESERVE(type, count) ((type *)R_alloc(count, sizeof(type)))

#endif

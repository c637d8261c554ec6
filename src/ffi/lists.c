#include "ffi/ffi.h"

#include <string.h>

static R_xlen_t find_field_index(SEXP list, const char *name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  if (TYPEOF(list) == VECSXP)
    for (R_xlen_t k = 0; k < Rf_xlength(names); k++)
      if (strcmp(CHAR(STRING_ELT(names, k)), name) == 0)
        return k;
  Rf_error("internal error: no field '%s'", name);
}

SEXP ffi_get_field(SEXP list, const char *name) {
  return VECTOR_ELT(list, find_field_index(list, name));
}

size_t ffi_get_length(SEXP list, const char *name) {
  return (size_t)Rf_xlength(ffi_get_field(list, name));
}

static SEXP get_typed_field(SEXP list, const char *name, int type, size_t length) {
  SEXP field = ffi_get_field(list, name);
  if (TYPEOF(field) != type || (length != FFI_ANY_LENGTH && (size_t)XLENGTH(field) != length))
    Rf_error("internal error: field '%s' has the wrong type or length", name);
  return field;
}

const double *ffi_get_doubles(SEXP list, const char *name, size_t length) {
  return REAL(get_typed_field(list, name, REALSXP, length));
}

const int *ffi_get_ints(SEXP list, const char *name, size_t length) {
  return INTEGER(get_typed_field(list, name, INTSXP, length));
}

const unsigned char *ffi_get_bytes(SEXP list, const char *name, size_t length) {
  return RAW(get_typed_field(list, name, RAWSXP, length));
}

double ffi_get_double(SEXP list, const char *name) {
  const double value = Rf_asReal(ffi_get_field(list, name));
  if (ISNAN(value))
    Rf_error("internal error: field '%s' is not a number", name);
  return value;
}

size_t ffi_get_size(SEXP list, const char *name) {
  const double value = ffi_get_double(list, name);
  if (value < 0 || value > (double)R_XLEN_T_MAX)
    Rf_error("internal error: field '%s' is not a size", name);
  return (size_t)value;
}

bool ffi_get_flag(SEXP list, const char *name) {
  return LOGICAL(get_typed_field(list, name, LGLSXP, 1))[0] == TRUE;
}

const char *ffi_get_string(SEXP list, const char *name) {
  return CHAR(STRING_ELT(get_typed_field(list, name, STRSXP, 1), 0));
}

static SEXP new_field(SEXP list, const char *name, SEXPTYPE type, size_t length) {
  const R_xlen_t index = find_field_index(list, name);
  return SET_VECTOR_ELT(list, index, Rf_allocVector(type, (R_xlen_t)length));
}

double *ffi_new_doubles(SEXP list, const char *name, size_t length) {
  return REAL(new_field(list, name, REALSXP, length));
}

int *ffi_new_ints(SEXP list, const char *name, size_t length) {
  return INTEGER(new_field(list, name, INTSXP, length));
}

const int *ffi_get_indices(SEXP list, const char *name, size_t length, size_t bound) {
  const int *values = ffi_get_ints(list, name, length);
  for (size_t k = 0; k < length; k++)
    if (values[k] < 0 || (size_t)values[k] >= bound)
      Rf_error("internal error: field '%s' is out of range", name);
  return values;
}

const int *ffi_get_labels(SEXP list, size_t n) {
  return ffi_get_indices(list, "label", n, ffi_get_size(list, "n_classes"));
}

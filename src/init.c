#include "base/cpu.h"
#include "ffi/routines.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

// The cast through void (*)(void) tells the compiler that the change of type is meant.
#define FFI_REGISTER(name) {#name, (DL_FUNC)(void (*)(void))ffi_##name, 2},

static const R_CallMethodDef routines[] = {FFI_ROUTINES(FFI_REGISTER){NULL, NULL, 0}};

attribute_visible void R_init_zipgm(DllInfo *library);

attribute_visible void R_init_zipgm(DllInfo *library) {
  detect_cpu_features();
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}

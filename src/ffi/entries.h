#ifndef ZIPGM_FFI_ENTRIES_H
#define ZIPGM_FFI_ENTRIES_H

#include "ffi/ffi.h"
#include "predict/entry-table.h"

// A list from new_entry_table() in R.
EntryTable ffi_get_entries(SEXP list, const char *name);

#endif

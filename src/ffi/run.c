// Runs a batch from R. An error or interrupt met while polling is deferred until every thread has
// stopped, and is then signalled as the same condition.
#include "base/cpu.h"
#include "ffi/ffi.h"

#include <setjmp.h>
#include <stdint.h>

typedef struct {
  SEXP control, progress, max_bytes, deferred_jump;
  size_t n_tasks, threads, steps_done;
  TaskFunction run;
  CollectFunction collect;
  void *params;
  Batch *batch;
  bool has_jumped;
  jmp_buf jump_buffer;
} RunState;

static SEXP call_function(SEXP function, size_t number) {
  SEXP argument = PROTECT(Rf_ScalarReal((double)number));
  SEXP value = Rf_eval(PROTECT(Rf_lang2(function, argument)), R_BaseEnv);
  UNPROTECT(2);
  return value;
}

static SEXP poll_r(void *data) {
  const RunState *run = data;
  R_CheckUserInterrupt();
  call_function(run->progress, run->steps_done);
  SEXP max_bytes = PROTECT(call_function(run->max_bytes, batch_count_bytes(run->batch)));
  const double bytes = Rf_asReal(max_bytes);
  batch_limit_bytes(run->batch, bytes < (double)PTRDIFF_MAX ? (size_t)bytes : SIZE_MAX);
  UNPROTECT(1);
  return R_NilValue;
}

static void defer_jump(void *data, Rboolean jumping) {
  if (jumping)
    longjmp(((RunState *)data)->jump_buffer, 1);
}

static bool poll_protected(size_t steps_done, void *data) {
  RunState *run = data;
  run->steps_done = steps_done;
  if (setjmp(run->jump_buffer) == 0)
    R_UnwindProtect(poll_r, run, defer_jump, run, run->deferred_jump);
  else
    run->has_jumped = true;
  return !run->has_jumped;
}

static SEXP run_and_collect(void *data) {
  RunState *run = data;
  run->batch = batch_new();
  const BatchStatus status = run->batch == NULL
                                 ? BATCH_OUT_OF_MEMORY
                                 : batch_run(run->batch, run->n_tasks, run->threads, run->run,
                                             run->params, poll_protected, run);
  if (run->has_jumped)
    R_ContinueUnwind(run->deferred_jump);
  if (status == BATCH_OUT_OF_MEMORY) {
    Rf_eval(PROTECT(Rf_lang1(ffi_get_field(run->control, "out_of_memory"))), R_BaseEnv);
    UNPROTECT(1);
  }
  return run->collect == NULL ? R_NilValue : run->collect(run->params);
}

static void free_batch(void *data) {
  batch_free(((RunState *)data)->batch);
}

SEXP ffi_run(SEXP control, size_t n_tasks, TaskFunction run, CollectFunction collect,
             void *params) {
  RunState state = {.control = control,
                    .progress = ffi_get_field(control, "progress"),
                    .max_bytes = ffi_get_field(control, "max_bytes"),
                    .n_tasks = n_tasks,
                    .threads = ffi_get_size(control, "threads"),
                    .run = run,
                    .collect = collect,
                    .params = params};
  state.deferred_jump = PROTECT(R_MakeUnwindCont());
  SEXP result = R_ExecWithCleanup(run_and_collect, &state, free_batch, &state);
  UNPROTECT(1);
  return result;
}

// Starting a thread takes about as long as a pass over so many entries.
enum { MIN_ENTRIES_PER_RANGE = 1 << 17 };

typedef struct {
  size_t length, n_ranges;
  RangeFunction run;
  void *params;
} RangeParams;

static void run_range_task(Task *task, size_t index, void *data) {
  const RangeParams *ranges = data;
  const size_t length = ranges->length, count = ranges->n_ranges;
  const Range range = {index, index * length / count, (index + 1) * length / count};
  ranges->run(task, range, ranges->params);
}

void ffi_run_ranges(SEXP control, size_t length, size_t n_entries, RangeFunction run,
                    void *params) {
  const size_t max_count = min_size(length, n_entries / MIN_ENTRIES_PER_RANGE + 1);
  const size_t count = min_size(ffi_get_size(control, "threads"), max_count);
  ffi_run(control, count, run_range_task, NULL, &(RangeParams){length, count, run, params});
}

// A batch of independent tasks on a pool of threads. A task owns its memory: it is released when
// the task returns, runs out of memory or is cancelled, so numerical code needs no clean-up paths.
#ifndef ZIPGM_BASE_TASK_H
#define ZIPGM_BASE_TASK_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Task Task;
typedef struct Batch Batch;

typedef enum { BATCH_DONE, BATCH_CANCELLED, BATCH_OUT_OF_MEMORY } BatchStatus;

typedef void (*TaskFunction)(Task *task, size_t index, void *params);
// Called on the calling thread only, about ten times a second. Returning false cancels the batch.
typedef bool (*PollFunction)(size_t steps_done, void *context);

Batch *batch_new(void); // NULL if the allocation fails
BatchStatus batch_run(Batch *batch, size_t n_tasks, size_t threads, TaskFunction run, void *params,
                      PollFunction poll, void *context);
void batch_free(Batch *batch);
// The memory allocated by its tasks and results, and a limit past which they run out of memory.
size_t batch_count_bytes(Batch *batch);
void batch_limit_bytes(Batch *batch, size_t bytes);

// One of the consecutive ranges into which a pass divides its rows or columns. The division follows
// the number of threads, so a result must not depend on it.
typedef struct {
  size_t index, first, end;
} Range;
typedef void (*RangeFunction)(Task *task, Range range, void *params);

// Zeroed memory aligned to a cache line. None of these returns on failure.
void *task_alloc(Task *task, size_t count, size_t size);
void *task_resize(Task *task, void *memory, size_t count, size_t size);
void task_free(Task *task, void *memory);
// Frees `memory` and all that the task has allocated since, except results.
void task_free_from(Task *task, void *memory);
// Like task_alloc(), for results: the memory lives until batch_free().
void *task_alloc_result(Task *task, size_t count, size_t size);

#define TASK_NEW(task, type, count) ((type *)task_alloc(task, count, sizeof(type)))
#define TASK_RESULT(task, type, count) ((type *)task_alloc_result(task, count, sizeof(type)))

// Exits the task if the batch was cancelled. Long loops call it every few milliseconds.
void task_checkpoint(Task *task);
// Counts steps for the progress bar, and is a checkpoint.
void task_advance(Task *task, size_t steps);

#endif

#define _POSIX_C_SOURCE 200809L // NOLINT: the C library reads this name

#include "base/task.h"

#ifndef _WIN32
#include <dlfcn.h>
#endif
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CACHE_LINE = 64, MAX_WORKERS = 255 };
// Smaller allocations are too frequent for threads to share a count of, and add up to little.
enum { MIN_COUNTED_BYTES = 4096 };
// The maximum latency of an interrupt.
static const double POLL_SECONDS = 0.1;

// The header of an allocation, and a node of a circular list.
typedef struct Allocation {
  struct Allocation *previous, *next;
  void *start;
  size_t bytes;
} Allocation;

struct Batch {
  Allocation results;
  pthread_mutex_t results_lock;
  size_t n_tasks;
  TaskFunction run;
  void *params;
  atomic_int status;
  atomic_size_t next_task, finished_tasks, steps_done;
  atomic_size_t used_bytes, max_bytes;
  PollFunction poll;
  void *context;
  double last_poll;
};

struct Task {
  Batch *batch;
  Allocation scratch;
  bool on_calling_thread;
  jmp_buf exit;
};

static double get_monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void initialise_list(Allocation *list) {
  list->previous = list->next = list;
}

static void insert_allocation(Allocation *list, Allocation *block) {
  block->previous = list;
  block->next = list->next;
  list->next->previous = block;
  list->next = block;
}

static size_t get_counted_bytes(size_t bytes) {
  return bytes < MIN_COUNTED_BYTES ? 0 : bytes;
}

static void free_allocation(Batch *batch, Allocation *block) {
  if (get_counted_bytes(block->bytes) > 0)
    atomic_fetch_sub(&batch->used_bytes, block->bytes);
  free(block->start);
}

static void free_list(Batch *batch, Allocation *list) {
  for (Allocation *block = list->next; block != list;) {
    Allocation *next = block->next;
    free_allocation(batch, block);
    block = next;
  }
  initialise_list(list);
}

static void batch_stop(Batch *batch, BatchStatus reason) {
  int running = BATCH_DONE;
  atomic_compare_exchange_strong(&batch->status, &running, (int)reason);
}

static Allocation *create_allocation(Task *task, size_t count, size_t size) {
  const size_t overhead = sizeof(Allocation) + CACHE_LINE;
  bool is_within_limit = size == 0 || count <= (PTRDIFF_MAX - overhead) / size;
  // Linux seldom lets malloc() fail: it terminates the process once the memory is used.
  if (is_within_limit && get_counted_bytes(count * size) > 0)
    is_within_limit = atomic_fetch_add(&task->batch->used_bytes, count * size) + count * size <=
                      atomic_load(&task->batch->max_bytes);
  char *allocation = is_within_limit ? malloc(count * size + overhead) : NULL;
  if (allocation == NULL) {
    batch_stop(task->batch, BATCH_OUT_OF_MEMORY);
    longjmp(task->exit, 1);
  }
  const size_t excess = ((uintptr_t)allocation + overhead) % CACHE_LINE;
  Allocation *block = (Allocation *)(allocation + overhead - excess) - 1;
  block->start = allocation;
  block->bytes = count * size;
  // calloc() would bypass the allocator's cache for small blocks.
  memset(block + 1, 0, block->bytes);
  return block;
}

void *task_alloc(Task *task, size_t count, size_t size) {
  Allocation *block = create_allocation(task, count, size);
  insert_allocation(&task->scratch, block);
  return block + 1;
}

void *task_alloc_result(Task *task, size_t count, size_t size) {
  Allocation *block = create_allocation(task, count, size);
  pthread_mutex_lock(&task->batch->results_lock);
  insert_allocation(&task->batch->results, block);
  pthread_mutex_unlock(&task->batch->results_lock);
  return block + 1;
}

void task_free(Task *task, void *memory) {
  if (memory == NULL)
    return;
  Allocation *block = (Allocation *)memory - 1;
  block->previous->next = block->next;
  block->next->previous = block->previous;
  free_allocation(task->batch, block);
}

void task_free_from(Task *task, void *memory) {
  const Allocation *end = ((Allocation *)memory - 1)->next;
  for (Allocation *block = task->scratch.next; block != end;) {
    Allocation *next = block->next;
    task_free(task, block + 1);
    block = next;
  }
}

void *task_resize(Task *task, void *memory, size_t count, size_t size) {
  void *resized = task_alloc(task, count, size);
  if (memory != NULL) {
    const size_t old_bytes = ((Allocation *)memory - 1)->bytes;
    memcpy(resized, memory, old_bytes < count * size ? old_bytes : count * size);
    task_free(task, memory);
  }
  return resized;
}

static void poll_if_due(Batch *batch) {
  if (atomic_load(&batch->status) != BATCH_DONE ||
      get_monotonic_seconds() - batch->last_poll < POLL_SECONDS)
    return;
  if (!batch->poll(atomic_load(&batch->steps_done), batch->context))
    batch_stop(batch, BATCH_CANCELLED);
  batch->last_poll = get_monotonic_seconds();
}

void task_checkpoint(Task *task) {
  if (task->on_calling_thread)
    poll_if_due(task->batch);
  if (atomic_load_explicit(&task->batch->status, memory_order_relaxed) != BATCH_DONE)
    longjmp(task->exit, 1);
}

void task_advance(Task *task, size_t steps) {
  atomic_fetch_add(&task->batch->steps_done, steps);
  task_checkpoint(task);
}

static void run_task(Task *task, size_t index) {
  initialise_list(&task->scratch);
  if (setjmp(task->exit) == 0) {
    task_checkpoint(task);
    task->batch->run(task, index, task->batch->params);
  }
  free_list(task->batch, &task->scratch);
}

static void run_pending_tasks(Batch *batch, bool is_calling_thread) {
  Task task = {.batch = batch, .on_calling_thread = is_calling_thread};
  for (size_t index = 0; (index = atomic_fetch_add(&batch->next_task, 1)) < batch->n_tasks;) {
    run_task(&task, index);
    atomic_fetch_add(&batch->finished_tasks, 1);
  }
}

// A BLAS built on OpenMP takes its number of threads from the thread that calls it, and a new
// thread starts with all the cores. The OpenMP that counts is the one that came with R or its BLAS,
// if any.
static void limit_openmp_threads(void) {
#ifndef _WIN32
  void *program = dlopen(NULL, RTLD_LAZY);
  if (program == NULL)
    return;
  const void *symbol = dlsym(program, "omp_set_num_threads");
  void (*set_threads)(int) = NULL;
  memcpy(&set_threads, &symbol, sizeof set_threads);
  if (set_threads != NULL)
    set_threads(1);
  dlclose(program);
#endif
}

static void *run_worker_thread(void *batch) {
  limit_openmp_threads();
  run_pending_tasks(batch, false);
  return NULL;
}

Batch *batch_new(void) {
  Batch *batch = calloc(1, sizeof(Batch));
  if (batch != NULL) {
    initialise_list(&batch->results);
    atomic_init(&batch->max_bytes, SIZE_MAX);
    pthread_mutex_init(&batch->results_lock, NULL);
  }
  return batch;
}

// The threads end with the batch. OpenMP's would spin on after it, which on a busy machine made
// small fits slower than one thread.
BatchStatus batch_run(Batch *batch, size_t n_tasks, size_t threads, TaskFunction run, void *params,
                      PollFunction poll, void *context) {
  batch->n_tasks = n_tasks;
  batch->run = run;
  batch->params = params;
  batch->poll = poll;
  batch->context = context;
  batch->last_poll = get_monotonic_seconds();
  atomic_store(&batch->next_task, 0);
  atomic_store(&batch->finished_tasks, 0);
  pthread_t workers[MAX_WORKERS];
  size_t worker_count = 0;
  while (worker_count + 1 < threads && worker_count + 1 < n_tasks && worker_count < MAX_WORKERS &&
         pthread_create(&workers[worker_count], NULL, run_worker_thread, batch) == 0)
    worker_count++;
  run_pending_tasks(batch, true);
  // Only the calling thread may poll, so it keeps polling until the others finish.
  while (atomic_load(&batch->finished_tasks) < n_tasks) {
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    poll_if_due(batch);
  }
  while (worker_count > 0)
    pthread_join(workers[--worker_count], NULL);
  return (BatchStatus)atomic_load(&batch->status);
}

size_t batch_count_bytes(Batch *batch) {
  return atomic_load(&batch->used_bytes);
}

void batch_limit_bytes(Batch *batch, size_t bytes) {
  atomic_store(&batch->max_bytes, bytes);
}

void batch_free(Batch *batch) {
  if (batch == NULL)
    return;
  free_list(batch, &batch->results);
  pthread_mutex_destroy(&batch->results_lock);
  free(batch);
}

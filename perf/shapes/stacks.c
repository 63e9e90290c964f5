// Very many threads, and very deep stacks of roots.
#include <pthread.h>
#include <stdlib.h>

#include "perf/shapes/shape.h"

static void meet(art_mutator *m, pthread_barrier_t *meeting) {
  art_block(m);
  pthread_barrier_wait(meeting);
  art_unblock(m);
}

// ---- Threads. Each publishes one list after another, and checks whichever its neighbour has.

enum { LISTS_PER_THREAD = 16, CELLS_PER_LIST = 4096 };

typedef struct member {
  shape_thread *thread;
  art_handle *list;
  const struct member *neighbour;
  pthread_barrier_t *meeting;
} member;

static void publish_lists(const shape_run *run, art_mutator *m, void *context) {
  const member *self = context;
  trial own = run->trial;
  own.m = m;
  for (int i = 0; i < LISTS_PER_THREAD; i++) {
    art_scope scope = art_scope_open(m);
    art_root list = trial_new_list(&own, CELLS_PER_LIST);
    if (own.collector->shares_only_frozen) trial_did(m, art_freeze(m, art_get(list)));
    art_handle_set(m, self->list, art_get(list));
    if (i == 0) meet(m, self->meeting);
    shape_expect_list(m, art_handle_get(m, self->neighbour->list), CELLS_PER_LIST);
    art_scope_close(m, scope);
  }
  meet(m, self->meeting);
}

void threads_shape(shape_run *run) {
  art_mutator *m = run->trial.m;
  member *members = shape_new_table(run->size, sizeof *members);
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, NULL, (unsigned)run->size);
  for (size_t i = 0; i < run->size; i++) {
    members[i] = (member){.list = trial_got(m, art_handle_new(m, NULL, NULL)),
                          .neighbour = &members[(i + 1) % run->size],
                          .meeting = &meeting};
  }
  for (size_t i = 0; i < run->size; i++)
    members[i].thread = shape_start_thread(run, publish_lists, &members[i]);
  for (size_t i = 0; i < run->size; i++) shape_join(run, members[i].thread);
  pthread_barrier_destroy(&meeting);
  free(members);
}

// ---- Frames. Each has a cell and a number, and makes a little garbage.

enum { GARBAGE_BYTES_PER_FRAME = 112, VALUES_PER_FRAME = 2 };

static cell *new_frame_cell(const trial *t, art_mutator *m, size_t depth) {
  trial_got(m, art_new_array(m, t->bytes, GARBAGE_BYTES_PER_FRAME));
  return trial_new_cell(t, m, depth);
}

static void expect_frame(art_value reference, art_value number, size_t depth) {
  trial_expect_cell(art_unbox(reference), depth);
  REQUIRE(number == depth, "the number in frame %zu has changed", depth);
}

typedef struct {
  art_scope scope;
  art_root cell, number;
} frame;

static frame open_frame(art_mutator *m, cell *c, size_t number) {
  frame f = {.scope = art_scope_open(m)};
  f.cell = art_keep(m, c);
  f.number = art_keep_value(m, number);
  return f;
}

static void close_frame(art_mutator *m, frame f, size_t number) {
  expect_frame(art_get_value(f.cell), art_get_value(f.number), number);
  art_scope_close(m, f.scope);
  art_poll(m);
}

static frame *open_frames(const trial *t, art_mutator *m, size_t count) {
  frame *frames = shape_new_table(count + 1, sizeof *frames);
  for (size_t i = 0; i < count; i++) frames[i] = open_frame(m, new_frame_cell(t, m, i), i);
  return frames;
}

static void close_frames(art_mutator *m, frame *frames, size_t count) {
  while (count-- > 0) close_frame(m, frames[count], count);
  free(frames);
}

typedef struct {
  art_value *base, *top;
  art_roots *roots;
} value_stack;

static void push_frames(const trial *t, art_mutator *m, value_stack *stack, size_t count) {
  stack->base = stack->top = shape_new_table(count * VALUES_PER_FRAME, sizeof(art_value));
  stack->roots = trial_got(m, art_add_stack(m, &stack->base, &stack->top, "frames"));
  for (size_t i = 0; i < count; i++) {
    stack->top[0] = art_box(m, new_frame_cell(t, m, i));
    stack->top[1] = i;
    stack->top += VALUES_PER_FRAME;
  }
}

static void pop_frames(art_mutator *m, value_stack *stack, size_t count) {
  for (; count-- > 0; art_poll(m)) {
    stack->top -= VALUES_PER_FRAME;
    expect_frame(stack->top[0], stack->top[1], count);
  }
  art_remove_roots(m, stack->roots);
  free(stack->base);
}

// Frames are checked as they are left. Meanwhile, the first thread's own data is.
enum { BYSTANDER_CELLS = 1000 };

static void check_bystander(shape_run *run, art_root list) {
  shape_expect_list(run->trial.m, art_get(list), BYSTANDER_CELLS);
}

static void stand_by(shape_run *run) {
  shape_exercise(run, check_bystander, trial_new_list(&run->trial, BYSTANDER_CELLS));
}

void frames_shape(shape_run *run) {
  frame *frames = open_frames(&run->trial, run->trial.m, run->size);
  stand_by(run);
  close_frames(run->trial.m, frames, run->size);
}

// The heap stays nearly empty, so only the roots can tell a policy what a cycle costs.
void recursion_shape(shape_run *run) {
  const trial *t = &run->trial;
  art_root first = art_keep(t->m, trial_new_cell(t, t->m, 0));
  frame *frames = shape_new_table(run->size, sizeof *frames);
  for (size_t i = 0; i < run->size; i++) {
    new_frame_cell(t, t->m, i);
    frames[i] = open_frame(t->m, art_get(first), 0);
  }
  for (size_t i = run->size; i-- > 0;) close_frame(t->m, frames[i], 0);
  free(frames);
}

static void sleep_deep(const shape_run *run, art_mutator *m, void *meeting) {
  size_t in_scopes = run->size / 2, on_stack = run->size - in_scopes;
  frame *frames = open_frames(&run->trial, m, in_scopes);
  value_stack stack;
  push_frames(&run->trial, m, &stack, on_stack);
  art_block(m);
  pthread_barrier_wait(meeting);
  pthread_barrier_wait(meeting);
  art_unblock(m);
  pop_frames(m, &stack, on_stack);
  close_frames(m, frames, in_scopes);
}

void blocked_shape(shape_run *run) {
  pthread_barrier_t meeting;
  pthread_barrier_init(&meeting, NULL, 2);
  shape_thread *sleeper = shape_start_thread(run, sleep_deep, &meeting);
  meet(run->trial.m, &meeting);
  stand_by(run);
  meet(run->trial.m, &meeting);
  shape_join(run, sleeper);
  pthread_barrier_destroy(&meeting);
}

void coroutine_shape(shape_run *run) {
  art_mutator *m = run->trial.m;
  value_stack stack;
  push_frames(&run->trial, m, &stack, run->size);
  trial_did(m, art_park_roots(m, stack.roots));
  stand_by(run);
  trial_did(m, art_resume_roots(m, stack.roots));
  pop_frames(m, &stack, run->size);
}

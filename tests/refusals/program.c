#include "tests/refusals/program.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "artheap.h"
#include "base/units.h"
#include "tests/refusals/host.h"

typedef struct {
  art_header header;
  art_slot next, load;
  size_t number;
} node;

static art_heap *heap;
static art_mutator *m;
static const art_type *node_type, *owner_type;
static art_root list;  // of all that must survive, numbered down to 0
static size_t list_length, owners_made;
static _Atomic size_t owners_destroyed;
static const char *step_name;

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  fprintf(stderr, "in %s: %s\n", step_name, otherwise);
  _exit(EXIT_FAILURE);
}

// Each of these returns whether the call succeeded.
static bool is_excused(const art_error *error) {
  require(error->status == ART_SYSTEM_REFUSED && host_may_have_refused(), error->message);
  require(*error->message, "the error has no message");
  host_note_refusal();
  return false;
}

static bool made(const void *result) {
  return result || is_excused(art_last_error(m));
}

static bool did(art_status status) {
  return status == ART_OK || is_excused(art_last_error(m));
}

// ---- What must survive

static bool keep(void *load) {
  if (!made(load)) return false;
  art_scope scope = art_scope_open(m);
  art_root kept = art_keep(m, load);
  node *n = art_new(m, node_type);
  if (n) {
    n->number = list_length++;
    art_store(m, n, &n->next, art_get(list));
    art_store(m, n, &n->load, art_get(kept));
    art_set(list, n);
  }
  art_scope_close(m, scope);
  return made(n);
}

static void *last_kept(void) {
  return art_load(m, &((node *)art_get(list))->load);
}

static bool is_all(const art_bytes *b, uint8_t byte) {
  return b->at[0] == byte && memcmp(b->at, b->at + 1, b->array.length - 1) == 0;
}

static art_bytes *filled(art_bytes *b) {
  require(!b || is_all(b, 0), "a new object is not zeroed");
  if (b) memset(b->at, (uint8_t)b->array.length | 1, b->array.length);
  return b;
}

static art_bytes *new_bytes(size_t length) {
  return filled(art_new_array(m, art_bytes_type(heap), length));
}

static void check_list(void) {
  size_t left = list_length;
  for (const node *n = art_get(list); n; n = art_load(m, &n->next)) {
    require(left && n->number == --left, "the list is out of order");
    const art_bytes *b = art_load(m, &n->load);
    require(art_type_of(m, b) != art_bytes_type(heap) || is_all(b, (uint8_t)b->array.length | 1),
            "an object has changed");
  }
  require(!left, "the list is short");
}

// ---- The steps

static bool attach(void) {
  art_error error;
  m = art_attach(heap, &error);
  if (m) list = art_keep(m, NULL);
  return m || is_excused(&error);
}

static bool copy_and_freeze(void) {
  if (!keep(new_bytes(9000))) return false;
  art_parcel *parcel = art_pack(m, art_box(m, last_kept()));
  art_value copy;
  bool copied = made(parcel) && did(art_unpack(m, parcel, &copy));
  art_parcel_free(parcel);
  return copied && keep(art_unbox(copy)) && did(art_freeze(m, last_kept()));
}

static void count_owner(void *object, void *context) {
  (void)object, (void)context;
  owners_destroyed++;
}

static bool define_types(void) {
  art_error error;
  art_type_spec spec = {"node", sizeof(node),
                        ART_SLOTS(ART_FIELD(node, next), ART_FIELD(node, load))};
  node_type = art_define_type(heap, &spec, &error);
  spec.destructor = count_owner;
  return (node_type && (owner_type = art_define_type(heap, &spec, &error))) || is_excused(&error);
}

// The second time, the memory is what the first one dirtied and a collection gave back.
static bool allocate_every_size(void) {
  static const size_t lengths[] = {9, 100, 3000, 20000, 70000};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    if (!made(new_bytes(lengths[i])) || !keep(new_bytes(lengths[i]))) return false;
  }
  return true;
}

static bool allocate_non_moving(void) {
  for (size_t length = 10; length < 12 * KIB; length *= 30) {
    if (!made(filled(art_new_non_moving(m, art_bytes_type(heap), length))) ||
        !keep(filled(art_new_non_moving(m, art_bytes_type(heap), length)))) {
      return false;
    }
  }
  return true;
}

static bool make_owner(void) {
  if (!made(art_new(m, owner_type))) return false;
  owners_made++;
  return true;
}

static void revive(art_mutator *self, void *object, void *context) {
  (void)self, (void)context;
  keep(object);
}

static bool add_finalizer(void) {
  void *object = new_bytes(50);
  return made(object) && did(art_add_finalizer(m, object, revive, NULL));
}

static bool intern(void) {
  void *object = new_bytes(60);
  return made(object) && keep(art_intern(m, object));
}

// A walk meets the ephemeron before its key.
static bool make_references(void) {
  return keep(new_bytes(70)) && keep(art_ephemeron_new(m, last_kept(), 0)) &&
         keep(art_reference_new(m, ART_WEAK, last_kept(), NULL, 0));
}

static bool add_roots(void) {
  static art_value values[1], *const base = values, *const top = values + 1;
  return made(art_add_stack(m, &base, &top, "stack"));
}

static bool collect(void) {
  require(art_collect(m, ART_YOUNG) == ART_OK && art_collect(m, ART_FULL) == ART_OK, "no cycle");
  art_run_finalizers(m, SIZE_MAX);
  return true;
}

static bool outgrow_the_target(void) {
  for (size_t i = 0; i < 40; i++) {
    if (!made(new_bytes(i % 8 ? 8000 : 30000))) return false;
  }
  return true;
}

static void *visit(void *succeeded) {
  art_error error;
  art_mutator *visitor = art_attach(heap, &error);
  *(bool *)succeeded =
      visitor ? art_new_non_moving(visitor, node_type, 0) || is_excused(art_last_error(visitor))
              : is_excused(&error);
  return NULL;
}

static bool have_a_visitor(void) {
  bool succeeded = false;
  pthread_t thread;
  art_block(m);
  if (pthread_create(&thread, NULL, visit, &succeeded) == 0) pthread_join(thread, NULL);
  art_unblock(m);
  return succeeded;
}

static bool verify(void) {
  return did(art_verify(m));
}

static bool find_paths(void) {
  static art_watch watch;
  if (!keep(new_bytes(80)) || !did(art_watch_start(m, &watch, last_kept()))) return false;
  bool found =
      did(art_why_alive(m, last_kept(), &watch.path)) && did(art_watch_check(m, &watch, 1));
  require(!found || watch.state == ART_WATCH_LEAKING, "a kept object has no path");
  art_watch_end(m, &watch);
  return found;
}

static bool ends_with(const char *path, const char *ending, size_t length) {
  char last[16];
  int file = open(path, O_RDONLY | O_CLOEXEC);
  bool does = lseek(file, -(off_t)length, SEEK_END) > 0 && read(file, last, length) > 0 &&
              memcmp(last, ending, length) == 0;
  close(file);
  return does;
}

static bool dump(void) {
  static const char end_record[9] = {0x2C};
  bool dumped = did(art_dump_heap(m, "dump"));
  require(dumped ? ends_with("dump", end_record, sizeof end_record) : access("dump", F_OK) != 0,
          "a dump is neither whole nor absent");
  unlink("dump");
  return dumped;
}

// The thread that does the work may be refused, and so may its attaching.
static bool go_to_the_background(void) {
  art_set_process_state(heap, ART_BACKGROUND);
  art_memory_pressure(heap, ART_PRESSURE_CRITICAL);
  for (int looks = 0; art_has_pending_work(heap); looks++) {
    if (looks > 20 && host_may_have_refused()) return false;
    art_block(m);
    usleep(100);
    art_unblock(m);
  }
  art_set_process_state(heap, ART_FOREGROUND);
  return true;
}

static bool make_zygote(void) {
  return did(art_make_zygote(m)) && allocate_non_moving();
}

// ASan's malloc may be locked at a fork, by the recorder's thread.
static bool fork_and_collect(void) {
#ifndef __SANITIZE_ADDRESS__
  int status, child = art_fork(m);
  if (child < 0) return is_excused(art_last_error(m));
  if (child == 0) {
    allocate_every_size();
    collect();
    check_list();
    _exit(art_heap_destroy(heap));
  }
  require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
#endif
  return true;
}

static bool write_result(void) {
  bool written = art_write_result(heap, stdout);
  require(written || errno == EINVAL || (errno == ENOMEM && host_may_have_refused()),
          strerror(errno));
  return written || errno == EINVAL;
}

// A heap has only one try at these.
static bool finish_files(void) {
  art_block(m);
  const char *failure = art_finish_files(heap);
  art_unblock(m);
  require(!failure || host_may_have_refused(), failure);
  require(access("trace", F_OK) != 0 || ends_with("trace", "}}\n", 3), "the trace is not whole");
  require(access("result", F_OK) == 0 ? ends_with("result", "]}\n", 3)
                                      : failure || access("trace", F_OK) != 0,
          "the result is not whole");
  return true;
}

#define STEP(function) \
  { #function, function }

static const struct {
  const char *name;
  bool (*run)(void);
} steps[] = {
    STEP(attach),
    STEP(define_types),
    STEP(allocate_every_size),
    STEP(allocate_non_moving),
    STEP(make_owner),
    STEP(add_finalizer),
    STEP(intern),
    STEP(make_references),
    STEP(add_roots),
    STEP(collect),
    STEP(allocate_every_size),
    STEP(allocate_non_moving),
    STEP(copy_and_freeze),
    STEP(outgrow_the_target),
    STEP(have_a_visitor),
    STEP(verify),
    STEP(find_paths),
    STEP(dump),
    STEP(go_to_the_background),
    STEP(make_zygote),
    STEP(fork_and_collect),
    STEP(write_result),
    STEP(finish_files),
};

enum { STEPS_THAT_ALL_NEED = 2 };

size_t program_step_count(void) {
  return COUNT_OF(steps);
}

// ---- The whole

static bool take_step(size_t step) {
  step_name = steps[step].name;
  bool succeeded = steps[step].run();
  if (m) check_list();
  return succeeded;
}

static void take_steps(void (*before_step)(size_t step)) {
  bool failed[COUNT_OF(steps)] = {false};
  size_t step = 0;
  for (; step < COUNT_OF(steps) && !(step && step <= STEPS_THAT_ALL_NEED && failed[step - 1]);
       step++) {
    if (before_step) before_step(step);
    failed[step] = !take_step(step);
  }
  host_relent();
  for (size_t again = 0; again < step; again++) {
    if (failed[again]) require(take_step(again), "it fails with nothing refused");
  }
  step_name = "the last look";
  verify();
}

void run_program(const char *options, void (*before_step)(size_t step)) {
  art_error error;
  step_name = "creating";
  heap = art_heap_create(&(art_config){.options = options, .conditions = &(art_conditions){0}},
                         &error);
  if (heap || is_excused(&error)) take_steps(before_step);
  host_relent();
  step_name = "destroying";
  require(art_heap_destroy(heap) == ART_OK, "a thread is still attached");
  require(owners_destroyed == owners_made, "a destructor did not run exactly once");
  require(!host_find_leak(), host_find_leak());
  unlink("trace");
  unlink("result");
  require(glob(".artheap-*", 0, NULL, &(glob_t){0}) == GLOB_NOMATCH, "a temporary file is left");
}

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/dumps.h"
#include "tests/support/scratch.h"

static bool file_has(const char *path, const char *text) {
  static char bytes[MIB];
  FILE *file = fopen(path, "rb");
  cr_assert(file);
  size_t count = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  return memmem(bytes, count, text, strlen(text));
}

static void expect_everything(fixture *f) {
  static const char *const paths[][2] = {
      {"in scope", "root 2 'local' of thread 1\n"},
      {"pinned", "a pin\n"},
      {"global", "root 0 of the callback 'globals'\n"},
      {"on stack", "value 0 of the stack 'main'\n"},
      {"parked", "root 0 of the parked set 'coroutine'\n"},
      {"owner", "a handle 'table'\n  -> table.owner\n"},
      {"key", "a handle 'table'\n  -> table[1].key\n"},
      {"value", "a handle 'table'\n  -> table[3].value\n"},
      {"element", "a handle 'array'\n  -> slots[8999]\n"},
      {"behind non-moving", "a handle 'still'\n  -> cell.other\n"},
      {"softly held", "a handle 'soft'\n  -> soft reference.referent (until memory runs out)\n"},
      {"held both ways", "a handle 'shared'\n  -> cell.next\n"},
      {"note", "a handle 'noted'\n  -> soft reference.note\n"},
      {"live key", "a handle 'keys'\n  -> cell.next, 5 times\n"},
      {"live value",
       "a handle 'live entry'\n  -> ephemeron.value (while its key is alive)\n  -> cell.other\n"},
  };
  read_dump *d = dump_of(f);
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    char expected[256];
    snprintf(expected, sizeof expected, "%s  -> %s\n", paths[i][1], paths[i][0]);
    cr_expect_str_eq(path_to_type(d, paths[i][0]), expected);
  }
  bool collects = strcmp(stats_of(f).collector, "NoGC") != 0;
  cr_expect_str_eq(path_to_type(d, "finalizable"),
                   collects ? "a finalizer that is due\n  -> finalizable\n" : "none");
  const char *dead[] = {"garbage", "weakly held", "phantom"};
  for (size_t i = 0; i < COUNT_OF(dead); i++) cr_expect_eq(size_of_type(d, dead[i]).objects, 0);
  bool leaks = tested()->traits.leaks_cycles;  // that entry's value refers to its key
  cr_expect_eq(size_of_type(d, "dead key").objects, leaks);
  cr_expect_eq(size_of_type(d, "dead value").objects, leaks);
  cr_expect(!leaks ||
            strstr(path_to_type(d, "dead key"), "a leaked cycle 'cell.next -> ephemeron.value'"));
  cr_expect_eq(d->dump.root_count, 21U + collects + leaks);
  cr_expect_eq(d->sizes.references, leaks ? 26 : 22);
  cr_expect_eq(size_of_type(d, "note").objects, 3, "three types of one name");
  cr_expect_eq(size_of_type(d, "table").bytes, 32 + 32 + 5 * 24);
  cr_expect_eq(size_of_type(d, "table").retained_bytes, 32 + 32 + 5 * 24 + 3 * 8);
  cr_expect_eq(size_of_type(d, "string").bytes, 32);
  cr_expect_eq(size_of_type(d, "bytes").bytes, 16 + 100 * KIB);
  cr_expect(file_has(scratch_path("dump"), "a needle"));
  dump_close(d);
}

static void expect_everything_in_each_encoding(const char *options) {
  const art_encoding encodings[] = {{0}, LOW_TAGGED, NAN_BOXED};
  for (size_t i = 0; i < COUNT_OF(encodings); i++) {
    fixture *f = fixture_open_encoded(options, encodings[i]);
    fill_with_everything(f);
    expect_everything(f);
    fixture_close(f);
  }
}

EachCollector(dump, has_every_root_layout_and_reference) {
  expect_everything_in_each_encoding("-Xmx16m");
}

Test(dump, has_them_without_a_collector) {
  expect_everything_in_each_encoding("-Xmx16m -Xgc:NoGC");
}

EachCollector(dump, is_the_same_in_mid_cycle_and_of_a_zygote) {
  fixture *f = fixture_open("-Xmx16m -XX:GcThreads=0");
  fill_with_everything(f);
  begin_cycle(f, ART_FULL);
  expect_everything(f);
  art_make_zygote(f->m);
  expect_everything(f);
  fixture_close(f);
}

Test(dump, has_the_children_of_an_array_wider_than_the_walks_stack) {
  enum { WIDTH = 70000 };
  fixture *f = fixture_open("-Xmx32m");
  art_root array = art_keep(f->m, art_new_array(f->m, f->slots, WIDTH));
  art_root list = art_keep(f->m, NULL);
  for (size_t i = 0; i < WIDTH; i++) {
    art_set(list, NULL);
    push_cell(f, f->m, list, 0);
    push_cell(f, f->m, list, 1);
    art_slots *holder = art_get(array);
    art_store(f->m, holder, &holder->at[i], art_get(list));
  }
  read_dump *d = dump_of(f);
  cr_assert_eq(size_of_type(d, "cell").objects, 2 * WIDTH);
  dump_close(d);
  fixture_close(f);
}

Test(dump, keeps_awkward_names) {
  static const char *const names[][2] = {{"", ""},
                                         {"[B", "[B"},
                                         {"java/lang/Object", "java/lang/Object"},
                                         {"byte[]", "byte[]"},
                                         {"écran", "écran"},
                                         {"a\tb\n\x1b\xff", "a\\x09b\\x0a\\x1b\\xff"}};
  fixture *f = fixture_open("-Xmx16m");
  for (size_t i = 0; i < COUNT_OF(names); i++) art_keep(f->m, new_marker(f, names[i][0]));
  art_keep(f->m, art_new_array(f->m, f->bytes, 3));
  read_dump *d = dump_of(f);
  for (size_t i = 0; i < COUNT_OF(names); i++)
    cr_expect_eq(size_of_type(d, names[i][1]).objects, 1);
  dump_close(d);
  fixture_close(f);
}

Test(dump, of_an_empty_heap_is_sound_and_private) {
  fixture *f = fixture_open("-Xmx16m");
  read_dump *d = dump_of(f);
  cr_assert_eq(d->dump.object_count, 0);
  struct stat status;
  cr_assert(stat(scratch_path("dump"), &status) == 0 && !(status.st_mode & (S_IRWXG | S_IRWXO)));
  dump_close(d);
  fixture_close(f);
}

static void churn_or_dump(fixture *f, art_mutator *m, unsigned index, void *path) {
  art_root list = new_list(f, m, 1000);
  for (size_t i = 0; i < 4; i++) {
    make_garbage(f, m, MIB);
    if (index < 2) cr_assert_eq(art_dump_heap(m, path), ART_OK);
  }
  expect_list(m, art_get(list), 1000);
}

EachCollector(dump, is_sound_while_other_threads_allocate_and_dump) {
  fixture *f = fixture_open("-Xmx8m");
  run_threads(f, 3, churn_or_dump, (void *)scratch_path("dump"));
  read_dump *d = dump_open(scratch_path("dump"));
  cr_assert_geq(size_of_type(d, "cell").objects, 1000);
  cr_assert_eq(scratch_count(), 1);
  dump_close(d);
  fixture_close(f);
}

// ---- Failures

static void expect_failure(fixture *f, const char *path, art_status status, const char *cause) {
  cr_assert_eq(art_dump_heap(f->m, path), status);
  cr_assert(strstr(art_last_error(f->m)->message, cause), "%s", art_last_error(f->m)->message);
}

Test(dump, that_fails_half_way_leaves_the_old_file_and_no_other) {
  fixture *f = fixture_open("-Xmx16m");
  cr_assert_eq(art_dump_heap(f->m, scratch_path("dump")), ART_OK);
  new_list(f, f->m, 10000);
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 * KIB, before.rlim_max});
  art_status over_old = art_dump_heap(f->m, scratch_path("dump"));
  art_status fresh = art_dump_heap(f->m, scratch_path("other"));
  setrlimit(RLIMIT_FSIZE, &before);
  cr_assert(over_old == ART_SYSTEM_REFUSED && fresh == ART_SYSTEM_REFUSED);
  cr_assert(strstr(art_last_error(f->m)->message, "File too large"));
  cr_assert_eq(scratch_count(), 1);
  read_dump *d = dump_open(scratch_path("dump"));
  cr_assert_eq(d->dump.object_count, 0);
  dump_close(d);
  fixture_close(f);
}

Test(dump, names_what_is_wrong_with_the_request) {
  fixture *f = fixture_open("-Xmx16m");
  expect_failure(f, scratch_path("absent/dump"), ART_SYSTEM_REFUSED, "No such file");
  expect_failure(f, scratch_path(""), ART_SYSTEM_REFUSED, "Is a directory");
  expect_failure(f, NULL, ART_BAD_ARGUMENT, "needs a path");
  art_block(f->m);
  expect_failure(f, scratch_path("dump"), ART_BAD_STATE, "art_block");
  art_unblock(f->m);
  static art_field slots[32001];
  for (size_t i = 0; i < COUNT_OF(slots); i++) slots[i] = (art_field){"x", 8 + 8 * i};
  art_type_spec spec = {"wide", 8 + 8 * COUNT_OF(slots), slots, .slot_count = COUNT_OF(slots)};
  art_keep(f->m, art_new(f->m, art_define_type(f->heap, &spec, NULL)));
  expect_failure(f, scratch_path("dump"), ART_LIMIT_REACHED, "'wide' has 32001 slots");
  cr_assert_eq(scratch_count(), 0);
  fixture_close(f);
}

Test(dump, goes_through_a_link_or_a_pipe_and_replaces_neither) {
  fixture *f = fixture_open("-Xmx16m");
  close(creat(scratch_path("dump"), S_IRWXU));
  cr_assert(!symlink("dump", scratch_path("link")) && !mkfifo(scratch_path("pipe"), S_IRWXU));
  int reader = open(scratch_path("pipe"), O_RDONLY | O_NONBLOCK);
  cr_assert_eq(art_dump_heap(f->m, scratch_path("link")), ART_OK);
  cr_assert_eq(art_dump_heap(f->m, scratch_path("pipe")), ART_OK);
  char start[sizeof ART_HPROF_MAGIC] = "";
  cr_assert_eq(read(reader, start, sizeof start), sizeof start);
  cr_assert_str_eq(start, ART_HPROF_MAGIC);
  cr_assert(file_has(scratch_path("dump"), ART_HPROF_MAGIC));
  close(reader);
  fixture_close(f);
}

// ---- Out of memory

static fixture *open_dumping_to(const char *name, const char *options) {
  char all[1024];
  snprintf(all, sizeof all, "-Xmx2m -XX:HeapDumpPath=%s %s", scratch_path(name), options);
  return fixture_open(all);
}

static size_t fill_up(fixture *f) {
  art_root list = art_keep_named(f->m, NULL, "hoard");
  size_t count = 0;
  for (cell *c; (c = art_new(f->m, f->cell)); count++) {
    art_store(f->m, c, &c->next, art_get(list));
    art_set(list, c);
  }
  cr_assert_eq(art_last_error(f->m)->status, ART_OUT_OF_MEMORY);
  return count;
}

static void expect_one_dump_of_a_full_heap(const char *options) {
  fixture *f = open_dumping_to("dump", options);
  size_t count = fill_up(f);
  cr_assert(strstr(art_last_error(f->m)->message, scratch_path("dump")));
  read_dump *d = dump_open(scratch_path("dump"));
  cr_assert_eq(size_of_type(d, "cell").objects, count);
  dump_close(d);
  unlink(scratch_path("dump"));
  fill_up(f);
  cr_assert_eq(scratch_count(), 0);
  cr_assert_eq(art_dump_heap(f->m, scratch_path("dump")), ART_OK);
  fixture_close(f);
}

EachCollector(dump, is_written_once_at_out_of_memory) {
  expect_one_dump_of_a_full_heap("");
}

Test(dump, is_written_at_out_of_memory_without_a_collector) {
  expect_one_dump_of_a_full_heap("-Xgc:NoGC");
}

static void run_out(fixture *f, art_mutator *m, unsigned index, void *context) {
  (void)index, (void)context;
  while (art_get(art_keep(m, art_new_array(m, f->bytes, 1000)))) continue;
}

EachCollector(dump, is_written_once_when_many_threads_run_out) {
  fixture *f = open_dumping_to("", "");
  run_threads(f, 4, run_out, NULL);
  char name[64];
  snprintf(name, sizeof name, "artheap_pid%d.hprof", getpid());
  dump_close(dump_open(scratch_path(name)));
  cr_assert_eq(scratch_count(), 1);
  fixture_close(f);
}

Test(dump, that_fails_at_out_of_memory_says_so_in_the_allocations_error) {
  fixture *f = open_dumping_to("absent/dump", "");
  cr_assert_null(art_new_array(f->m, f->bytes, GIB));
  const art_error *error = art_last_error(f->m);
  cr_assert_eq(error->status, ART_OUT_OF_MEMORY);
  cr_assert(strstr(error->message, "Failed to allocate") && strstr(error->message, "No such file"));
  fixture_close(f);
}

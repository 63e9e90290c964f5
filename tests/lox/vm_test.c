// The VM as a library. artlox_test.sh tests the language and the program.
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lox/lox.h"
#include "lox/vm.h"

typedef struct {
  lox_vm *vm;
  FILE *stream;
  char *output;  // with the errors
  size_t length;
} captured_vm;

static void open_vm(captured_vm *c, const char *options) {
  art_error error;
  c->stream = open_memstream(&c->output, &c->length);
  c->vm = lox_open((art_config){.options = options}, c->stream, c->stream, &error);
  cr_assert(c->vm, "%s", error.message);
}

static lox_status run(captured_vm *c, const char *source) {
  return lox_run(c->vm, source, strlen(source), LOX_SCRIPT);
}

static void close_expecting(captured_vm *c, const char *output) {
  lox_close(c->vm);
  fclose(c->stream);
  cr_assert_str_eq(c->output, output);
  free(c->output);
}

Test(lox, two_vms_take_turns_on_one_thread_and_share_nothing) {
  captured_vm a, b;
  open_vm(&a, "-Xmx16m -Xgc:gcstress,check");
  open_vm(&b, "-Xmx8m");
  cr_assert_eq(run(&a, "var name = \"a\"; var only = 1;"), LOX_OK);
  cr_assert_eq(run(&b, "var name = \"b\"; print only;"), LOX_RUNTIME_ERROR);
  cr_assert_eq(run(&a, "gc(); print name + name; print heapStat(\"limitBytes\");"), LOX_OK);
  close_expecting(&a, "aa\n16777216\n");
  cr_assert_eq(run(&b, "gc(); print name + name;"), LOX_OK);
  close_expecting(&b, "Undefined variable 'only'.\n[line 1] in script\nbb\n");
}

static void *count_tree_nodes(void *unused) {
  captured_vm c;
  open_vm(&c, "-Xmx8m");
  run(&c,
      "class Tree {"
      "  init(depth) { this.left = depth > 0 and Tree(depth - 1);"
      "                this.right = depth > 0 and Tree(depth - 1); }"
      "  size() { if (this.left) return 1 + this.left.size() + this.right.size(); return 1; }"
      "}"
      "var total = 0;"
      "for (var i = 0; i < 40; i = i + 1) total = total + Tree(12).size();"
      "print total;");
  close_expecting(&c, "327640\n");
  return unused;
}

Test(lox, vms_run_at_once_on_their_own_threads) {
  pthread_t threads[3];
  for (size_t i = 0; i < 3; i++) pthread_create(&threads[i], NULL, count_tree_nodes, NULL);
  for (size_t i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

Test(lox, shapes_are_told_apart_after_their_ids_run_out) {
  captured_vm c;
  open_vm(&c, "-Xmx8m");
  c.vm->last_shape_id = UINT32_MAX - 2;
  run(&c,
      "class Bag {} fun x(bag) { return bag.x; }"
      "var a = Bag(); a.x = 1; a.y = 2;"
      "var b = Bag(); b.y = 3; b.x = 4;"
      "print x(a); print x(b); print x(a);");
  close_expecting(&c, "1\n4\n1\n");
}

Test(lox, bad_option_opens_no_vm) {
  art_error error;
  cr_assert_null(lox_open((art_config){.options = "-Xmx"}, stdout, stderr, &error));
  cr_assert_eq(error.status, ART_BAD_OPTION);
}

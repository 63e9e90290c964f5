// Lox: every input is compiled, and one that compiles is run in a new VM, on a ration of fuel.
//
// The linker puts the __wrap_ functions between the VM and what it calls. Under gcstress every poll
// and allocation takes its slow path, so no program gets far without paying.
#include "lox/lox.h"

#include "lox/vm.h"
#include "tests/fuzz/target.h"

// A poll or a small object costs 1.
enum { FUEL = 3000, ELEMENTS_PER_FUEL = 64, COLLECTION_FUEL = 300 };

// Making a VM costs far more than compiling, but each one gathers the names of globals.
enum { INPUTS_PER_COMPILER = 500 };

static FILE *nowhere;
static lox_vm *running;  // NULL while only compiling
static size_t fuel;

// ---- Fuel

void __real_lox_interpret(lox_vm *vm);
void __real_art_poll_slow(art_mutator *m);
void *__real_art_new_slow(art_mutator *m, const art_type *type);
void *__real_art_new_array_slow(art_mutator *m, const art_type *type, size_t length);
art_status __real_art_collect(art_mutator *m, art_cycle_kind kind);

// It fails where running out of memory could, so it tests the recovery from that too.
static void burn(size_t amount) {
  if (!running) return;
  if (amount > fuel) lox_fail(running, "Out of fuel.");
  fuel -= amount;
}

void __wrap_lox_interpret(lox_vm *vm) {
  if (running) __real_lox_interpret(vm);
}

void __wrap_art_poll_slow(art_mutator *m) {
  burn(1);
  __real_art_poll_slow(m);
}

void *__wrap_art_new_slow(art_mutator *m, const art_type *type) {
  burn(1);
  return __real_art_new_slow(m, type);
}

void *__wrap_art_new_array_slow(art_mutator *m, const art_type *type, size_t length) {
  burn(1 + length / ELEMENTS_PER_FUEL);
  return __real_art_new_array_slow(m, type, length);
}

art_status __wrap_art_collect(art_mutator *m, art_cycle_kind kind) {
  burn(COLLECTION_FUEL);
  return __real_art_collect(m, kind);
}

// ---- Inputs

static lox_vm *open_vm(const char *options) {
  art_error error;
  lox_vm *vm = lox_open((art_config){.options = options}, nowhere, nowhere, &error);
  REQUIRE(vm);
  return vm;
}

static bool compiles(const char *bytes, size_t count, lox_mode mode) {
  static lox_vm *compiler;
  static unsigned inputs;
  if (inputs++ % INPUTS_PER_COMPILER == 0) {
    if (compiler) lox_close(compiler);
    compiler = open_vm("-Xmx16m -XX:GcSeed=1");
  }
  lox_status status = lox_run(compiler, bytes, count, mode);
  REQUIRE(status != LOX_RUNTIME_ERROR);
  return status == LOX_OK;
}

static void run(const char *bytes, size_t count, lox_mode mode) {
  lox_vm *vm = running = open_vm("-Xmx2m -XX:GcSeed=1 -Xgc:gcstress=499");
  fuel = FUEL;
  REQUIRE(lox_run(vm, bytes, count, mode) != LOX_COMPILE_ERROR);
  fuel = FUEL;
  static const char afterwards[] = "{ fun f(x) { return x + x; } f(\"still usable\"); }";
  REQUIRE(lox_run(vm, afterwards, sizeof afterwards - 1, LOX_SCRIPT) == LOX_OK);
  art_unblock(vm->m);
  REQUIRE(art_verify(vm->m) == ART_OK);
  running = NULL;
  lox_close(vm);
}

void target_start(void) {
  nowhere = fopen("/dev/null", "we");
  REQUIRE(nowhere);
}

// A source with no newline at its end is taken as typed at the prompt.
void target_try(const char *bytes, size_t count) {
  lox_mode mode = count && bytes[count - 1] == '\n' ? LOX_SCRIPT : LOX_PROMPT;
  if (compiles(bytes, count, mode)) run(bytes, count, mode);
}

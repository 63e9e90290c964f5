// artlox's command line.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "lox/lox.h"
#include "lox/repl.h"
#include "lox/scanner.h"

static const char HELP[] =
    "Usage: artlox [HEAP OPTION...] [SCRIPT]\n"
    "\n"
    "Runs a Lox script on artheap. With no script, runs each entry of standard input.\n"
    "\n"
    "Heap options are ART's, and may also be given in ARTHEAP_OPTIONS. For example:\n"
    "  -Xmx64m               limit the heap\n"
    "  -Xgc:gcstress,check   collect at every chance, and check the VM's use of the heap\n"
    "  -verbose:gc           log each collection on standard error\n"
    "\n"
    "Natives: clock(), gc(), heapStat(name), weakRef(object), weakGet(reference),\n"
    "freeze(value), isFrozen(value).\n"
    "\n"
    "Exit status: 0; 64 for wrong usage; 65 for a compile error; 70 for a runtime error,\n"
    "such as running out of memory; 74 if a file cannot be read or written.\n"
    "\n"
    "Example: artlox -Xmx16m -verbose:gc trees.lox\n";

static int wrong_usage(const char *fault, const char *argument) {
  fprintf(stderr, "artlox: %s '%s'\nUsage: artlox [HEAP OPTION...] [SCRIPT]; see artlox --help\n",
          fault, argument);
  return EX_USAGE;
}

static int io_error(const char *verb, const char *what) {
  fprintf(stderr, "artlox: cannot %s %s: %s\n", verb, what, strerror(errno));
  return EX_IOERR;
}

static int run_file(lox_vm *vm, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return io_error("read", path);
  // It stops at a NUL, which is enough for lox_run to refuse a binary file.
  size_t length;
  char *source = lox_read_until('\0', file, &length);
  int status = source ? (int)lox_run(vm, source, length, LOX_SCRIPT) : io_error("read", path);
  fclose(file);
  free(source);
  return status;
}

static int run(art_config config, const char *script) {
  art_error error;
  lox_vm *vm = lox_open(config, stdout, stderr, &error);
  if (!vm) {
    fprintf(stderr, "artlox: %s\n", error.message);
    return error.status == ART_BAD_OPTION ? EX_USAGE : EX_SOFTWARE;
  }
  int status = EX_OK;
  if (script) {
    status = run_file(vm, script);
  } else if (!lox_repl(vm)) {
    status = io_error("read", "standard input");
  }
  if (fflush(stdout) != 0 || ferror(stdout)) status = io_error("write", "standard output");
  lox_close(vm);
  return status;
}

int main(int argc, char **argv) {
  // The heap's options are gathered at the front of argv.
  art_config config = {.arguments = (const char *const *)argv};
  const char *script = NULL;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
      fputs(HELP, stdout);
      return EX_OK;
    }
    if (art_is_option(argv[i])) {
      argv[config.argument_count++] = argv[i];
    } else if (argv[i][0] == '-') {
      return wrong_usage("unknown option", argv[i]);
    } else if (script) {
      return wrong_usage("one script at a time, and not also", argv[i]);
    } else {
      script = argv[i];
    }
  }
  return run(config, script);
}

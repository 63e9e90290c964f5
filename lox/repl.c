#include "lox/repl.h"

#include <editline/readline.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lox/scanner.h"

// The lines that run together, and what they have left open.
typedef struct {
  char *text;
  size_t length, capacity;
  long braces, parentheses;
  bool in_string;
} entry;

// Returns a line for the caller to free, or NULL at the end. `length` leaves out the newline.
static char *read_line(bool on_terminal, const char *prompt, size_t *length) {
  fflush(stdout);
  char *line = NULL;
  if (on_terminal) {
    line = readline(prompt);
    *length = line ? strlen(line) : 0;
    if (*length) add_history(line);
    return line;
  }
  line = lox_read_until('\n', stdin, length);
  if (!line || *length == 0) {
    free(line);
    return NULL;
  }
  *length -= line[*length - 1] == '\n';
  return line;
}

static bool append(entry *e, const char *line, size_t length) {
  errno = EFBIG;
  if (e->length + length > LOX_MAX_SOURCE_BYTES) return false;
  if (e->length + length >= e->capacity) {
    size_t capacity = 2 * (e->length + length + 1);
    char *text = realloc(e->text, capacity);
    if (!text) return false;
    e->text = text;
    e->capacity = capacity;
  }
  if (e->length) e->text[e->length++] = '\n';
  memcpy(e->text + e->length, line, length);
  e->length += length;
  return true;
}

// A semicolon ends the entry even inside parentheses, so that a forgotten one is reported at once.
static bool goes_on_after(entry *e, const char *line) {
  char last = '\0';
  for (const char *c = line; *c; c++) {
    if (*c == '"') e->in_string = !e->in_string;
    if (e->in_string || strchr(" \t\r\n", *c)) continue;
    if (c[0] == '/' && c[1] == '/') break;
    e->braces += (*c == '{') - (*c == '}');
    e->parentheses += (*c == '(') - (*c == ')');
    last = *c;
  }
  return e->in_string || e->braces > 0 || (e->parentheses > 0 && last != ';');
}

bool lox_repl(lox_vm *vm) {
  bool on_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO), ok = true;
  if (on_terminal) setlocale(LC_CTYPE, "");  // or libedit drops what is not ASCII
  entry e = {0};
  for (bool at_end = false; ok && !at_end;) {
    size_t length;
    char *line = read_line(on_terminal, e.length ? "... " : "> ", &length);
    at_end = !line;
    ok = at_end ? !ferror(stdin) : append(&e, line, length);
    if (ok && e.length && (at_end || !goes_on_after(&e, line))) {
      lox_run(vm, e.text, e.length, LOX_PROMPT);
      e = (entry){.text = e.text, .capacity = e.capacity};
    }
    free(line);
  }
  if (on_terminal) putchar('\n');
  free(e.text);
  return ok;
}

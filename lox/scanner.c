#include "lox/scanner.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "lox/lox.h"

static bool starts_with(const char *bytes, size_t length, const char *prefix) {
  return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

char *lox_read_until(char last, FILE *file, size_t *length) {
  char *bytes = NULL;
  FILE *copy = open_memstream(&bytes, length);
  if (!copy) return NULL;
  bool kept = true;
  for (int count = 0, c; kept && count <= LOX_MAX_SOURCE_BYTES; count++) {
    if ((c = getc_unlocked(file)) == EOF) break;
    kept = putc_unlocked(c, copy) != EOF;
    if (c == last) break;
  }
  if (fclose(copy) == 0 && kept && !ferror(file)) return bytes;
  free(bytes);
  return NULL;
}

char *lox_source_text(const char *bytes, size_t length, FILE *err) {
  if (starts_with(bytes, length, "\xFF\xFE") || starts_with(bytes, length, "\xFE\xFF")) {
    fputs("[line 1] Error: The source is UTF-16 or UTF-32; save it as UTF-8.\n", err);
    return NULL;
  }
  if (length > LOX_MAX_SOURCE_BYTES) {
    fprintf(err, "[line 1] Error: The source is larger than %d MiB.\n", LOX_MAX_SOURCE_MIB);
    return NULL;
  }
  char *text = malloc(length + 1), *end = text;
  if (!text) {
    fputs("[line 1] Error: The source does not fit in memory.\n", err);
    return NULL;
  }
  size_t line = 1;
  for (size_t i = starts_with(bytes, length, "\xEF\xBB\xBF") ? 3 : 0; i < length; i++) {
    if (bytes[i] == '\0') {
      fprintf(err, "[line %zu] Error: NUL byte; the source must be UTF-8, not UTF-16 or binary.\n",
              line);
      free(text);
      return NULL;
    }
    if (starts_with(bytes + i, length - i, "\r\n")) continue;
    *end = bytes[i] == '\r' ? '\n' : bytes[i];
    line += *end++ == '\n';
  }
  *end = '\0';
  return text;
}

// The tokens with a fixed spelling of more than one character.
static const struct {
  const char *text;
  int type;
} SPELLINGS[] = {
    {"==", TOKEN_EQUAL},      {"!=", TOKEN_NOT_EQUAL},
    {"<=", TOKEN_LESS_EQUAL}, {">=", TOKEN_GREATER_EQUAL},
    {"and", TOKEN_AND},       {"class", TOKEN_CLASS},
    {"else", TOKEN_ELSE},     {"false", TOKEN_FALSE},
    {"for", TOKEN_FOR},       {"fun", TOKEN_FUN},
    {"if", TOKEN_IF},         {"nil", TOKEN_NIL},
    {"or", TOKEN_OR},         {"print", TOKEN_PRINT},
    {"return", TOKEN_RETURN}, {"super", TOKEN_SUPER},
    {"this", TOKEN_THIS},     {"true", TOKEN_TRUE},
    {"var", TOKEN_VAR},       {"while", TOKEN_WHILE},
};

static int type_of_word(const char *text, size_t length) {
  for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++) {
    const char *known = SPELLINGS[i].text;
    if (*known == *text && strncmp(known, text, length) == 0 && !known[length]) {
      return SPELLINGS[i].type;
    }
  }
  return TOKEN_NAME;
}

// Not <ctype.h>, whose answers depend on the locale.
static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *skip_digits(const char *at) {
  while (is_digit(*at)) at++;
  return at;
}

static const char *skip_blanks(const char *at, uint32_t *line) {
  for (;;) {
    if (at[0] == '/' && at[1] == '/') at += strcspn(at, "\n");
    if (*at != ' ' && *at != '\t' && *at != '\n') return at;
    *line += *at++ == '\n';
  }
}

lox_token lox_scan(lox_scanner *scanner) {
  const char *start = skip_blanks(scanner->next, &scanner->line), *end = start + 1, *fault = NULL;
  int type = (unsigned char)*start;
  if (type == TOKEN_END) {
    end = start;
  } else if (is_letter(*start)) {
    while (is_letter(*end) || is_digit(*end)) end++;
    type = type_of_word(start, end - start);
  } else if (is_digit(*start)) {
    end = skip_digits(end);
    if (end[0] == '.' && is_digit(end[1])) end = skip_digits(end + 1);
    type = TOKEN_NUMBER;
  } else if (*start == '"') {
    while (*end && *end != '"') scanner->line += *end++ == '\n';
    if (*end) {
      end++;
    } else {
      fault = "Unterminated string.";
    }
    type = TOKEN_STRING;
  } else if (strchr("=!<>", *start) && *end == '=') {
    end++;
    type = type_of_word(start, 2);
  } else if (!strchr("(){},.;+-*/=!<>", *start)) {
    fault = "Unexpected character.";
  }
  scanner->next = end;
  if (fault) return (lox_token){TOKEN_ERROR, scanner->line, fault, strlen(fault)};
  return (lox_token){type, scanner->line, start, end - start};
}

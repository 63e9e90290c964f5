// The three places that options come from. option_table.c reads each option, and option_rules.c
// judges them together.
#include "art_heap/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "art_heap/option_rules.h"
#include "base/error.h"

#define SPACES " \t\r\n"

static void note_given(heap_options *options, const char *option) {
  size_t length = strlen(options->given), room = sizeof options->given - length;
  if ((size_t)snprintf(options->given + length, room, "%s%s", length ? " " : "", option) >= room) {
    memcpy(options->given + sizeof options->given - sizeof "...", "...", sizeof "...");
  }
}

static bool apply(option_draft *draft, const char *text, size_t length, const char *origin,
                  art_error *error) {
  if (length > MAX_OPTION_BYTES) {
    return fail(error, ART_BAD_OPTION, "bad option '%.40s...'%s: it is longer than %d characters",
                text, origin, MAX_OPTION_BYTES);
  }
  if (++draft->count > MAX_OPTIONS) {
    return fail(error, ART_BAD_OPTION, "bad options: there are more than %d", MAX_OPTIONS);
  }
  char whole[MAX_OPTION_BYTES + 1] = "";
  memcpy(whole, text, length);
  note_given(&draft->options, whole);
  return option_apply(draft, &(option_text){whole, origin, error});
}

static bool apply_all(option_draft *draft, const char *text, const char *origin, art_error *error) {
  for (size_t length; text && *(text += strspn(text, SPACES)); text += length) {
    length = strcspn(text, SPACES);
    if (!apply(draft, text, length, origin, error)) return false;
  }
  return true;
}

bool art_is_option(const char *argument) {
  return strncmp(argument, "-X", 2) == 0 || strncmp(argument, "-verbose:", 9) == 0;
}

bool options_parse(const art_config *config, heap_options *options, art_error *error) {
  option_draft draft = {.options = {
                            .target_utilization = 0.75,
                            .collector = all_collectors[0],
                            .gc_threads = UNSET_THREADS,
                            .trim_delay_ns = UNSET_DELAY_NS,
                            .background_delay_ns = 5 * SECOND,
                            .external_wait_bytes = GIB,
                            .long_pause_ns = 5 * MILLISECOND,
                            .long_cycle_ns = 100 * MILLISECOND,
                            .logs_explicit = true,
                        }};
  if (!apply_all(&draft, config->options, "", error) ||
      !apply_all(&draft, secure_getenv("ARTHEAP_OPTIONS"), " in ARTHEAP_OPTIONS", error)) {
    return false;
  }
  for (size_t i = 0; i < config->argument_count; i++) {
    const char *argument = config->arguments[i];
    if (!apply(&draft, argument, strlen(argument), "", error)) return false;
  }
  if (!options_settle(&draft, config->start_at_limit, error)) return false;
  *options = draft.options;
  return true;
}

// What a comparison holds artheap against: other programs that run the same workloads.
// Wrong usage ends the process, as in command_line.h.
#pragma once

#include "perf/compare/subject.h"

typedef struct {
  const char *name;
  words command;  // in which {limit} stands for the heap's limit in bytes
  words files;    // what it is made of, as far as can be told
  bool is_users;  // so it may also be another artlox, for the scripts
} peer;

enum { PEERS_MAX = 32 };

// Starts zeroed.
typedef struct {
  peer at[PEERS_MAX];
  size_t count;
  words missing;  // for each that was asked for and cannot run here, its name and why
} peer_list;

// Adds the known peers that have these names, or every one for "all". It starts each once, to see
// whether this machine has it.
void peers_add_known(arena *memory, peer_list *list, words names);

// `text` is NAME=COMMAND.
void peers_add_users(arena *memory, peer_list *list, const char *text);

// The known peers' names, for the help.
void peers_print_names(void);

bool peer_runs(const peer *who, const subject *s);

// `wanted` is the subject's request.
words peer_argv(arena *memory, const peer *who, const subject *s, request wanted,
                size_t limit_bytes);

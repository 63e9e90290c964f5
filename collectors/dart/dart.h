// Dart's collector, private to this folder. dart.c has its cycles, and compact.c the pause in which
// the old objects slide.
#pragma once

#include "collectors/cc/cc.h"
#include "region_space/slide.h"

typedef struct {
  cc cc;
  slider slider;
  bool may_slide;  // this cycle has yet to decide
  size_t slid_bytes;
} dart_state;

// With the world stopped, once the slider's survey is complete. Moves nothing if the system refuses
// it memory.
void dart_compact(engine_worker *w);

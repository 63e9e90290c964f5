// With the actors gone, the model knows exactly what is alive. Two full cycles must leave that, to
// the byte, and nothing else.
#pragma once

#include "tests/model/actor.h"

// For the fixture's thread. `other_bytes` are alive outside the world. Frees the shadows of the
// dead, and returns the bytes of the living.
size_t audit(world *w, size_t other_bytes);

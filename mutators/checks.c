#include "mutators/checks.h"

#include "base/error.h"

art_status misuse(mutator *m, art_status status, const char *call, const char *problem) {
  if (m->checker) m->checker->report(m, call, problem, NULL);
  fail(&m->error, status, "%s: %s", call, problem);
  return status;
}

void art_check(art_mutator *m, const void *object) {
  check_object(mutator_of(m), object, __func__, "the object");
}

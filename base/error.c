#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(art_error *error, art_status status, const char *format, ...) {
  if (!error) return false;
  error->status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

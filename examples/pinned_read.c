// Reads from a pipe straight into an object, with the thread blocked.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "artheap.h"

static ssize_t read_into(art_mutator *m, int fd, art_bytes *buffer) {
  art_pin *pin = art_pin_object(m, buffer);
  if (!pin) return -1;
  size_t capacity = buffer->array.length;
  art_block(m);
  ssize_t count = read(fd, buffer->at, capacity);
  art_unblock(m);
  art_unpin(m, pin);
  return count;
}

int main(void) {
  art_heap *heap = art_heap_create(&(art_config){.options = "-Xmx16m"}, NULL);
  art_mutator *m = heap ? art_attach(heap, NULL) : NULL;
  if (!m) return 1;
  int ends[2];
  if (pipe(ends) || write(ends[1], "hello", 5) != 5) return 1;

  art_root root = art_keep(m, art_new_array(m, art_bytes_type(heap), 16));
  if (!art_get(root) || read_into(m, ends[0], art_get(root)) != 5) return 1;
  uint32_t hash = art_identity_hash(m, art_get(root));
  art_collect(m, ART_FULL);

  art_bytes *buffer = art_get(root);
  puts((char *)buffer->at);
  bool intact = !memcmp(buffer->at, "hello", 6) && art_identity_hash(m, buffer) == hash;
  art_heap_destroy(heap);
  return !intact;
}

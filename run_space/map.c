#include "run_space/map.h"

// How full a run is, only the thread that allocates from it may read.
static char cell_of(const run_space *space, size_t index) {
  const run_chunk *chunk = &space->chunks[index];
  if (chunk->zygote_runs) return CELL_ZYGOTE;
  if (relaxed_load(&chunk->pins)) return CELL_PINNED;
  if (!(label_of(space->addresses, chunk_memory(space, index).start) & LABEL_WATCHED)) {
    return CELL_YOUNG;
  }
  return cell_of_old(chunk->runs_in_use, RUNS_PER_CHUNK);
}

void run_space_map(run_space *space, region_map *map) {
  for (size_t index = 0, count = relaxed_load(&space->high_water); index < count;) {
    lock(&space->lock, NULL);
    for (size_t end = MIN(index + CHUNKS_MAPPED_PER_LOCK, count); index < end; index++) {
      if (space->chunks[index].runs_in_use) region_map_set(map, index, cell_of(space, index));
    }
    unlock(&space->lock);
  }
}

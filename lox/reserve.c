#include "lox/reserve.h"

enum {
  LIMIT_SHARE = 64,       // the heap refuses to allocate with under a hundredth of it free,
  EXTRA_BYTES = 1 << 20,  // and frees room in regions of 256 KiB
  CRUMB_BYTES = 4096,
};

static bool add_piece(lox_vm *vm, size_t bytes) {
  lox_reserve *piece = art_new_array(vm->m, vm->types.reserve, bytes);
  if (!piece) return false;
  art_store(vm->m, piece, &piece->next, vm->reserve);
  vm->reserve = piece;
  return true;
}

void lox_reserve_take(lox_vm *vm) {
  if (vm->reserve) return;
  art_stats stats;
  art_heap_stats(vm->heap, &stats);
  size_t wanted = stats.limit_bytes / LIMIT_SHARE + EXTRA_BYTES;
  if (wanted > stats.limit_bytes / 4) wanted = stats.limit_bytes / 4;
  if (add_piece(vm, wanted)) return;

  // The heap is nearly full. Whatever is left here the program could take for good.
  for (size_t taken = 0; taken < wanted && add_piece(vm, CRUMB_BYTES);) taken += CRUMB_BYTES;
}

void lox_reserve_give_if_crowded(lox_vm *vm) {
  if (!vm->reserve) return;
  art_stats stats;
  art_heap_stats(vm->heap, &stats);
  if (stats.used_bytes > stats.limit_bytes / 2) vm->reserve = NULL;
}

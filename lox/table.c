#include "lox/table.h"

enum { MIN_CAPACITY = 4 };  // a power of two, like every capacity

// The key's entry, or the free one where it belongs. A quarter of them are always free.
static inline lox_entry *find(art_mutator *m, lox_table *table, const lox_string *key) {
  for (size_t i = key->hash;; i++) {
    lox_entry *entry = &table->entries[i & (table->array.length - 1)];
    const lox_string *found = art_load(m, &entry->key);
    if (found == key || !found) return entry;
  }
}

art_value lox_table_get(art_mutator *m, lox_table *table, const lox_string *key) {
  if (!table) return UNDEFINED;
  lox_entry *entry = find(m, table, key);
  return art_load(m, &entry->key) ? art_load_value(m, &entry->value) : UNDEFINED;
}

static void insert(art_mutator *m, lox_table *table, lox_string *key, art_value value) {
  lox_entry *entry = find(m, table, key);
  if (!art_load(m, &entry->key)) table->count++;
  art_store(m, table, &entry->key, key);
  art_store_value(m, table, &entry->value, value);
}

static lox_table *rehash(lox_vm *vm, lox_table *old, size_t capacity) {
  art_mutator *m = vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_old = art_keep(m, old);
  lox_table *table = new_array(vm, vm->types.table, capacity);
  old = art_get(kept_old);
  art_scope_close(m, scope);

  // Not memcpy: every slot goes through both barriers, even into a new object.
  for (size_t i = 0; old && i < old->array.length; i++) {
    lox_string *key = art_load(m, &old->entries[i].key);
    if (key) insert(m, table, key, art_load_value(m, &old->entries[i].value));
  }
  return table;
}

lox_table *lox_table_put(lox_vm *vm, lox_table *table, lox_string *key, art_value value) {
  art_mutator *m = vm->m;
  art_scope scope = art_scope_open(m);
  art_root kept_key = art_keep(m, key), kept_value = art_keep_value(m, value);
  if (!table || table->count >= table->array.length / 4 * 3) {
    table = rehash(vm, table, table ? 2 * table->array.length : MIN_CAPACITY);
  }
  insert(m, table, art_get(kept_key), art_get_value(kept_value));
  art_scope_close(m, scope);
  return table;
}

lox_table *lox_table_copy(lox_vm *vm, lox_table *table) {
  return table ? rehash(vm, table, table->array.length) : NULL;
}

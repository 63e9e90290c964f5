// Hash tables in the heap, from interned strings to values. NULL is the empty table, and nothing is
// ever removed. A key's hash comes from its characters, so a move changes nothing; a table keyed by
// identity would use art_identity_hash.
#pragma once

#include "lox/vm.h"

// The value, or UNDEFINED. Does not collect.
art_value lox_table_get(art_mutator *m, lox_table *table, const lox_string *key);

// Returns the table to use from now on, which is a new one if it had to grow. May collect.
lox_table *lox_table_put(lox_vm *vm, lox_table *table, lox_string *key, art_value value);

// A new table with the same entries. May collect.
lox_table *lox_table_copy(lox_vm *vm, lox_table *table);

// Attaching the heap's own thread. artheap.h has the calls for the program's.
#pragma once

#include "mutators/ledger.h"

// As art_attach, but the thread is not counted, and its stalls go to `ledger`.
mutator *attach_internal(art_heap *heap, stall_ledger *ledger);

// As art_detach, for a thread that may have left scopes open.
void detach_exiting(mutator *m);

// The same, without taking it as a sign that data has died.
void detach(mutator *m);

// Before detaching: check mode's report of a scope that is still open.
void detach_check_scopes(mutator *m);

// For one that is on no list. Ignores NULL.
void free_mutator(mutator *m);

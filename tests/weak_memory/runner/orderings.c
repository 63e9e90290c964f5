#include "tests/weak_memory/runner/orderings.h"

const needed_ordering needed_orderings[] = {
    // A thread shows its roots only once it is sure to see what was stored under the old stamp.
    {"counting", "threads_answer:lock:acquire+answer:update:acquire"},

    // A copy reaches another thread by the forwarding address, or by a healed slot.
    {"forwarding", "header_replace:swap:release"},
    {"forwarding", "header_replace:swap:acquire"},
    {"forwarding", "header_load:load:acquire"},
    {"forwarding", "heal:swap:release"},
    {"forwarding", "art_load_value:load:acquire"},
    // A tracer that works alone uses no atomics.
    {"forwarding", "threads_go_exclusive:lock:acquire"},
    {"forwarding", "unlock_and_release:unlock:release"},
    // The coordinator's state goes from one worker to the next.
    {"forwarding", "try_to_coordinate:store:release"},
    {"forwarding", "try_to_coordinate:update:acquire"},

    // Each way to store a reference, and each way to load one.
    {"publishing", "art_store_bits:store:release"},
    {"publishing", "store:store:release"},
    {"publishing", "barrier_swap:swap:release"},
    {"publishing", "art_load_value:load:acquire"},
    {"publishing", "barrier_load:load:acquire"},
    {"publishing", "visit:load:acquire"},

    // A log changes hands as its thread stops, or when it is flushed.
    {"remembering", "threads_block:unlock:release"},
    {"remembering", "lock_to_pause:lock:acquire"},
    {"remembering", "flush:lock:acquire"},
    {"remembering", "flush:unlock:release"},
    {"remembering", "remembered_set_take_flushed:lock:acquire"},
    {"remembering", "remembered_set_take_flushed:unlock:release"},
    {"remembering", "work_queue_splice:lock:acquire"},
    // Whoever finds the set sealed finds the trace open, and so does the next to store there.
    {"remembering", "leave_complete:swap:release"},
    {"remembering", "remembered_set_state:load:acquire"},
    {"remembering", "store:load:acquire"},

    // A pause.
    {"safepoints", "threads_block:unlock:release"},
    {"safepoints", "lock_to_pause:lock:acquire"},
    {"safepoints", "wait_for:lock:acquire"},
    {"safepoints", "unlock_and_release:unlock:release"},
    {"safepoints", "threads_unblock:lock:acquire"},
    // A handshake. The request travels both by the lock and by the count of answers.
    {"safepoints", "threads_post:unlock:release"},
    {"safepoints", "threads_answer:lock:acquire+answer:update:acquire"},
    {"safepoints", "answer:update:release"},
    {"safepoints", "threads_all_answered:load:acquire"},
    // No wake-up is lost.
    {"safepoints", "bell_wait:update:release"},
    {"safepoints", "bell_ring:load:acquire"},

    // A reader that cannot join sees every mark, and one that comes after the verdicts sees them.
    {"weak_reads", "termination_leave:update:release"},
    {"weak_reads", "end_burial:store:release"},
    {"weak_reads", "read_weakly:load:acquire"},
    // An ephemeron and its key meet.
    {"weak_reads", "wait_for_key:unlock:release"},
    {"weak_reads", "references_release_waiters:lock:acquire"},

    {NULL, NULL},
};

// Of the locks and the sequentially consistent atomics, only those of the five protocols are
// listed. The others that a survey can do without are counters and limits, locks that are taken
// inside another or by the coordinator alone, and the phase and the rest of the termination, whose
// news also travels by the thread list's lock, the work queue's, or the coordination.
//
// Something else orders these as well. None is on a fast path, so they stay, and each function is
// right without a proof about its callers.
const char *const spare_orderings[] = {
    // The lists are taken after the trace has ended, which orders all that tracers did.
    "add_found:swap:release+take_found:update:acquire",
    // These slots were set before the flip, or healed before the end of the trace. A later heal is
    // the coordinator's, of an object that was copied before that end.
    "peek:load:acquire+references_enqueue:update:acquire+watch_set_judge:load:acquire",
    // Unlike a store, a swap has just loaded the old value by dependency. So it sees the mark that
    // a sealed set gave that value, and does not take the slot for logged.
    "barrier_swap:load:acquire",
    NULL,
};

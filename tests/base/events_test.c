#include "base/events.h"

#include <criterion/criterion.h>

static void add_duration(const art_event *event, void *total_ns) {
  *(uint64_t *)total_ns += event->duration_ns;
}

Test(event_stream, subscriber_hears_only_the_kinds_that_it_asked_for) {
  event_stream stream;
  uint64_t pauses_ns = 0, all_ns = 0;
  events_init(&stream);
  events_subscribe(&stream, ALL_EVENTS, add_duration, &all_ns);
  events_subscribe(&stream, EVENT_BIT(ART_EVENT_PAUSE), add_duration, &pauses_ns);
  events_emit(&stream, &(art_event){.kind = ART_EVENT_PAUSE, .duration_ns = 1});
  events_emit(&stream, &(art_event){.kind = ART_EVENT_STALL, .duration_ns = 20});
  cr_assert(pauses_ns == 1 && all_ns == 21);
}

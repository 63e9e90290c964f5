#include "inspect/statistics.h"

static void count(const art_event *event, void *context) {
  statistics *totals = context;
  lock(&totals->lock, NULL);
  if (event->kind == ART_EVENT_CYCLE) {
    totals->cycles[event->cycle.kind]++;
    totals->copied_bytes += event->cycle.copied_bytes;
  } else {
    art_histogram_add(event->kind == ART_EVENT_PAUSE ? &totals->pauses : &totals->stalls,
                      event->duration_ns);
  }
  unlock(&totals->lock);
}

void statistics_subscribe(statistics *totals, event_stream *events) {
  totals->lock = LOCK_INITIALIZER;
  unsigned kinds =
      EVENT_BIT(ART_EVENT_CYCLE) | EVENT_BIT(ART_EVENT_PAUSE) | EVENT_BIT(ART_EVENT_STALL);
  events_subscribe(events, kinds, count, totals);
}

void statistics_read(statistics *totals, art_stats *stats) {
  lock(&totals->lock, NULL);
  stats->young_cycles = totals->cycles[ART_YOUNG];
  stats->full_cycles = totals->cycles[ART_FULL];
  stats->copied_bytes = totals->copied_bytes;
  stats->pauses = art_histogram_summary(&totals->pauses);
  stats->stalls = art_histogram_summary(&totals->stalls);
  unlock(&totals->lock);
}

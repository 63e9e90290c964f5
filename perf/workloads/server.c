// server: four threads answer requests on a schedule, from one table of records that all update.
//
// Nothing may collect while a lock is held. So its holder never stops for the collector, and a
// thread can wait for it without blocking.
#include <string.h>

#include "perf/harness/service.h"
#include "perf/workloads/workloads.h"

typedef struct {
  art_header header;
  art_slot payload;
  uint64_t key, version, balance;
} record;

static const art_type_spec record_spec = {
    .name = "record", .size = sizeof(record), ART_SLOTS(ART_FIELD(record, payload))};

typedef struct {
  const workload_types *types;
  art_handle *table;
  service service;
} server;

// Gives a key a new record, which carries on from its old one if it has one. May collect.
static bool update(art_mutator *m, server *s, unsigned key, unsigned amount, tally *t) {
  size_t length = service_payload_bytes(key);
  art_scope scope = art_scope_open(m);
  art_root kept = art_keep(m, art_new_array(m, s->types->bytes, length));
  record *fresh = art_get(kept) ? art_new(m, s->types->record) : NULL;
  art_bytes *payload = art_get(kept);
  art_scope_close(m, scope);
  if (!fresh) return false;
  fresh->key = key;
  art_store(m, fresh, &fresh->payload, payload);

  art_slots *table = art_handle_get(m, s->table);
  pthread_mutex_lock(service_lock(&s->service, key));
  const record *old = art_load(m, &table->at[key]);
  fresh->version = old ? old->version + 1 : 0;
  fresh->balance = old ? old->balance + amount : 0;
  memset(payload->at, (uint8_t)(key + fresh->version), length);
  art_store(m, table, &table->at[key], fresh);
  t->checksum += fresh->version;
  pthread_mutex_unlock(service_lock(&s->service, key));
  return true;
}

// Returns a line of the reply, or NULL. May collect.
static art_bytes *look_up(art_mutator *m, server *s, unsigned key, tally *t) {
  art_bytes *line = art_new_array(m, s->types->bytes, SERVER_LINE_BYTES);
  if (!line) return NULL;
  const art_slots *table = art_handle_get(m, s->table);
  pthread_mutex_lock(service_lock(&s->service, key));
  const record *r = art_load(m, &table->at[key]);
  const art_bytes *payload = art_load(m, &r->payload);
  memcpy(line->at, payload->at + service_payload_bytes(key) - SERVER_LINE_BYTES, SERVER_LINE_BYTES);
  line->at[0] -= (uint8_t)r->version;
  t->checksum += r->key;
  pthread_mutex_unlock(service_lock(&s->service, key));
  return line;
}

static bool answer(art_mutator *m, server *s, service_worker *w, art_root kept_reply, tally *t) {
  art_set(kept_reply, art_new_array(m, s->types->slots, SERVER_READS));
  if (!art_get(kept_reply)) return false;
  for (unsigned i = 0; i < SERVER_READS; i++) {
    art_bytes *line = look_up(m, s, rand_below(&w->rand, s->service.records), t);
    if (!line) return false;
    art_slots *reply = art_get(kept_reply);
    art_store(m, reply, &reply->at[i], line);
  }
  for (unsigned i = 0; i < SERVER_UPDATES; i++) {
    if (!update(m, s, rand_below(&w->rand, s->service.records), w->request, t)) return false;
  }
  const art_slots *reply = art_get(kept_reply);
  for (unsigned i = 0; i < SERVER_READS; i++) {
    const art_bytes *line = art_load(m, &reply->at[i]);
    t->checksum += line->at[0];
  }
  art_set(kept_reply, NULL);
  return true;
}

static bool serve(art_mutator *m, void *context, tally *t) {
  server *s = context;
  art_root reply = art_keep(m, NULL);
  service_worker w = service_join(&s->service);
  if (!art_handle_get(m, s->table)) return false;  // KN lets threads share nothing that changes
  for (; w.request < s->service.requests; w.request += SERVER_THREADS) {
    uint64_t due_ns = service_due_ns(&s->service, w.request);
    workload_sleep_until(m, due_ns);
    if (!answer(m, s, &w, reply, t)) return false;
    latency_lap(&t->latency, due_ns);
  }
  return true;
}

static void audit(art_mutator *m, const server *s, tally *t) {
  for (unsigned key = 0; key < s->service.records; key++) {
    const art_slots *table = art_handle_get(m, s->table);
    const record *r = art_load(m, &table->at[key]);
    t->checksum += r->balance * (r->key + 1);
    art_poll(m);
  }
}

static bool run(art_mutator *m, const workload_types *types, tally *t) {
  server s = {.types = types};
  service_init(&s.service, types->load);
  art_slots *table = art_new_array(m, types->slots, s.service.records);
  s.table = table ? art_handle_new(m, table, "table") : NULL;
  if (!s.table) return false;
  for (unsigned key = 0; key < s.service.records; key++) {
    if (!update(m, &s, key, 0, t)) return false;
  }

  art_block(m);
  workload_run_threads(types->heap, SERVER_THREADS, serve, &s, t);
  art_unblock(m);
  audit(m, &s, t);
  return true;
}

const heap_workload server_workload = {.record = &record_spec, .run = run};

// The twin of perf/workloads/server.c.

package main

import (
	"sync"
	"time"
)

const (
	serverThreads   = 4
	serverRecords   = 400_000
	serverLocks     = 1024
	minPayloadBytes = 128
	payloadSizes    = 257
	lineBytes       = 64
	serverRequests  = 200_000
	usualRatePerS   = 38_000
	reads           = 96
	updates         = 32

	// Time for the threads to start, so that their first requests are not late by that.
	headStart = 10 * time.Millisecond
)

type record struct {
	payload               []byte
	key, version, balance uint64
}

type server struct {
	table []*record
	locks [serverLocks]sync.Mutex
}

type worker struct {
	*server
	*tally
	reply *[reads]*[lineBytes]byte // as a local it would be on the stack
	rand  rand
}

func serverRate(l load) int {
	if l.ratePerS != 0 {
		return l.ratePerS
	}
	return l.scaled(usualRatePerS)
}

// Returns the new version.
func (s *server) update(key, amount int) uint64 {
	payload := make([]byte, minPayloadBytes+key%payloadSizes)
	fresh := &record{payload: payload, key: uint64(key)}
	lock := &s.locks[key%serverLocks]
	lock.Lock()
	defer lock.Unlock()
	if old := s.table[key]; old != nil {
		fresh.version, fresh.balance = old.version+1, old.balance+uint64(amount)
	}
	fill(payload, byte(fresh.key+fresh.version))
	s.table[key] = fresh
	return fresh.version
}

func (w *worker) lookUp(key int) *[lineBytes]byte {
	line := new([lineBytes]byte)
	lock := &w.locks[key%serverLocks]
	lock.Lock()
	defer lock.Unlock()
	found := w.table[key]
	copy(line[:], found.payload[len(found.payload)-lineBytes:])
	line[0] -= byte(found.version)
	w.checksum += found.key
	return line
}

func (w *worker) answer(request int) {
	w.reply = new([reads]*[lineBytes]byte)
	for i := range w.reply {
		w.reply[i] = w.lookUp(w.rand.below(len(w.table)))
	}
	for i := 0; i < updates; i++ {
		w.checksum += w.update(w.rand.below(len(w.table)), request)
	}
	for _, line := range w.reply {
		w.checksum += uint64(line[0])
	}
	w.reply = nil
}

func runServer(l load, t *tally) {
	s := &server{table: make([]*record, l.scaled(serverRecords))}
	for key := range s.table {
		s.update(key, 0)
	}
	requests, rate, start := l.scaled(serverRequests), time.Duration(serverRate(l)), now()
	t.addThreads(serverThreads, func(own *tally, number int) {
		w := worker{server: s, tally: own, rand: rand(number + 1)}
		for request := number; request < requests; request += serverThreads {
			due := start
			if !l.unpaced {
				due += headStart + time.Duration(request)*time.Second/rate
			}
			time.Sleep(due - now())
			w.answer(request)
			own.latency.lap(due)
		}
	})
	for _, r := range s.table {
		t.checksum += r.balance * (r.key + 1)
	}
}

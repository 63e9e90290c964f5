package main

import (
	"math/bits"
	"time"
)

var epoch = time.Now()

// One reading of the monotonic clock, where time.Now takes two.
func now() time.Duration {
	return time.Since(epoch)
}

// What one goroutine did, or several together.
type tally struct {
	checksum uint64
	latency  latency
}

// Calls body on count new goroutines, numbered from 0, and adds what they did.
func (t *tally) addThreads(count int, body func(own *tally, number int)) {
	done := make(chan *tally)
	for i := 0; i < count; i++ {
		go func(number int) {
			own := new(tally)
			body(own, number)
			done <- own
		}(i)
	}
	for i := 0; i < count; i++ {
		own := <-done
		t.checksum += own.checksum
		t.latency.merge(&own.latency)
	}
}

const (
	stepBits = 6
	steps    = 1 << stepBits
)

// How long units of work took, in art_histogram's buckets. Adding allocates nothing.
type latency struct {
	count, over1ms, late int
	max, total           time.Duration
	buckets              [(64 - stepBits) * steps]int
}

// Ends a unit that began at start, and returns the start of the next.
func (l *latency) lap(start time.Duration) time.Duration {
	took := now() - start
	shift := bits.Len64(uint64(took) >> (stepBits + 1))
	l.buckets[shift*steps+int(took>>shift)]++
	l.count++
	l.total += took
	if took > l.max {
		l.max = took
	}
	if took > time.Millisecond {
		l.over1ms++
	}
	return start + took
}

func (l *latency) merge(other *latency) {
	for i := range l.buckets {
		l.buckets[i] += other.buckets[i]
	}
	l.count += other.count
	l.over1ms += other.over1ms
	l.late += other.late
	l.total += other.total
	if other.max > l.max {
		l.max = other.max
	}
}

func (l *latency) percentile(perMille int) time.Duration {
	rank, bucket := (l.count*perMille+999)/1000, 0
	for seen := l.buckets[0]; seen < rank; seen += l.buckets[bucket] {
		bucket++
	}
	middle := time.Duration(bucket)
	if shift := bucket/steps - 1; shift > 0 {
		middle = time.Duration(steps+bucket%steps)<<shift + 1<<(shift-1)
	}
	if rank >= l.count || middle > l.max {
		return l.max
	}
	return middle
}

func (l *latency) summary() map[string]any {
	us := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
	return map[string]any{
		"count":    l.count,
		"p50":      us(l.percentile(500)),
		"p99":      us(l.percentile(990)),
		"p999":     us(l.percentile(999)),
		"max":      us(l.max),
		"total":    us(l.total),
		"over_1ms": l.over1ms,
		"late":     l.late,
	}
}

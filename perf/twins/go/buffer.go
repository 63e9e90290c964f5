// The twin of perf/workloads/buffer.c.

package main

const (
	windowSlots  = 200_000
	messages     = 4_000_000
	messageBytes = 1024
)

// By doubling, as bytes.Repeat does: the compiler would leave a plain loop at a byte a step.
func fill(bytes []byte, value byte) {
	bytes[0] = value
	for done := 1; done < len(bytes); done *= 2 {
		copy(bytes[done:], bytes[:done])
	}
}

func runBuffer(l load, t *tally) {
	window := make([]*[messageBytes]byte, l.scaled(windowSlots))
	lap := now()
	for i, count := 0, l.scaled(messages); i < count; i++ {
		message := new([messageBytes]byte)
		fill(message[:], byte(i))
		slot := &window[i%len(window)]
		if oldest := *slot; oldest != nil {
			t.checksum += uint64(oldest[messageBytes-1])
		}
		*slot = message
		lap = t.latency.lap(lap)
	}
}

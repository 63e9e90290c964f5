// The twin of perf/workloads/cache.c.

package main

const (
	cacheBuckets     = 1 << 19
	cacheKeys        = 1_000_000
	batches          = 200_000
	lookupsPerBatch  = 100
	lookupsPerUpdate = 5
	requestBytes     = 64
	minValueBytes    = 16
	valueSizes       = 241
)

type entry struct {
	next  *entry
	key   uint64
	value []byte
}

type cache struct {
	table   []*entry
	request *[requestBytes]byte // a root, although nothing reads it
	keys    int
	rand    rand
}

func (c *cache) newValue(firstByte int) []byte {
	value := make([]byte, minValueBytes+c.rand.below(valueSizes))
	value[0] = byte(firstByte)
	return value
}

func (c *cache) bucket(key int) **entry {
	return &c.table[key&(len(c.table)-1)]
}

func (c *cache) lookUp(i int) uint64 {
	key := c.rand.below(c.rand.below(c.keys) + 1)
	c.request = new([requestBytes]byte)
	e := *c.bucket(key)
	for e.key != uint64(key) {
		e = e.next
	}
	found := uint64(len(e.value)) + uint64(e.value[0])
	if i%lookupsPerUpdate == 0 {
		e.value = c.newValue(i)
	}
	return found
}

func runCache(l load, t *tally) {
	c := cache{table: make([]*entry, cacheBuckets>>l.halvings()), keys: l.scaled(cacheKeys), rand: 1}
	for key := 0; key < c.keys; key++ {
		*c.bucket(key) = &entry{*c.bucket(key), uint64(key), c.newValue(key)}
	}
	lap := now()
	for batch, count := 0, l.scaled(batches); batch < count; batch++ {
		for i := 0; i < lookupsPerBatch; i++ {
			t.checksum += c.lookUp(batch*lookupsPerBatch + i)
		}
		lap = t.latency.lap(lap)
	}
}

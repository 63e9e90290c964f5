package main

import "testing"

// The counts follow from docs/workloads.md at scale 1/256, and leave out the few tables.
func TestEveryNamedObjectIsOnTheHeap(t *testing.T) {
	const treeNodes = (1<<14 - 1) + (1<<13 - 1) + 5<<17 - (1<<12 + 1<<10 + 1<<8 + 1<<6 + 1<<4)
	const tables = 32
	for name, objects := range map[string]float64{
		"trees":  treeNodes,
		"buffer": 15_625,
		"cache":  2*3906 + 78_100 + 78_100/5,
		"frames": 2*3*(1000+1200*12) + 120,
		"server": 2*1563 + 781*(1+96+2*32),
	} {
		var total tally
		run := func() { workloads[name](load{scale: 1.0 / 256, unpaced: true}, &total) }
		if made := testing.AllocsPerRun(1, run); made < objects || made > objects+tables {
			t.Errorf("%s made %.0f objects, not %.0f", name, made, objects)
		}
	}
}

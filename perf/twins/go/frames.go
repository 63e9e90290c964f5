// The twin of perf/workloads/frames.c.

package main

import (
	"log"
	"math"
	"time"
)

const (
	frameCount      = 1200
	framesPerSecond = 120
	panelDepth      = 9
	textBytes       = 32
	scenePanels     = 1000
	droppedPanels   = 10
	replacedPanels  = 2
	walkedPanels    = 20
	framesPerBitmap = 10
	bitmapCount     = frameCount / framesPerBitmap
	keptBitmaps     = 16
	bitmapStrides   = 256
	strideBytes     = 4096
)

type view struct {
	left, right *view
	text        *[textBytes]byte
	id          uint64
}

func panel(depth int, id uint64) *view {
	var left, right *view
	if depth > 0 {
		left, right = panel(depth-1, 2*id), panel(depth-1, 2*id+1)
	}
	text := &[textBytes]byte{byte(id)}
	return &view{left, right, text, id}
}

func (v *view) walk() uint64 {
	sum := v.id + uint64(v.text[0])
	if v.left == nil {
		return sum
	}
	return sum + v.left.walk() + v.right.walk()
}

type app struct {
	scene          []*view
	bitmaps        [keptBitmaps][]byte
	depth, strides int
	rest           load // what is left of the scale once the panels have been halved
	rand           rand
}

func newApp(l load) *app {
	halvings := l.halvings()
	if math.Ldexp(l.scale, halvings) > 1 {
		halvings--
	}
	a := &app{depth: panelDepth - halvings, strides: l.scaled(bitmapStrides), rand: 1}
	a.rest.scale = math.Ldexp(l.scale, halvings)
	a.scene = make([]*view, a.rest.scaled(scenePanels))
	for k := range a.scene {
		a.scene[k] = panel(a.depth, uint64(k+1))
	}
	return a
}

func pixel(serial, stride int) byte {
	return byte(1 + (serial+stride)%255)
}

func (a *app) paintBitmap(serial int) {
	bitmap := make([]byte, a.strides*strideBytes)
	a.bitmaps[serial%keptBitmaps] = bitmap
	for i := 0; i < a.strides; i++ {
		bitmap[i*strideBytes] = pixel(serial, i)
	}
}

func (a *app) checkBitmaps() {
	for serial := bitmapCount - keptBitmaps; serial < bitmapCount; serial++ {
		for i := 0; i < a.strides; i++ {
			if a.bitmaps[serial%keptBitmaps][i*strideBytes] != pixel(serial, i) {
				log.Fatalf("bitmap %d lost a byte", serial)
			}
		}
	}
}

func (a *app) draw(frame int) (sum uint64) {
	for i := a.rest.scaled(droppedPanels); i > 0; i-- {
		sum += panel(a.depth, uint64(frame)).walk()
	}
	for i := a.rest.scaled(replacedPanels); i > 0; i-- {
		a.scene[a.rand.below(len(a.scene))] = panel(a.depth, uint64(frame))
	}
	for i := a.rest.scaled(walkedPanels); i > 0; i-- {
		sum += a.scene[a.rand.below(len(a.scene))].walk()
	}
	if frame%framesPerBitmap == 0 {
		a.paintBitmap(frame / framesPerBitmap)
	}
	return sum
}

func runFrames(l load, t *tally) {
	a := newApp(l)
	firstDue := now()
	for frame := 0; frame < frameCount; frame++ {
		due := firstDue + time.Duration(frame)*time.Second/framesPerSecond
		if l.unpaced {
			due = now()
		}
		time.Sleep(due - now())
		t.checksum += a.draw(frame)
		if t.latency.lap(due)-due > time.Second/framesPerSecond {
			t.latency.late++
		}
	}
	a.checkBitmaps()
}

package main

import (
	"errors"
	"math"
	"math/big"
	"strconv"
)

const minScale = 0.001

// How hard a workload is driven. docs/workloads.md defines what a scale does to each.
type load struct {
	scale    float64
	ratePerS int // 0 for the definition's
	unpaced  bool
}

func (l *load) setScale(text string) error {
	l.scale = 0
	if fraction, ok := new(big.Rat).SetString(text); ok {
		l.scale, _ = fraction.Float64()
	}
	if l.scale < minScale || l.scale > 1 {
		return errors.New("a scale is from 0.001 to 1")
	}
	return nil
}

func (l *load) setRate(text string) (err error) {
	if l.unpaced = text == "max"; l.unpaced {
		return nil
	}
	if l.ratePerS, err = strconv.Atoi(text); err != nil || l.ratePerS < 1 {
		return errors.New("a rate is a number from 1, or max")
	}
	return nil
}

func (l load) scaled(count int) int {
	return int(math.Max(1, math.Round(float64(count)*l.scale)))
}

// How often a size must be halved to fit the scale.
func (l load) halvings() int {
	return -math.Ilogb(l.scale)
}

// The workloads' random numbers: one linear congruential sequence, the same in every language.
type rand uint64

func (x *rand) below(bound int) int {
	*x = *x*6364136223846793005 + 1442695040888963407
	return int(uint32(*x>>33) % uint32(bound))
}

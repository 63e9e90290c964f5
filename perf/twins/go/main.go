// twin-go is `artgc run` for Go's collector, which GOGC and GOMEMLIMIT set up. It always prints
// JSON, and leaves the checksum for `artgc compare` to judge.
//
// Go keeps an object on the stack if it can see every use. Each object of a workload is either
// returned by a recursive function or stored through a pointer, and so is on the heap;
// objects_test.go counts them.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	usage = "Usage: twin-go trees|buffer|cache|frames|server\n" +
		"       [--threads N] [--scale X] [--rate N|max] [--json]"
	statusUsage = 2
	maxThreads  = 256
)

var workloads = map[string]func(load, *tally){
	"trees":  runTrees,
	"buffer": runBuffer,
	"cache":  runCache,
	"frames": runFrames,
	"server": runServer,
}

type request struct {
	workload string
	threads  int
	load     load
}

func parse(arguments []string) request {
	r := request{load: load{scale: 1}}
	flags := flag.NewFlagSet("twin-go", flag.ExitOnError)
	flags.Usage = func() { fmt.Fprintln(os.Stderr, usage) }
	flags.Bool("json", true, "")
	flags.IntVar(&r.threads, "threads", 1, "")
	flags.Func("scale", "", r.load.setScale)
	flags.Func("rate", "", r.load.setRate)
	// Options may come on both sides of the workload. On an error Parse ends the process.
	for flags.Parse(arguments) == nil && flags.NArg() > 0 {
		r.workload += flags.Arg(0)
		arguments = flags.Args()[1:]
	}
	if workloads[r.workload] == nil || r.threads < 1 || r.threads > maxThreads {
		flags.Usage()
		os.Exit(statusUsage)
	}
	return r
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		log.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// Not from getrusage, whose figure survives exec and may be that of whoever started us.
func peakResidentBytes() int64 {
	status, err := os.ReadFile("/proc/self/status")
	var kib int64
	if err == nil {
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		_, err = fmt.Sscan(rest, &kib)
	}
	if err != nil {
		log.Fatal(err)
	}
	return kib * 1024
}

func main() {
	r := parse(os.Args[1:])
	var total tally
	startCPU, start := cpuTime(), now()
	total.addThreads(r.threads, func(t *tally, _ int) { workloads[r.workload](r.load, t) })
	wall, cpu := now()-start, cpuTime()-startCPU

	result := map[string]any{
		"workload":       r.workload,
		"collector":      "Go " + strings.TrimPrefix(runtime.Version(), "go"),
		"threads":        r.threads,
		"scale":          r.load.scale,
		"checksum":       strconv.FormatUint(total.checksum, 10),
		"wall_s":         wall.Seconds(),
		"cpu_s":          cpu.Seconds(),
		"limit_bytes":    debug.SetMemoryLimit(-1),
		"peak_rss_bytes": peakResidentBytes(),
		"latency_us":     total.latency.summary(),
	}
	if r.workload == "server" && r.load.unpaced {
		// All were due at the start, so the longest took as long as all together.
		result["sustained_per_s"] = float64(total.latency.count) / total.latency.max.Seconds()
	} else if r.workload == "server" {
		result["rate_per_s"] = serverRate(r.load)
	}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		log.Fatal(err)
	}
}

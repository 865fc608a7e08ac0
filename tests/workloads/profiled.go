// Writes each of Go's kinds of profiles into the current folder.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte
var sum uint64

func mix(value uint64) uint64 { return (value ^ value>>7) * 0x9e3779b97f4a7c15 }

//go:noinline
func checksum(rounds int) {
	value := sum + 1
	for i := 0; i < rounds; i++ {
		value = mix(mix(value))
	}
	sum = value
}

//go:noinline
func remember(size int) { kept = append(kept, make([]byte, size)) }

//go:noinline
func serve(route string, requests int) {
	pprof.Do(context.Background(), pprof.Labels("route", route), func(context.Context) {
		for i := 0; i < requests; i++ {
			checksum(1000000)
			remember(4096)
		}
	})
}

func contend() {
	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			lock.Lock()
			time.Sleep(5 * time.Millisecond)
			lock.Unlock()
			group.Done()
		}()
	}
	group.Wait()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(kind string) *os.File {
	file, err := os.Create(kind + ".pb.gz")
	check(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	check(pprof.StartCPUProfile(create("cpu")))
	serve("/search", 75)
	serve("/cart", 25)
	pprof.StopCPUProfile()
	contend()
	runtime.GC()
	for _, kind := range []string{"heap", "mutex", "block", "goroutine"} {
		check(pprof.Lookup(kind).WriteTo(create(kind), 0))
	}
}

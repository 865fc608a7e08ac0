// Runs short goroutines on reused stacks, which read the clock through the vdso on the thread's own stack.
package main

import "time"

var sink int

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		for i := 0; i < 20000; i++ {
			sink += i
		}
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	done := make(chan int)
	for round, start := 0, time.Now(); time.Since(start) < 200*time.Millisecond; round++ {
		for i := 0; i < 8; i++ {
			go func(depth int) {
				for j := 0; j < 200; j++ {
					sink += time.Now().Nanosecond()
				}
				done <- descend(depth)
			}(round % 200)
		}
		for i := 0; i < 8; i++ {
			<-done
		}
	}
}

// Two levels of inlined calls, a method and a closure. It is never run.
package main

type book struct{ total uint64 }

func mix(value uint64) uint64 { return (value ^ value>>7) * 0x9e3779b97f4a7c15 }

func stir(value uint64) uint64 { return mix(value) + mix(value+1) }

//go:noinline
func (b *book) audit(rounds int) {
	for i := 0; i < rounds; i++ {
		b.total = stir(b.total)
	}
}

func main() {
	b := &book{}
	go func() { b.audit(5) }()
	println(b.total)
}

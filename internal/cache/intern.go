package cache

import "sync"

// maxInterned bounds the table. Emptying it costs only one more copy of each string.
const maxInterned = 1 << 14

var interned = struct {
	sync.Mutex
	strings map[string]string
}{strings: map[string]string{}}

// intern returns one shared copy of a string that many objects have.
func intern[S ~string](s S) S {
	interned.Lock()
	defer interned.Unlock()
	if first, found := interned.strings[string(s)]; found {
		return S(first)
	}
	if len(interned.strings) == maxInterned {
		clear(interned.strings)
	}
	interned.strings[string(s)] = string(s)
	return s
}

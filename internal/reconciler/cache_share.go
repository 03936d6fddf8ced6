package reconciler

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	sharedStrings sharer[string, string]
	sharedTimes   sharer[metav1.Time, *metav1.Time]
)

func intern[S ~string](s S) S { return S(sharedStrings.share(string(s), string(s))) }

func internTime(t *metav1.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return sharedTimes.share(*t, t)
}

// mostShared bounds a sharer. Forgetting costs only one more copy of each value.
const mostShared = 1 << 14

// sharer hands out one value for each key. Nobody may change a value that it has seen.
type sharer[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (s *sharer[K, V]) share(key K, value V) V {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, found := s.values[key]; found {
		return first
	}
	if s.values == nil || len(s.values) == mostShared {
		s.values = map[K]V{}
	}
	s.values[key] = value
	return value
}

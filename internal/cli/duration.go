package cli

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// spanFlag is a positive length of time that may also count days, as in 30d or 1d12h.
type spanFlag struct {
	time.Duration
	written string
}

var daysFirst = regexp.MustCompile(`^(?:(\d+)d)?(\d.*)?$`)

func (s *spanFlag) String() string { return s.written }
func (s *spanFlag) Type() string   { return "duration" }

func (s *spanFlag) Set(value string) error {
	const day = 24 * time.Hour
	invalid := errors.New("write a length of time above zero, such as 90m, 12h or 7d")
	parts := daysFirst.FindStringSubmatch(strings.ToLower(strings.TrimSpace(value)))
	if parts == nil {
		return invalid
	}
	days, daysErr := strconv.ParseInt(cmp.Or(parts[1], "0"), 10, 64)
	rest, restErr := time.ParseDuration(cmp.Or(parts[2], "0"))
	if daysErr != nil || restErr != nil || days > int64((math.MaxInt64-rest)/day) || days == 0 && rest == 0 {
		return invalid
	}
	s.Duration, s.written = time.Duration(days)*day+rest, value
	return nil
}

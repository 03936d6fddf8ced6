package schedule

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.
)

// zoneName rejects names that only some machines can load, such as localtime,
// posix/Europe/Berlin, or europe/berlin on a file system that ignores case.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*){0,2}$`)

var zoneWord = regexp.MustCompile(`[a-z]+`)

// LoadZone returns the IANA time zone of that name. No name means UTC.
func LoadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if zone, ok := lookUpZone(name); ok {
		return zone, nil
	}
	if strings.EqualFold(name, "Local") {
		return nil, fmt.Errorf("%q differs from machine to machine; "+
			"use an IANA name, such as Europe/Berlin or UTC", name)
	}
	if guess, ok := guessZone(name); ok {
		return nil, fmt.Errorf("unknown time zone %q; did you mean %s?", name, guess)
	}
	return nil, fmt.Errorf("unknown time zone %q; "+
		"use an IANA name, such as Europe/Berlin, America/New_York or UTC", name)
}

func lookUpZone(name string) (*time.Location, bool) {
	if name == "Local" || !zoneName.MatchString(name) {
		return nil, false
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil
}

// guessZone suggests a zone for a name with the wrong case, with spaces, or without its region.
func guessZone(name string) (string, bool) {
	joined := strings.Join(strings.Fields(name), "_")
	titled := zoneWord.ReplaceAllStringFunc(strings.ToLower(joined), func(word string) string {
		return strings.ToUpper(word[:1]) + word[1:]
	})
	guesses := []string{joined, titled, strings.ToUpper(joined)}
	for _, region := range []string{"Europe", "America", "Asia", "Australia", "Africa", "Pacific"} {
		guesses = append(guesses, region+"/"+titled)
	}
	for _, guess := range guesses {
		if _, ok := lookUpZone(guess); ok {
			return guess, true
		}
	}
	return "", false
}

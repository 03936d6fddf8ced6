package v1alpha1

import "fmt"

// NoChangesMessage is the message of a Stack that is in sync.
const NoChangesMessage = "No changes detected"

// Total is the number of findings.
func (t Tally) Total() int32 { return t.Added + t.Removed + t.Changed }

// Sentence gives the counts as "2 additions, 0 deletions, and 1 change".
func (t Tally) Sentence() string {
	return fmt.Sprintf("%s, %s, and %s", counted(t.Added, "addition"), counted(t.Removed, "deletion"), counted(t.Changed, "change"))
}

func counted(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

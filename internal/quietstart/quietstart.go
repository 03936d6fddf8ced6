// Package quietstart keeps the program from questioning the terminal as it starts.
//
// Pulumi's SDK links Bubble Tea, whose init asks the terminal for its colours.
// That swallows what was typed ahead, and waits five seconds where nothing
// answers. It leaves a dumb terminal alone, so TERM says dumb until Restore.
//
// Go initializes ready packages in the order of their paths. This one imports
// only syscall and sorts before time, so it runs before os and all that needs os.
package quietstart

import "syscall"

var term, hadTerm = syscall.Getenv("TERM")

func init() { _ = syscall.Setenv("TERM", "dumb") }

// Restore puts TERM back.
func Restore() {
	if hadTerm {
		_ = syscall.Setenv("TERM", term)
	} else {
		_ = syscall.Unsetenv("TERM")
	}
}

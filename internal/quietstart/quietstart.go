// Package quietstart keeps the program from querying the terminal at startup.
//
// Pulumi's SDK links Bubble Tea, whose init queries the terminal's colours. That discards
// input that was typed ahead, and waits five seconds if the terminal does not reply. It
// skips the query for TERM=dumb, so this package sets that until Restore is called.
//
// Go initializes packages whose imports are ready in the order of their paths. This one imports
// only syscall and sorts before time, so it runs before os and every package that imports os.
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

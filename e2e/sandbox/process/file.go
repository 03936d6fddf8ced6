package process

import "os"

// WriteFile replaces a file in one step, so that a running program never reads half of it.
func WriteFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

package process

import (
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile replaces a file in one step, so that a running program never reads half of it.
func WriteFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// ReadTree maps the path of each file under the folders to its content.
func ReadTree(folders ...string) (map[string]string, error) {
	files := map[string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			files[path] = string(content)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

package main

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const checksumsFile = "checksums.txt"

// entry is a file, a symbolic link, or a folder if its name ends in a slash.
type entry struct {
	name string
	mode int64
	data []byte
	link string
}

// writeTar records no time and no owner, so the same entries give the same bytes.
func writeTar(w io.Writer, entries []entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.data)), Linkname: e.link, ModTime: time.Unix(0, 0)}
		if e.link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (r release) writeArchives(platforms []string) error {
	for _, platform := range platforms {
		entries, err := r.contents(platform, "")
		if err != nil {
			return err
		}
		license, err := r.license("")
		if err != nil {
			return err
		}
		entries = append(entries, entry{name: "kubectl-drift", mode: 0o777, link: "plumbline"}, license)
		name := fmt.Sprintf("plumbline_%s_%s.tar.gz", r.version, strings.ReplaceAll(platform, "-", "_"))
		if err := r.create(name, func(w io.Writer) error {
			compressed := gzip.NewWriter(w)
			return errors.Join(writeTar(compressed, entries), compressed.Close())
		}); err != nil {
			return err
		}
	}
	return r.create(checksumsFile, r.writeChecksums)
}

// writeChecksums covers every file of the release, in sha256sum's format.
func (r release) writeChecksums(w io.Writer) error {
	files, err := os.ReadDir(r.dist)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.IsDir() || file.Name() == checksumsFile {
			continue
		}
		data, err := os.ReadFile(filepath.Join(r.dist, file.Name()))
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%x  %s\n", sha256.Sum256(data), file.Name()); err != nil {
			return err
		}
	}
	return nil
}

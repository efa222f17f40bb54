// Package fsutil reads a file from a directory that the caller was given.
package fsutil

import (
	"errors"
	"io"
	"io/fs"
)

// ReadRegularFile returns a regular file, truncated to limit+1 bytes.
func ReadRegularFile(fsys fs.FS, name string, limit int) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() { // opening a pipe could block indefinitely
		return nil, errors.New("the path is not a regular file")
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)+1))
}

// Package integration tests the public API across packages, from the bytes of a file to rendered output.
package integration

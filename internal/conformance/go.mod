module github.com/gco-io/gcoslurm/internal/conformance

go 1.26.0

require (
	github.com/gco-io/gcoslurm v0.0.0
	golang.org/x/sys v0.51.0
)

require github.com/google/go-cmp v0.7.0 // indirect

replace github.com/gco-io/gcoslurm => ../..

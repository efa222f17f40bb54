// Package slurmconfig owns the helm.slurm block of GCO's cdk.json: its types,
// defaults, fixed names and rules.
//
// [Parse] reads a file, [Merge] layers files, and [Document.Resolve] turns them
// into a [Config] or into [Diagnostics] with the position, cause and fix of
// every error. A Config built in Go starts from [Default] and gets the same
// checks from [Validate]. [Normalize] gives the long form that is rendered.
//
// Everything here is pure and safe for concurrent use.
package slurmconfig

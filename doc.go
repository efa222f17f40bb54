// Package gcoslurm turns GCO's helm.slurm block into what is deployed, or
// reports why it cannot be deployed: with the position, the cause and the fix.
//
// [Build] takes files to rendered, quota-checked chart values in one call, and
// [Lint] returns only the diagnostics. They join four packages that also work alone:
// slurmconfig (the block), render (what it deploys), quota (whether that is
// admitted) and confmap (Slurm's own files).
//
// Everything here is pure and safe for concurrent use.
package gcoslurm

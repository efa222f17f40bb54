// Package confmap reads, writes and checks Slurm's configuration files.
//
// [Parse] reads slurm.conf, or another [Kind] of file,
// by Slurm's own rules, and [Check] reports what the daemons of
// a Slurm release reject, ignore or misread. [CheckAll] also checks a
// cluster's files against each other, and [CheckLua] a script. A [File] built in memory gets
// the same checks. [Map] overlays settings, and [FormatValue] quotes a value so
// that Slurm reads it unchanged.
package confmap

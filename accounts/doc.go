// Package accounts converges Slurm's accounts, users, QOS, remote licenses and
// reservations to the state that a block declares.
//
// [Plan] compares the block with a recorded [State] and returns the commands that remove the
// difference. [EncodeJobInput] serializes the same tables and steps for the accounts Job, which
// compares them with the live cluster, so the mapping from keys to arguments exists only here.
//
// All functions are pure and safe for concurrent use.
package accounts

package slurmconfig

// UnsupportedFeatures exposes the table to the external tests.
var UnsupportedFeatures = unsupportedFeatures

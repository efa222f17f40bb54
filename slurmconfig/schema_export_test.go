package slurmconfig

// The plans that the schema and the reference are made from.
var BlockPlan, QuotaPlan = plan, quotaPlan

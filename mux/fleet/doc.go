// Package fleet looks after long-lived agents, whoever started them: it lists and
// watches them, and has a worker carry messages and jobs to them.
package fleet

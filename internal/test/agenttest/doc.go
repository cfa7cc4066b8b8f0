// Package agenttest holds the tests that run the real agent programs. They
// have the build tag agents, and `make test-agents` runs them.
package agenttest

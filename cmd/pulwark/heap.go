package main

import "runtime"

// roomForGarbage lets the heap grow by this much more between collections, until the function that
// it returns is called. Rego makes much garbage and keeps little, so by default the collector
// would take a third of the time. The pages are never touched, and so cost no memory.
func roomForGarbage(bytes int) (release func()) {
	ballast := make([]byte, bytes)
	return func() { runtime.KeepAlive(ballast) }
}

// Package awake keeps the computer from going to sleep while work goes on.
package awake

import "sync"

var held struct {
	sync.Mutex
	count         int
	cancelRequest func() // nil if the system has granted no request
}

// Hold keeps the computer awake until release is called, which may be done
// more than once. Holds that overlap share one request, which the system shows
// with the first one's reason. Where the system refuses, nothing happens.
func Hold(why string) (release func()) {
	held.Lock()
	defer held.Unlock()
	held.count++
	if held.cancelRequest == nil {
		held.cancelRequest = request(why)
	}
	return sync.OnceFunc(func() {
		held.Lock()
		defer held.Unlock()
		held.count--
		if held.count == 0 && held.cancelRequest != nil {
			held.cancelRequest()
			held.cancelRequest = nil
		}
	})
}

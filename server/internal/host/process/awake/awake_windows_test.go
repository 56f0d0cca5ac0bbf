package awake

import "testing"

func TestTheSystemTakesTheRequest(t *testing.T) {
	release := Hold("a test")
	if held.cancelRequest == nil {
		t.Error("the power request was refused")
	}
	release()
	if held.cancelRequest != nil {
		t.Error("the power request outlived its hold")
	}
}

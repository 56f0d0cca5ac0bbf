//go:build !headless

package link

import (
	"deskhand/assets"
	"deskhand/server/control"
)

// Condition is the state of the app, as an icon and in a few words.
func (l *Link) Condition() (assets.Variant, string) {
	status := l.Status
	switch {
	case l.Failure != nil, FailedToStart(status):
		return assets.Unhealthy, "Could not start"
	case status.State == "":
		return assets.Stopped, "Starting"
	case status.WaitingApprovals > 0:
		return assets.Waiting, "Waiting for you"
	case status.State == control.StateStopped:
		return assets.Stopped, "Stopped"
	case status.Input.Driver != "" && !status.Input.Stopped:
		return assets.Driving, "An agent is driving"
	case status.Health.Level != control.Healthy:
		return assets.Unhealthy, "Needs attention"
	case status.Notices > 0:
		return assets.Waiting, "Files were deleted"
	case status.Input.Stopped:
		return assets.Running, "Input is stopped"
	}
	return assets.Running, "Running"
}

// FailedToStart reports whether the server is stopped by a fault, and not by the user.
func FailedToStart(status control.Status) bool {
	return status.State == control.StateStopped && status.Health.Level == control.Unhealthy
}

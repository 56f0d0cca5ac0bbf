package desktop

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (d inputSwitch) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "POST /input/stop",
		Summary: "Stop all mouse and keyboard input from agents",
	}, func(*http.Request) (control.Input, error) {
		d.stop()
		return d.state(), nil
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /input/resume",
		Summary: "Let agents send input again",
	}, func(*http.Request) (control.Input, error) {
		d.resume()
		return d.state(), nil
	})
}

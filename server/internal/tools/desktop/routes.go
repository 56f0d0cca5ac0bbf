package desktop

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (s inputSwitch) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "POST /input/stop",
		Summary: "Stop all mouse and keyboard input from agents",
	}, func(*http.Request) (control.Input, error) {
		s.stop()
		return s.state(), nil
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /input/resume",
		Summary: "Let agents send input again",
	}, func(*http.Request) (control.Input, error) {
		s.resume()
		return s.state(), nil
	})
}

package server

import (
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/tool"
)

// Routes lists the routes of the operator's API.
func (s *Server) Routes() []api.Route { return s.operator.Routes() }

// Tools lists the built-in tools.
func (s *Server) Tools() []*tool.Tool { return s.shared.Catalog.All() }

package server

import "deskhand/server/internal/core/api"

// Routes lists the routes of the operator's API.
func (s *Server) Routes() []api.Route { return s.operator.Routes() }

package system

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
)

type software struct {
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"`
	Publisher string `json:"publisher,omitempty"`
	Source    string `json:"source"` // what installed it
}

func listSoftware(ctx context.Context, args Search) (*tool.Result, error) {
	all, err := installed(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s software) bool { return !args.finds(s.Name) })
	slices.SortFunc(all, func(a, b software) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)),
			strings.Compare(a.Version, b.Version))
	})
	return paged("programs", slices.Compact(all), args.Paging), nil
}

type service struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	State       string `json:"state"` // running, stopped, failed, or the system's own word
	PID         int    `json:"pid,omitempty"`
}

func listServices(ctx context.Context, args Search) (*tool.Result, error) {
	all, err := services(ctx)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s service) bool { return !args.finds(s.Name, s.Description) })
	slices.SortFunc(all, func(a, b service) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return paged("services", all, args.Paging), nil
}

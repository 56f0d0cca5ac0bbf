package server_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/testenv"
)

// node is an object of the OpenAPI file.
type node map[string]any

// schemas collects the named types, as encoding/json writes them.
type schemas map[string]node

func (s schemas) of(t reflect.Type) node {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return node{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[json.RawMessage]():
		return node{"type": "object"}
	case t == reflect.TypeFor[[]byte]():
		return node{"type": "string", "contentEncoding": "base64"}
	case enums[t] != nil:
		return node{"type": "string", "enum": enums[t]}
	case kind == reflect.Pointer:
		return s.of(t.Elem())
	case kind == reflect.Slice:
		return node{"type": "array", "items": s.of(t.Elem())}
	case kind == reflect.Map:
		return node{"type": "object", "additionalProperties": s.of(t.Elem())}
	case kind == reflect.String:
		return node{"type": "string"}
	case kind == reflect.Bool:
		return node{"type": "boolean"}
	case kind == reflect.Float64:
		return node{"type": "number"}
	case kind != reflect.Struct:
		return node{"type": "integer"}
	}
	if s[t.Name()] == nil {
		properties := node{}
		s[t.Name()] = node{"type": "object", "properties": properties}
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				properties[name] = s.of(field.Type)
			}
		}
	}
	return node{"$ref": "#/components/schemas/" + t.Name()}
}

func (s schemas) content(t reflect.Type) node {
	return node{"application/json": node{"schema": s.of(t)}}
}

func (s schemas) operation(route api.Route) node {
	reply := node{}
	for _, media := range route.Media {
		reply[media] = node{"schema": node{"type": "string"}}
	}
	if route.Reply != nil {
		reply = s.content(route.Reply)
	}
	var parameters []node
	for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(route.Pattern, -1) {
		parameters = append(parameters, node{
			"name":     name[1],
			"in":       "path",
			"required": true,
			"schema":   node{"type": "string"},
		})
	}
	for _, p := range route.Query {
		schema := node{"type": p.Type}
		if p.Type == "array" {
			schema["items"] = node{"type": "string"}
		}
		parameters = append(parameters, node{"name": p.Name, "in": "query", "schema": schema})
		if p.About != "" {
			parameters[len(parameters)-1]["description"] = p.About
		}
	}
	operation := node{
		"summary":     route.Summary,
		"operationId": strings.ToLower(strings.Join(regexp.MustCompile(`\w+`).FindAllString(route.Pattern, -1), "_")),
		"responses": node{
			"200":     node{"description": "Done.", "content": reply},
			"default": node{"$ref": "#/components/responses/Failure"},
		},
	}
	if parameters != nil {
		operation["parameters"] = parameters
	}
	if route.Body != nil {
		operation["requestBody"] = node{"required": true, "content": s.content(route.Body)}
	}
	return operation
}

func TestOpenAPIFileMatchesTheRoutes(t *testing.T) {
	running, err := server.New(t.Context(), t.TempDir(), server.Options{Private: true})
	testenv.Must(t, err)
	defer running.Close()

	paths, types := map[string]node{}, schemas{}
	for _, route := range running.Routes() {
		if route.Summary == "" || (route.Reply == nil) == (route.Media == nil) {
			t.Errorf("the declaration of %s lacks its summary or its media", route.Pattern)
		}
		method, path, _ := strings.Cut(route.Pattern, " ")
		if paths[path] == nil {
			paths[path] = node{}
		}
		paths[path][strings.ToLower(method)] = types.operation(route)
	}
	failure := node{
		"description": "What went wrong, and the next step.",
		"content":     types.content(reflect.TypeFor[fault.Error]()),
	}
	file, err := yaml.Marshal(node{
		"openapi": "3.1.0",
		"info": node{
			"title":       "Deskhand control API",
			"version":     "1",
			"description": "Every reply has an X-Request-Id. Members that are empty may be left out.",
		},
		"servers":  []node{{"url": "http://127.0.0.1:8766" + control.Prefix}},
		"security": []node{{"controlKey": []string{}}},
		"paths":    paths,
		"components": node{
			"schemas": types, "responses": node{"Failure": failure},
			"securitySchemes": node{"controlKey": node{"type": "apiKey", "in": "header", "name": control.KeyHeader}},
		},
	})
	testenv.Must(t, err)
	golden(t, "../docs/openapi.yaml", "# Generated from the routes by `go test ./server -update`.\n"+string(file))
}

func enum[T ~string](values ...T) {
	for _, value := range values {
		enums[reflect.TypeFor[T]()] = append(enums[reflect.TypeFor[T]()], string(value))
	}
}

var enums = map[reflect.Type][]string{}

func init() {
	enum(control.Modes...)
	enum(control.Permissions...)
	enum(control.Severities...)
	enum(control.StateRunning, control.StateStopped)
	enum(control.Healthy, control.Degraded, control.Unhealthy)
	enum(control.AllowOnce, control.AllowHour, control.AllowAlways, control.Deny)
	enum(control.NoChange, control.Undoable, control.PartlyUndone, control.Irreversible)
	enum(control.Happened, control.DidNotOccur, control.UndoIt)
	enum(control.HTTP, control.Stdio)
	enum(control.NotConnected, control.Connected, control.Outdated, control.Unreadable)
	enum(control.Passed, control.Warned, control.Failed)
}

package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Coerce mends a value that a client has sent as the wrong type of JSON: a
// number, a boolean, an array or an object as a string, or a number or a boolean
// for a string. Any other value is returned as it is, and none is checked.
func Coerce(value any, schemaType string) any {
	switch typed := value.(type) {
	case json.Number, bool:
		if schemaType == "string" {
			return fmt.Sprint(typed)
		}
	case string:
		if schemaType == "string" {
			return typed
		}
		if schemaType == "boolean" {
			typed = strings.ToLower(typed)
		}
		if parsed, ok := ParseJSON([]byte(typed)); ok {
			return parsed
		}
	}
	return value
}

// maxValues bounds memory: a value takes two bytes in JSON, and fifty or more once it is parsed.
const maxValues = 250_000

func hasTooManyValues(text []byte) bool {
	if len(text) <= maxValues {
		return false
	}
	values, inString := 0, false
	for i := 0; i < len(text) && values <= maxValues; i++ {
		switch character := text[i]; {
		case character == '"':
			inString = !inString
		case character == '\\':
			i++
		case !inString && (character == ',' || character == '[' || character == '{'):
			values++
		}
	}
	return values > maxValues
}

// ParseJSON reads one value, and keeps its numbers as they are written.
func ParseJSON(text []byte) (value any, ok bool) {
	if hasTooManyValues(text) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) == 0
}

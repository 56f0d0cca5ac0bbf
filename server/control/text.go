package control

import (
	"bytes"
	"encoding/json"
	"unicode"
	"unicode/utf8"
)

// Clip cuts text to limit characters, and marks a cut with an ellipsis.
func Clip(text string, limit int) string {
	for offset := range text {
		limit--
		if limit < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}

// Capital makes the first letter of text a capital.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if !unicode.IsLower(first) {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Encode is JSON on one line, with <, > and & as they are. A value that has no
// JSON, such as NaN, becomes an object that says so.
func Encode[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return Encode(map[string]string{"unencodable": err.Error()})
	}
	return bytes.TrimSpace(out.Bytes())
}

package jsvm

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"deskhand/server/fault"
)

//go:embed prelude.js
var prelude string

const maxDepth = 2000

// machine is a script that runs.
type machine struct {
	vm      *goja.Runtime
	send    func(Message)
	receive func() []byte
	printed int
	// rejected are the promises whose failure nothing has handled.
	rejected []*goja.Promise
}

func run(script Script, send func(Message), receive func() []byte) End {
	program, failure := compile(script)
	if failure != nil {
		return *failure
	}
	m := &machine{vm: goja.New(), send: send, receive: receive}
	m.vm.SetParserOptions(withoutSourceFiles)
	m.vm.SetMaxCallStackSize(maxDepth)
	m.vm.SetPromiseRejectionTracker(m.track)
	result, err := m.evaluate(program, cmp.Or(string(script.Input), "{}"))
	if err != nil {
		return m.explain(err)
	}
	return End{Result: result}
}

func (m *machine) evaluate(program *goja.Program, input string) (json.RawMessage, error) {
	value, err := m.vm.RunScript("prelude", prelude)
	if err != nil {
		return nil, err
	}
	setUp, _ := goja.AssertFunction(value)
	if value, err = setUp(nil, m.vm.ToValue(m.ask), m.vm.ToValue(m.print), m.vm.ToValue(input)); err != nil {
		return nil, err
	}
	encode, _ := goja.AssertFunction(value)
	if value, err = m.vm.RunProgram(program); err != nil {
		return nil, err
	}
	if value, err = m.settled(value); err != nil {
		return nil, err
	}
	if value, err = encode(nil, value); err != nil || goja.IsUndefined(value) {
		return nil, err
	}
	result := value.String()
	if m.printed+len(result) > MaxOutput {
		return nil, tooMuchOutput()
	}
	return json.RawMessage(result), nil
}

// rejection is a promise's failure.
type rejection struct{ goja.Value }

func (rejection) Error() string { return "a promise was rejected" }

// settled is what a value comes to. All that could run has run by now.
func (m *machine) settled(value goja.Value) (goja.Value, error) {
	if len(m.rejected) > 0 {
		return nil, rejection{m.rejected[0].Result()}
	}
	if value.ExportType() != reflect.TypeFor[*goja.Promise]() {
		return value, nil
	}
	promise, _ := value.Export().(*goja.Promise)
	switch promise.State() {
	case goja.PromiseStateFulfilled:
		return promise.Result(), nil
	case goja.PromiseStateRejected:
		return nil, rejection{promise.Result()}
	case goja.PromiseStatePending:
	}
	return nil, fault.Errorf(fault.CommandFailed, "the script waits for a promise that nothing will settle")
}

func (m *machine) track(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		m.rejected = append(m.rejected, promise)
	} else if at := slices.Index(m.rejected, promise); at >= 0 {
		m.rejected = slices.Delete(m.rejected, at, at+1)
	}
}

func (m *machine) ask(name, args string) string {
	const envelope = 1 << 10
	if len(name) > envelope/8 || len(args) > MaxMessage-envelope {
		m.vm.Interrupt(fault.Errorf(fault.TooLarge, "a call's name or arguments are over the limit of %d MiB",
			MaxMessage>>20))
		return "{}"
	}
	m.send(Message{Call: &Call{Name: name, Args: json.RawMessage(args)}})
	return string(m.receive())
}

func (m *machine) print(line string) {
	// Counted as it is sent, with room for its wrapping.
	encoded, _ := json.Marshal(line)
	m.printed += len(encoded) + len(`{"log":}`)
	if m.printed > MaxOutput {
		m.vm.Interrupt(tooMuchOutput())
		return
	}
	m.send(Message{Log: &line})
}

func tooMuchOutput() *fault.Error {
	return fault.Errorf(fault.TooLarge, "the script printed and returned more than %d MiB", MaxOutput>>20).
		WithHint("Return only what you need.")
}

var (
	frame       = regexp.MustCompile(`(?m)^\s*at (?:.* \()?` + sourceName + `:(\d+):\d+`)
	unavailable = regexp.MustCompile(
		`^ReferenceError: (require|process|fetch|set(Timeout|Interval)|Buffer|window|Deno) is not defined`)
)

// explain words a failure, and finds its line in the innermost frame that is the script's.
func (m *machine) explain(err error) End {
	var thrown goja.Value
	var trace string
	end := End{Error: &fault.Error{Code: fault.CommandFailed, Message: "the script threw a value that cannot be shown"}}
	// Reading what was thrown runs the script's own code, which may throw again.
	m.vm.ClearInterrupt()
	if limit, ok := errors.AsType[*fault.Error](err); ok {
		end.Error = limit
	}
	switch failure := err.(type) { //nolint:errorlint // goja wraps none of these
	case *goja.InterruptedError:
		trace = failure.String()
	case *goja.StackOverflowError:
		trace = failure.String()
		end.Error.Message = "RangeError: calls are nested more than " + strconv.Itoa(maxDepth) + " deep"
	case *goja.Exception:
		thrown = failure.Value()
		_ = m.vm.Try(func() { trace = failure.String() })
	case rejection:
		thrown = failure.Value
	}
	if thrown != nil {
		_ = m.vm.Try(func() {
			text, stack := describe(thrown)
			end.Error.Message, trace = text, stack+"\n"+trace
		})
	}
	if unavailable.MatchString(end.Error.Message) {
		end.Error.Hint = "A script has only call_tool, input and console.log."
	}
	if found := frame.FindStringSubmatch(trace); found != nil {
		end.Line, _ = strconv.Atoi(found[1])
	}
	return end
}

func describe(thrown goja.Value) (text, stack string) {
	const longest = 2000
	text = thrown.String()
	if object, ok := thrown.(*goja.Object); ok && object.ClassName() == "Error" {
		stack = fmt.Sprint(object.Get("stack"))
	} else if ok {
		if encoded, err := object.MarshalJSON(); err == nil {
			text = string(encoded)
		}
	}
	return fmt.Sprintf("%.*s", longest, text), stack
}

package jsvm

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"deskhand/server/fault"
)

//go:embed prelude.js
var prelude string

const maxDepth = 2000

// machine is a running script.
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
	m.vm.SetPromiseRejectionTracker(m.trackRejection)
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
	value, err = setUp(nil, m.vm.ToValue(m.callTool), m.vm.ToValue(m.print), m.vm.ToValue(input))
	if err != nil {
		return nil, err
	}
	encode, _ := goja.AssertFunction(value)
	value, err = m.vm.RunProgram(program)
	if err != nil {
		return nil, err
	}
	value, err = m.settled(value)
	if err != nil {
		return nil, err
	}
	value, err = encode(nil, value)
	if err != nil || goja.IsUndefined(value) {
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

// settled returns the result of a promise, or any other value as it is. All that could run has run by now.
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

func (m *machine) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		m.rejected = append(m.rejected, promise)
	} else if at := slices.Index(m.rejected, promise); at >= 0 {
		m.rejected = slices.Delete(m.rejected, at, at+1)
	}
}

func (m *machine) callTool(name, args string) string {
	const envelope = 1 << 10
	if len(name) > envelope/8 || len(args) > MaxMessage-envelope {
		err := fault.Errorf(fault.TooLarge, "a call's name or arguments are over the limit of %d MiB", MaxMessage>>20)
		m.vm.Interrupt(err)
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

package upstream

import (
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// notSentError is the failure of a request that the server has not acted on. Its
// reason is in Deskhand's own words, so clients may read it.
type notSentError struct{ reason error }

// unsent joins a reason for clients with a cause, if there is one, for the user.
func unsent(reason string, cause error) error {
	failure := &notSentError{errors.New(reason)}
	if cause == nil {
		return failure
	}
	return fmt.Errorf("%w: %w", failure, cause)
}

var errNoAnswer = errors.New("it did not answer in time")

// serverErrorIn returns the error that the server answered with, if it did. The
// SDK uses the same type for a request that its transport could not send.
func serverErrorIn(err error) *jsonrpc.Error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Message != "rejected by transport" {
		return answer
	}
	return nil
}

// catchPanic runs code of the SDK, which panics at some answers that lack a member.
func catchPanic[T any](handle func() (T, error)) (_ T, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", errMalformed, value)
		}
	}()
	return handle()
}

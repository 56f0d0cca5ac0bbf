package search

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is named by the index of its row in the table. The first row is
// unused, so that an entry of zero means "not worked out yet".
const (
	rowSize   = 256
	lineStart = rowSize
	matched   = -1

	endOfLine = -1 // as a character
	maxStates = 2048
	maxOthers = 1 << 16
)

// automaton is a deterministic one that is built as the text demands. It only
// tells which lines match, and does so many times faster than package regexp.
type automaton struct {
	program *syntax.Prog
	table   []int32        // the next state for a state and an ASCII byte
	others  map[step]int32 // the same for any character
	states  []state
	known   map[string]int32
	visited []bool
}

type step struct {
	from int32
	on   rune
}

type state struct {
	threads  []uint32 // the instructions to go on from
	previous rune     // stands for the last character, as far as ^ and \b care
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, visited: make([]bool, len(program.Inst))}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.table, a.states = append(a.table[:0], make([]int32, rowSize)...), []state{{}}
	a.others, a.known = map[step]int32{}, map[string]int32{}
	a.intern(state{previous: endOfLine})
}

func (a *automaton) intern(s state) int32 {
	key := make([]byte, 0, 1+3*len(s.threads))
	key = append(key, byte(s.previous))
	for _, pc := range s.threads {
		key = append(key, byte(pc), byte(pc>>8), byte(pc>>16))
	}
	row, ok := a.known[string(key)]
	if !ok {
		row = int32(len(a.table))
		a.table, a.states = append(a.table, make([]int32, rowSize)...), append(a.states, s)
		a.known[string(key)] = row
	}
	return row
}

// firstMatch gives an offset in the first line of text that matches, or -1.
func (a *automaton) firstMatch(text []byte) int {
	current := int32(lineStart)
	for at := 0; ; {
		if current, at = run(a.table, text, current, at); at == len(text) {
			break
		}
		if a.table[int(current)+int(text[at])] == matched {
			return at
		}
		r, size := utf8.DecodeRune(text[at:])
		if r == '\r' && at+1 < len(text) && text[at+1] == '\n' {
			r, size = '\n', 2
		}
		if current = a.next(current, r); current == matched {
			return at
		}
		at += size
	}
	if current != lineStart && a.next(current, '\n') == matched {
		return len(text) - 1
	}
	return -1
}

// run follows the table for as long as it knows the way.
func run(table []int32, text []byte, current int32, at int) (int32, int) {
	for ; at < len(text); at++ {
		next := table[int(current)+int(text[at])]
		if next <= 0 {
			break
		}
		current = next
	}
	return current, at
}

func (a *automaton) next(from int32, r rune) int32 {
	// CR stays out of the table, since its meaning depends on the next byte.
	tabled := r < utf8.RuneSelf && r != '\r'
	if tabled && a.table[from+r] != 0 {
		return a.table[from+r]
	}
	if to, ok := a.others[step{from, r}]; ok {
		return to
	}
	if len(a.states) >= maxStates || len(a.others) >= maxOthers {
		kept := a.states[from/rowSize]
		a.forget()
		from = a.intern(kept)
	}
	to := a.follow(a.states[from/rowSize], r)
	if tabled {
		a.table[from+r] = to
	} else {
		a.others[step{from, r}] = to
	}
	return to
}

// follow works out one transition by running every thread over r.
func (a *automaton) follow(from state, r rune) int32 {
	to := state{previous: ' '}
	if r == '\n' {
		r = endOfLine
	} else if syntax.IsWordChar(r) {
		to.previous = 'a'
	}
	holds := syntax.EmptyOpContext(from.previous, r)
	clear(a.visited)
	// A match may begin anywhere, so a new thread starts at every character.
	for pending := append(slices.Clone(from.threads), uint32(a.program.Start)); len(pending) > 0; {
		pc := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; a.visited[pc] {
			continue
		}
		a.visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	if r == endOfLine {
		return lineStart
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return a.intern(to)
}

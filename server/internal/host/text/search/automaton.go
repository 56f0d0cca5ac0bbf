package search

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is named by the index of its row in the table. The first two rows
// lead only to the first, so no loop need test for them at every byte.
const (
	rowSize   = 256
	unknown   = 0 // not worked out yet
	matched   = rowSize
	lineStart = 2 * rowSize

	laneSize  = 512
	endOfLine = -1 // as a character
	maxStates = 2048
	maxOthers = 1 << 16
)

// automaton is a DFA whose states are built as the text needs them. It only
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
	heldCR   bool     // a CR came last; the next character tells whether it ended the line
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, visited: make([]bool, len(program.Inst))}
	a.reset()
	return a
}

// reset drops every state but the first ones.
func (a *automaton) reset() {
	a.table = append(a.table[:0], make([]int32, lineStart)...)
	a.states = []state{{}, {}}
	a.others, a.known = map[step]int32{}, map[string]int32{}
	a.intern(state{previous: endOfLine})
}

// intern returns the row of a state, and adds one if the state is new.
func (a *automaton) intern(s state) int32 {
	key := make([]byte, 0, 2+3*len(s.threads))
	key = append(key, byte(s.previous))
	if s.heldCR {
		key = append(key, '\r')
	}
	for _, pc := range s.threads {
		key = append(key, byte(pc), byte(pc>>8), byte(pc>>16))
	}
	row, ok := a.known[string(key)]
	if !ok {
		row = int32(len(a.table))
		a.table = append(a.table, make([]int32, rowSize)...)
		a.states = append(a.states, s)
		a.known[string(key)] = row
	}
	return row
}

// firstMatch gives an offset in the first line of text that matches, or -1.
func (a *automaton) firstMatch(text []byte) int {
	for from := 0; from < len(text); from += a.skipCleanLines(text[from:]) {
		end := lineEnd(text, min(from+laneSize, len(text)))
		if at := a.scan(text[from:end]); at >= 0 {
			return from + at
		}
		from = end
	}
	return -1
}

// skipCleanLines measures the whole lines at the start of text that the table alone
// shows not to match. It follows four lanes at once, since each step must wait
// for the memory read of the one before.
func (a *automaton) skipCleanLines(text []byte) (clean int) {
	table := a.table
	for {
		var lanes [4][]byte
		from := clean
		for i := range lanes {
			end := lineEnd(text, min(from+laneSize, len(text)))
			lanes[i], from = text[from:end], end
			if end == len(text) {
				return clean
			}
		}
		t0 := (*[laneSize]byte)(lanes[0])
		t1 := (*[laneSize]byte)(lanes[1])
		t2 := (*[laneSize]byte)(lanes[2])
		t3 := (*[laneSize]byte)(lanes[3])
		var s0, s1, s2, s3 int32 = lineStart, lineStart, lineStart, lineStart
		for i := range laneSize {
			s0 = table[s0+int32(t0[i])]
			s1 = table[s1+int32(t1[i])]
			s2 = table[s2+int32(t2[i])]
			s3 = table[s3+int32(t3[i])]
		}
		for i, reached := range [...]int32{s0, s1, s2, s3} {
			current, at := run(table, lanes[i], reached, laneSize)
			if current != lineStart || at < len(lanes[i]) {
				return clean
			}
			clean += len(lanes[i])
		}
	}
}

// scan is firstMatch, one byte after another.
func (a *automaton) scan(text []byte) int {
	current := int32(lineStart)
	at := 0
	for {
		current, at = run(a.table, text, current, at)
		if at == len(text) {
			break
		}
		r, size := utf8.DecodeRune(text[at:])
		current = a.next(current, r)
		if current == matched {
			return at
		}
		at += size
	}
	if current != lineStart && a.next(current, '\n') == matched {
		return len(text) - 1
	}
	return -1
}

// run follows the table up to a transition that is unknown or a match.
func run(table []int32, text []byte, current int32, at int) (int32, int) {
	for ; at < len(text); at++ {
		next := table[int(current)+int(text[at])]
		if next < lineStart {
			break
		}
		current = next
	}
	return current, at
}

func (a *automaton) next(from int32, r rune) int32 {
	if r < utf8.RuneSelf && a.table[from+r] != unknown {
		return a.table[from+r]
	}
	if to, ok := a.others[step{from, r}]; ok {
		return to
	}
	current := a.states[from/rowSize]
	if len(a.states) >= maxStates || len(a.others) >= maxOthers {
		a.reset()
		from = a.intern(current)
	}
	to := a.take(current, r)
	if r < utf8.RuneSelf {
		a.table[from+r] = to
	} else {
		a.others[step{from, r}] = to
	}
	return to
}

// take is like follow, except that a CR is held back until the character after it is known.
func (a *automaton) take(from state, r rune) int32 {
	if from.heldCR && r != '\n' {
		next := a.follow(from, '\r')
		if next == matched {
			return matched
		}
		from = a.states[next/rowSize]
	}
	from.heldCR = r == '\r'
	if from.heldCR {
		return a.intern(from)
	}
	return a.follow(from, r)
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
	pending := append(slices.Clone(from.threads), uint32(a.program.Start))
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if a.visited[pc] {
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

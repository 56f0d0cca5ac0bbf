package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

// frequency is roughly each byte's share of source code and prose.
var frequency = func() (table [256]float64) {
	for b := range table {
		table[b] = 0.001
		if b >= 0xC0 { // the first byte of every letter of some alphabet
			table[b] = 0.03
		}
	}
	share := 0.1
	for _, b := range []byte(" e\ttrnaiso0,cl.ud()fpx=m/g_h1\"v:b2ASyTER{}IC3O46N8DPLM-wkF5") {
		table[b] = share
		share *= 0.93
	}
	return table
}()

// rareEnough is the frequency below which jumping from one occurrence of a
// byte to the next beats testing for two bytes at every position.
const rareEnough = 0.004

const caseBit = 'a' - 'A'

// needle is a literal with the two bytes of it that are least likely to occur.
type needle struct {
	text        []byte
	mask        []byte // caseBit for each letter that ignores case
	rare, other int    // indexes into text
}

func newNeedle(text string, fold bool) needle {
	n := needle{text: []byte(text), mask: make([]byte, len(text))}
	order := make([]int, len(text))
	for i, b := range n.text {
		if lower := b | caseBit; fold && 'a' <= lower && lower <= 'z' {
			n.text[i], n.mask[i] = lower, caseBit
		}
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(frequency[n.text[a]], frequency[n.text[b]]) })
	// Two equal bytes would both be found all along a run of them.
	other := slices.IndexFunc(order, func(i int) bool { return n.text[i] != n.text[order[0]] })
	if other < 0 {
		other = len(order) - 1
	}
	n.rare, n.other = order[0], order[other]
	return n
}

func (n *needle) startsAt(text []byte, at int) bool {
	text = text[at : at+len(n.text)]
	for i, b := range n.text {
		if text[i]|n.mask[i] != b {
			return false
		}
	}
	return true
}

// index finds the needle, or gives len(text).
func (n *needle) index(text []byte) int {
	starts := len(text) - len(n.text) + 1
	at := 0
	if n.mask[n.rare] == 0 && frequency[n.text[n.rare]] < rareEnough {
		// Jump for as long as the byte proves rare in this text too.
		for misses := 0; at < starts && misses < 8+at/128; misses++ {
			found := bytes.IndexByte(text[at+n.rare:starts+n.rare], n.text[n.rare])
			if found < 0 {
				return len(text)
			}
			at += found
			if n.startsAt(text, at) {
				return at
			}
			at++
		}
	}
	for ; at < starts; at++ {
		at += n.skip(text[at+n.rare:starts+n.rare], text[at+n.other:starts+n.other])
		if at < starts && n.startsAt(text, at) {
			return at
		}
	}
	return len(text)
}

// skip counts the positions at which the two rare bytes are not both in
// place, testing eight at a time in a machine word.
func (n *needle) skip(first, second []byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	wantFirst := ones * uint64(n.text[n.rare])
	maskFirst := ones * uint64(n.mask[n.rare])
	wantSecond := ones * uint64(n.text[n.other])
	maskSecond := ones * uint64(n.mask[n.other])
	hits := func(a, b []byte) uint64 {
		differ := (binary.LittleEndian.Uint64(a) | maskFirst ^ wantFirst) |
			(binary.LittleEndian.Uint64(b) | maskSecond ^ wantSecond)
		return (differ - ones) &^ differ
	}
	at := 0
	second = second[:len(first)]
	for ; at+32 <= len(first); at += 32 {
		a := (*[32]byte)(first[at : at+32])
		b := (*[32]byte)(second[at : at+32])
		if (hits(a[:], b[:])|hits(a[8:], b[8:])|hits(a[16:], b[16:])|hits(a[24:], b[24:]))&highBits != 0 {
			break
		}
	}
	for ; at+8 <= len(first); at += 8 {
		if found := hits(first[at:], second[at:]) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

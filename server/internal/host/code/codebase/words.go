package codebase

import (
	"math/bits"
	"math/rand/v2"
)

// wordFilter is a Bloom filter of a file's words, which spares a search from
// reading the files that cannot have a name. A word is a run of ASCII letters,
// digits and underscores, which all encodings of single bytes spell alike.
type wordFilter []uint64

// inWord is all ones for a byte of a word.
var inWord = func() (table [256]uint32) {
	for b := range table {
		lower := b | ' '
		if b == '_' || '0' <= b && b <= '9' || 'a' <= lower && lower <= 'z' {
			table[b] = ^uint32(0)
		}
	}
	return table
}()

func newWordFilter(text []byte) wordFilter {
	// The number of different words grows with about the square root of the length.
	filter := make(wordFilter, 2<<(bits.Len(uint(len(text)))/2))
	hashWords(text, func(hashes []uint32) {
		for _, hash := range hashes {
			cell, mask := filter.place(hash)
			*cell |= mask
		}
	})
	return filter
}

func (f wordFilter) place(hash uint32) (cell *uint64, mask uint64) {
	mixed := uint64(hash) * 0x9E3779B97F4A7C15
	return &f[int(mixed>>32)&(len(f)-1)], masks[mixed>>54]
}

// masks have four bits each. Looking one up is quicker than making it.
var masks = func() (table [1 << 10]uint64) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range table {
		for bits.OnesCount64(table[i]) < 4 {
			table[i] |= 1 << random.IntN(64)
		}
	}
	return table
}()

func (f wordFilter) mayHave(hashes []uint32) bool {
	for _, hash := range hashes {
		if cell, mask := f.place(hash); *cell&mask != mask {
			return false
		}
	}
	return true
}

// hashWords passes on the hashes of a text's words, a batch at a time. Its
// inner loop has no branch, since the ends of words cannot be predicted.
func hashWords(text []byte, use func([]uint32)) {
	const batch = 1 << 10
	var hashes [batch]uint32
	var hash, wasIn uint32
	for ; len(text) > 0; text = text[min(batch, len(text)):] {
		n := uint32(0)
		for _, b := range text[:min(batch, len(text))] {
			isIn := inWord[b]
			hashes[n%batch] = hash
			n -= wasIn &^ isIn // all ones is -1, so this counts a word that has just ended
			hash = (hash*33 + uint32(b)) & isIn
			wasIn = isIn
		}
		use(hashes[:n])
	}
	if wasIn != 0 {
		use([]uint32{hash})
	}
}

func hashesOf(name string) (hashes []uint32) {
	hashWords([]byte(name), func(some []uint32) { hashes = append(hashes, some...) })
	return hashes
}

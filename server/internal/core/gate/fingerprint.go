package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// repeatKey is the same for a retry of the call. A command is retried by its
// text and folder, whatever the timeout, the spelling or the tool.
func (p *prepared) repeatKey() string {
	if p.plan != nil && len(p.plan.Changes) == 0 {
		for _, effect := range p.plan.Effects {
			if effect.Command != nil {
				return fschange.Hash(fmt.Appendf(nil, "%s %q %s",
					p.handle.rules.Client.Name, fspath.Key(effect.Target), effect.Command.Text))
			}
		}
	}
	return p.callKey
}

// fingerprint is the same for two plans that do the same to the same content.
func (p *prepared) fingerprint() string {
	sum := sha256.New()
	for _, part := range p.parts() {
		part.writeFingerprint(sum)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (p *prepared) writeFingerprint(w io.Writer) {
	write := func(values ...any) { _, _ = fmt.Fprintf(w, "%#v\n", values) }
	for _, effect := range p.handle.allReads() {
		write(effect.Target)
	}
	if p.plan == nil {
		return
	}
	write(p.noRoomForUndo, p.plan.Pin, p.plan.Preview.Diff, p.plan.Preview.Command, p.plan.Preview.Dir)
	for _, effect := range p.plan.Effects {
		write(effect.Kind, effect.Target)
		if effect.Command != nil {
			write(*effect.Command)
		}
	}
	for _, change := range p.plan.Changes {
		switch {
		case change.IsGitsOwn(): // any git status rewrites the index, so the Pin stands for these
		case change.Appends: // the diff holds what is added, and the file may grow meanwhile
			write(change.Path, change.After.Size-change.Before.Size)
		case !change.MakesPlainFolder():
			write(change.Path, change.From, change.Trash, change.Under, change.Before.Identity(),
				change.After.Identity())
		}
	}
}

package undo

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/restic/chunker"

	"deskhand/server/internal/host/fs/atomicfile"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/store"
)

// A large image is cut where its content says, so that an edit moves only the
// cuts beside it. The pieces that the store lacks go into one new pack.
const (
	minChunk, maxChunk = 16 << 10, 512 << 10
	averageChunkBits   = 16
	// Any irreducible polynomial serves, but another would share nothing with
	// what is stored.
	chunkPolynomial = chunker.Pol(0x3DA3358B4DC173)
)

// extent is a run of bytes in a pack. It is stored as JSON.
type extent struct {
	Pack  string `json:"pack"`
	Start int64  `json:"start"`
	Size  int64  `json:"size"`
}

// packer stores one image.
type packer struct {
	images *Store
	name   string
	file   *os.File // the new pack
	cloned bool     // whether it holds the whole image already

	fresh     map[[sha256.Size]byte]int64 // where each new chunk starts
	freshSize int64
	extents   []extent
	present   map[string]bool // whether each older pack's file is there
}

// pack stores an image, which need not have its hash yet, and returns the hash.
func (s *Store) pack(ctx context.Context, image Image, source io.Reader) (string, error) {
	p := s.newPacker()
	if file, isFile := source.(*os.File); isFile && clone(file, p.path()) == nil {
		return p.packClone(ctx, image)
	}
	return p.packCopy(ctx, image, source)
}

func (s *Store) newPacker() *packer {
	return &packer{
		images:  s,
		name:    store.NewID("pack"),
		fresh:   map[[sha256.Size]byte]int64{},
		present: map[string]bool{},
	}
}

func (p *packer) path() string { return filepath.Join(p.images.dir, p.name) }

func (p *packer) packCopy(ctx context.Context, image Image, source io.Reader) (_ string, err error) {
	if p.file, err = os.OpenFile(p.path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return "", err
	}
	if image.SHA256, err = p.cut(ctx, image, source); err != nil {
		return "", errors.Join(err, p.abandon())
	}
	return image.SHA256, p.commit(ctx, image)
}

// packClone keeps the clone as the pack, unless older packs hold most of it.
func (p *packer) packClone(ctx context.Context, image Image) (_ string, err error) {
	if p.file, err = os.OpenFile(p.path(), os.O_RDWR, 0); err != nil {
		return "", err
	}
	p.cloned = true
	if image.SHA256, err = p.cut(ctx, image, p.file); err != nil {
		return "", errors.Join(err, p.abandon())
	}
	if p.freshSize >= image.Size/2 {
		p.freshSize = image.Size
		return image.SHA256, p.commit(ctx, image)
	}
	hash, err := p.images.newPacker().packCopy(ctx, image, io.NewSectionReader(p.file, 0, image.Size))
	return hash, errors.Join(err, p.abandon())
}

// cut reads an image piece by piece, and returns its hash.
func (p *packer) cut(ctx context.Context, image Image, source io.Reader) (string, error) {
	whole := sha256.New()
	pieces := chunker.NewWithBoundaries(io.LimitReader(source, image.Size), chunkPolynomial, minChunk, maxChunk)
	pieces.SetAverageBits(averageChunkBits)
	buffer := make([]byte, maxChunk)
	for read := int64(0); read < image.Size; {
		piece, err := pieces.Next(buffer)
		if errors.Is(err, io.EOF) {
			err = fschange.ErrSourceChanged
		}
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		if err := p.add(ctx, piece.Data, read); err != nil {
			return "", err
		}
		whole.Write(piece.Data)
		read += int64(len(piece.Data))
	}
	hash := hex.EncodeToString(whole.Sum(nil))
	if image.SHA256 != "" && image.SHA256 != hash {
		return "", fschange.ErrSourceChanged
	}
	return hash, nil
}

// add finds a place for the chunk that starts at an offset of the image.
func (p *packer) add(ctx context.Context, chunk []byte, offset int64) error {
	hash := sha256.Sum256(chunk)
	place, found, err := p.find(ctx, hash)
	if err != nil {
		return err
	}
	if !found {
		place = extent{Pack: p.name, Start: offset}
		if !p.cloned {
			place.Start = p.freshSize
			_, err = p.file.Write(chunk)
		}
		p.fresh[hash] = place.Start
		p.freshSize += int64(len(chunk))
	}
	place.Size = int64(len(chunk))
	n := len(p.extents) - 1
	if n >= 0 && p.extents[n].Pack == place.Pack && p.extents[n].Start+p.extents[n].Size == place.Start {
		p.extents[n].Size += place.Size
	} else {
		p.extents = append(p.extents, place)
	}
	return err
}

func (p *packer) find(ctx context.Context, hash [sha256.Size]byte) (place extent, found bool, _ error) {
	if start, isFresh := p.fresh[hash]; isFresh {
		return extent{Pack: p.name, Start: start}, true, ctx.Err()
	}
	err := p.images.db.QueryRowContext(ctx, `SELECT pack, start FROM chunks WHERE sha256 = ?`, hash[:]).
		Scan(&place.Pack, &place.Start)
	if errors.Is(err, sql.ErrNoRows) {
		return place, false, nil
	}
	if _, checked := p.present[place.Pack]; err == nil && !checked {
		_, missing := os.Stat(filepath.Join(p.images.dir, place.Pack))
		p.present[place.Pack] = missing == nil
	}
	return place, p.present[place.Pack], err
}

func (p *packer) abandon() error { return errors.Join(p.file.Close(), os.Remove(p.path())) }

// commit flushes the pack, and then records it with its image.
func (p *packer) commit(ctx context.Context, image Image) error {
	if err := p.flush(); err != nil {
		return err
	}
	extents, err := json.Marshal(p.extents)
	if err != nil {
		return err
	}
	p.images.added.Add(p.freshSize)
	return p.images.db.Write(ctx, func(tx *sql.Tx) error {
		if err := p.recordPack(ctx, tx); err != nil {
			return err
		}
		if _, err := p.images.db.Exec(ctx, tx, `INSERT OR IGNORE INTO image_packs
			SELECT ?1, value ->> 'pack' FROM json_each(?2) WHERE NOT EXISTS (SELECT 1 FROM images WHERE sha256 = ?1)`,
			image.SHA256, string(extents)); err != nil {
			return err
		}
		return p.images.insert(ctx, imageRow{image.SHA256, image.Size, extents})(tx)
	})
}

func (p *packer) flush() error {
	if p.freshSize == 0 {
		return p.abandon()
	}
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	return atomicfile.FlushFolder(p.images.dir)
}

func (p *packer) recordPack(ctx context.Context, tx *sql.Tx) error {
	if p.freshSize == 0 {
		return nil
	}
	for hash, start := range p.fresh {
		_, err := p.images.db.Exec(ctx, tx, `INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)`, hash[:], p.name, start)
		if err != nil {
			return err
		}
	}
	_, err := p.images.db.Exec(ctx, tx, `INSERT INTO packs VALUES (?, ?)`, p.name, p.freshSize)
	return err
}

// extentReader reads an image from its packs, with one of them open at a time.
type extentReader struct {
	dir     string
	extents []extent // what is left to read
	pack    *os.File
}

func (s *Store) openExtents(encoded []byte) (io.ReadCloser, error) {
	reader := &extentReader{dir: s.dir}
	if err := json.Unmarshal(encoded, &reader.extents); err != nil {
		return nil, s.db.Damaged(err)
	}
	return reader, nil
}

func (r *extentReader) Read(into []byte) (int, error) {
	if len(r.extents) == 0 {
		return 0, io.EOF
	}
	next := &r.extents[0]
	if err := r.open(filepath.Join(r.dir, next.Pack)); err != nil {
		return 0, err
	}
	read, err := r.pack.ReadAt(into[:min(int64(len(into)), next.Size)], next.Start)
	if errors.Is(err, io.EOF) {
		return read, errNotKept
	}
	next.Start += int64(read)
	next.Size -= int64(read)
	if next.Size == 0 {
		r.extents = r.extents[1:]
	}
	return read, err
}

func (r *extentReader) open(path string) (err error) {
	if r.pack != nil && r.pack.Name() == path {
		return nil
	}
	_ = r.Close() // it was only read
	if r.pack, err = os.Open(path); errors.Is(err, fs.ErrNotExist) {
		return errNotKept
	}
	return err
}

func (r *extentReader) Close() error {
	if r.pack == nil {
		return nil
	}
	return r.pack.Close()
}

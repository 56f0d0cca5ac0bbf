package tunnel

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/config"
)

const (
	officialReleases = "https://api.github.com/repos/openai/tunnel-client/releases"
	// flavor is the release that holds the client together with its cloudflared.
	flavor   = "tunnel-client-runtime-cloudflared"
	sumsName = "SHA256SUMS.txt"

	maxListBytes    = 4 << 20
	maxArchiveBytes = 512 << 20
	// stallTimeout is how long a download may bring nothing.
	stallTimeout = 20 * time.Second
)

// release is what GitHub's API says of one.
type release struct {
	Tag    string  `json:"tag_name"`
	Assets []asset `json:"assets"`
}

type asset struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
	URL    string `json:"browser_download_url"`
}

// findRelease asks for the pinned release, or the latest.
func findRelease(ctx context.Context, settings control.TunnelSettings) (found release, err error) {
	route := "/latest"
	if settings.Version != "" {
		route = "/tags/" + settings.Version
	}
	address := strings.TrimSuffix(cmp.Or(settings.ReleasesURL, officialReleases), "/") + route
	var text bytes.Buffer
	if err := download(ctx, address, maxListBytes, &text); err != nil {
		return found, fmt.Errorf("look up the release %s: %w", cmp.Or(settings.Version, "that is latest"), err)
	}
	err = json.Unmarshal(text.Bytes(), &found)
	isOther := settings.Version != "" && found.Tag != settings.Version
	// The tag's shape is checked because it becomes a folder's name.
	if err != nil || isOther || !config.TunnelVersion.MatchString(found.Tag) {
		return found, errors.New("the release server's answer is not the release that was asked for")
	}
	return found, nil
}

// fetchArchive writes this computer's archive, and checks it against its digest and against the release's sums.
func (r release) fetchArchive(ctx context.Context, to io.Writer) error {
	name := fmt.Sprintf("%s-%s-%s-%s.zip", flavor, r.Tag, runtime.GOOS, runtime.GOARCH)
	var sums strings.Builder
	if _, err := r.fetch(ctx, sumsName, maxListBytes, &sums); err != nil {
		return err
	}
	sum, err := r.fetch(ctx, name, maxArchiveBytes, to)
	if err == nil && listedSum(sums.String(), name) != sum {
		err = fmt.Errorf("%s is not what %s lists", name, sumsName)
	}
	return err
}

func (r release) fetch(ctx context.Context, name string, limit int64, to io.Writer) (sum string, err error) {
	index := slices.IndexFunc(r.Assets, func(a asset) bool { return a.Name == name })
	if index < 0 {
		return "", fmt.Errorf("the release %s has no %s", r.Tag, name)
	}
	wanted := r.Assets[index]
	digest, signed := strings.CutPrefix(wanted.Digest, "sha256:")
	if !signed {
		return "", fmt.Errorf("the release gives no SHA-256 digest of %s", name)
	}
	hash := sha256.New()
	if err := download(ctx, wanted.URL, min(wanted.Size, limit), io.MultiWriter(to, hash)); err != nil {
		return "", fmt.Errorf("download %s: %w", name, err)
	}
	sum = hex.EncodeToString(hash.Sum(nil))
	if !strings.EqualFold(sum, digest) {
		return "", fmt.Errorf("%s does not match its digest: it was cut off or changed", name)
	}
	return sum, nil
}

// listedSum finds a file in the output of sha256sum.
func listedSum(sums, name string) string {
	for line := range strings.Lines(sums) {
		if words := strings.Fields(line); len(words) == 2 && strings.TrimPrefix(words[1], "*") == name {
			return strings.ToLower(words[0])
		}
	}
	return ""
}

// safeOnly refuses an unsafe URL. As a transport, it sees every redirect too.
type safeOnly struct{}

func (safeOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if !config.IsSafeURL(request.URL) {
		return nil, errors.New("it is not served over https")
	}
	return http.DefaultTransport.RoundTrip(request)
}

// download copies up to limit bytes. A slow line may take as long as it needs.
func download(ctx context.Context, address string, limit int64, to io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing came for %v", stallTimeout)) })
	defer watch.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := (&http.Client{Transport: safeOnly{}}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // a redirect's URL is long, and signed
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	for size := int64(0); size <= limit; watch.Reset(stallTimeout) {
		n, err := io.CopyN(to, response.Body, 16<<10)
		size += n
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("it was cut off after %d bytes", size)
		case errors.Is(err, io.EOF) && size <= limit:
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
	}
	return fmt.Errorf("it is larger than %d bytes", limit)
}

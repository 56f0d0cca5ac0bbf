package secrets

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The samples are put together here, so that no scanner takes this file for a leak.
var samples = []struct {
	before, secret, after string
	kind                  Kind
}{
	{"", "AKIA" + "Q3ZT7K2M5PLX9WBD", " ", cloudKey},
	{"aws_secret_access_key = ", strings.Repeat("aB3/", 10), "", cloudKey},
	{"DefaultEndpointsProtocol=https;AccountKey=", strings.Repeat("aB3+", 20) + "==", ";", cloudKey},
	{"key=", "AIza" + strings.Repeat("b", 35), "&q=1", cloudKey},
	{"", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nb3Blbn\n-----END OPENSSH PRIVATE KEY-----", "\n", privateKey},
	{"", "-----BEGIN PGP " + "PRIVATE KEY BLOCK-----\ncut short", "", privateKey},
	{"", "ghp_" + strings.Repeat("a", 36), "", apiToken},
	{"OPENAI_API_KEY=", "sk-" + "proj-a1b2c3d4e5f6a7b8c9d0", "", apiToken},
	{"", "xoxb" + "-1234567890-abcdef", "", apiToken},
	{"Authorization: Bearer ", "a1b2c3d4e5", "\r\n", apiToken},
	{"", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "", apiToken},
	{"İ mongodb+srv://app:", "p@ssword", "@db.internal/x", connectionString},
	{"Server=db;User Id=sa;Pwd=", "tiger", ";", connectionString},
	{"card ", "4111 1111 1111 1111", ", ok", cardNumber},
	{`{"n":`, "378282246310005", "}", cardNumber},
	{"12 ", "5555-5555-5555-4444", " 12/30", cardNumber},
	{`{"db_password":`, `"hunter22"`, "}", password},
	{`curl -d "{\"password\":`, `\"hunter22\"`, `}"`, password},
	{`sh -c "TOKEN=`, `\"hunter22\"`, ` make"`, password},
	{"DB_PASS=", "hunter22", " make", password},
	{"/login?user=a&pwd=", "hunter22", "&b=1", password},
	{"curl -H X-Api-Key:", "hunter22", " -s", password},
	{`curl -H "Authorization: token `, "a1b2c3d4e5", `"`, apiToken},
	{`curl -H "Cookie: `, "session=a1b2c3d4e5", `"`, apiToken},
	{`printf "a\n`, "ghp_" + strings.Repeat("a", 36), `"`, apiToken},
	{"run --api-key ", "abc123def", " now", password},
	{"seed ", "Zx8Kq2Lm9Vb4Tn7Rw1Yc5Hd3Jf6Gs0Pa", "", highEntropy},
	{"/hooks/", "Zx8Kq2Lm9Vb4Tn7Rw1Yc5Hd3Jf6Gs0Pa", "/run", highEntropy},
	{"badge ", "EMP-004211", "", custom},
}

var detector = Detector{Custom: []*regexp.Regexp{regexp.MustCompile(`EMP-\d{6}|x{0}`)}}

func TestEachKindIsFoundAndMaskedAmidOtherText(t *testing.T) {
	for _, sample := range samples {
		rapid.Check(t, func(t *rapid.T) {
			lead := rapid.StringMatching(`([a-j éß中]{0,20}\n){0,3}`).Draw(t, "lead") + sample.before
			text := lead + sample.secret + sample.after
			want := Finding{Kind: sample.kind, Start: len(lead), End: len(lead) + len(sample.secret)}
			if found := detector.Find(text); len(found) != 1 || found[0] != want {
				t.Fatalf("%q: found %+v, want %+v", text, found, want)
			}
			if got := detector.Mask(text); got != lead+Mask+sample.after {
				t.Fatalf("%q is masked as %q", text, got)
			}
		})
	}
}

func TestOrdinaryTextRaisesNoAlarm(t *testing.T) {
	for _, text := range []string{
		"token = lexer.Next()", "token = type2.first", `password := os.Getenv("DB_PASSWORD")`, "API_KEY=${API_KEY}",
		"secret: true", "max_tokens: 4096000",
		"postgres://user:password@localhost/db", "https://user:$TOKEN@host", "Bearer authentication is basic knowledge",
		"sk-learn-compatible-estimator",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "550e8400-e29b-41d4-a716-446655440000",
		"4111 1111 1111 1112",
		"0.4111111111111111",
		"id4111111111111111", "1766676000000000", "TestAKeyIsKeptOutOfTheRecordAndTheLog2718281828",
		"/tmp/TestConnectKeepsTheRest3141592653/001/Library/Claude",
		`"integrity": "sha512-Zx8Kq2Lm9Vb4Tn7Rw1Yc5Hd3Jf6Gs0PaZx8Kq2Lm9Vb4=="`,
		"v1.2.3 h1:Zx8Kq2Lm9Vb4Tn7Rw1Yc5Hd3Jf6Gs0Pa=", "-----BEGIN PUBLIC KEY-----",
		"PWD=/home/user1", `{\"token\":\"$TOKEN2\"}`,
	} {
		for _, finding := range detector.Find(text) {
			if !finding.Doubtful {
				t.Errorf("%q: %+v", text, finding)
			}
		}
	}
}

func TestMostRandomKeysAreFound(t *testing.T) {
	var found int
	for i := range 1000 {
		key := sha256.Sum256(fmt.Append(nil, i))
		found += len(findRandom(base64.RawURLEncoding.EncodeToString(key[:])))
	}
	if found < 950 {
		t.Errorf("%d of 1000 were found", found)
	}
}

func TestAKnownSecretIsMaskedEvenInPart(t *testing.T) {
	got := MaskKnown("Search for hunter2hunter2 and hunter2hun…", "hunter2hunter2")
	if got != "Search for [redacted] and [redacted]…" {
		t.Error(got)
	}
}

func FuzzFind(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.before + sample.secret + sample.after)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var end int
		for _, finding := range detector.Find(text) {
			if finding.Start < end || finding.End <= finding.Start || finding.End > len(text) {
				t.Fatalf("%+v after %d", finding, end)
			}
			end = finding.End
		}
	})
}

func BenchmarkFindIn4KiBOfCode(b *testing.B) {
	code, err := os.ReadFile("../../core/gate/pass.go")
	if err != nil {
		b.Fatal(err)
	}
	text := string(code[:4096])
	for b.Loop() {
		Detector{}.Find(text)
	}
}

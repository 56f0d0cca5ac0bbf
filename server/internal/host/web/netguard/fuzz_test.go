package netguard

import (
	"net/http"
	"testing"
)

func FuzzPageThatNamesItselfIsNeverTheUser(f *testing.F) {
	f.Add("null", "http://a.test/x", "none")
	f.Add("", "", "cross-site")
	f.Fuzz(func(t *testing.T, origin, referer, site string) {
		sender := senderOf(http.Header{"Origin": {origin}, "Referer": {referer}, "Sec-Fetch-Site": {site}})
		fromPage := origin != "" || site != "" && site != "none"
		if fromPage && sender.Page == (Origin{}) || sender.Inside && sender.CrossSite {
			t.Fatalf("it is %+v", sender)
		}
	})
}

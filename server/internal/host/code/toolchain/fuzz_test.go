package toolchain

import (
	"strings"
	"testing"
)

func FuzzLastReportIsFoundInAnyOutput(f *testing.F) {
	f.Add("ok\n"+reportMark+`{"base":"older"}`+"\n", "more"+reportMark+"{")
	f.Fuzz(func(t *testing.T, before, after string) {
		report, log := Split(before + "\n" + reportMark + `{"base":"last"}` + "\n" + after)
		if !strings.Contains(after, reportMark) && (report.Base != "last" || !strings.HasSuffix(log, after)) {
			t.Fatalf("it gives %+v and %q", report, log)
		}
	})
}

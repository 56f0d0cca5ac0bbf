package activity

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"deskhand/server/control"
)

const exportPage = 1000

// Export writes the calls that a filter selects, newest first. A Limit of 0
// means all. It reads page by page, so a slow reader holds up nothing.
func (r *Record) Export(
	ctx context.Context,
	filter control.ActivityFilter,
	format control.ExportFormat,
	out io.Writer,
) error {
	write := writeJSONL
	if format == control.CSV {
		write = writeCSV
		// Without a byte order mark, Excel reads the file in the system's code page.
		if _, err := io.WriteString(out, "\uFEFF"+csvHeading+"\r\n"); err != nil {
			return err
		}
	}
	for left := cmp.Or(filter.Limit, math.MaxInt); left > 0; left -= exportPage {
		filter.Limit = min(left, exportPage)
		page, err := r.List(ctx, filter)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := write(out, page); err != nil {
			return err
		}
		filter.Before = page[len(page)-1].ID
		filter.Offset = 0
	}
	return nil
}

func writeJSONL(out io.Writer, page []control.Activity) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, entry := range page {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	return nil
}

const csvHeading = "id,time,request_id,client,tool,status,decision,decided_by,duration_ms," +
	"operation_id,severity,sensitive,summary,command,targets"

func writeCSV(out io.Writer, page []control.Activity) error {
	rows := make([][]string, len(page))
	for i, e := range page {
		var kinds []string
		for _, flag := range e.Sensitive {
			kinds = append(kinds, flag.Kind+" in "+flag.In)
		}
		rows[i] = []string{
			strconv.FormatInt(e.ID, 10), e.Time.UTC().Format(time.RFC3339), e.RequestID, e.Client, e.Tool,
			e.Status, e.Decision, e.DecidedBy, strconv.FormatInt(e.DurationMS, 10), e.OperationID,
			string(e.Severity), strings.Join(kinds, " | "), e.Summary, e.Command, strings.Join(e.Targets, " | "),
		}
		for j, cell := range rows[i] {
			rows[i][j] = escapeFormulas(cell)
		}
	}
	writer := csv.NewWriter(out)
	writer.UseCRLF = true
	return writer.WriteAll(rows)
}

// escapeFormulas keeps a spreadsheet from taking a cell for a formula. One that splits
// its columns at semicolons or tabs starts a cell after each of those too.
func escapeFormulas(cell string) string {
	var out strings.Builder
	atStart := true
	for _, r := range control.Visible(cell) {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = r == ';' || r == '\t' || atStart && (r == ' ' || r == '"')
	}
	return out.String()
}

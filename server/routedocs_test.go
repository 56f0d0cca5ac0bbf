package server_test

import (
	"reflect"

	"deskhand/server/control"
)

// routeDoc is what a route's types do not say.
type routeDoc struct {
	summary string
	query   []parameter
	// media are the types of a reply that is not JSON.
	media []string
}

type parameter struct{ name, kind, about string }

var (
	selectors = []parameter{
		{"client", "string", ""}, {"tool", "string", ""}, {"request_id", "string", ""},
		{"status", "string", "ok, failed (any error), or an error's code."},
		{"search", "string", "Words that must all occur, in any case."},
		{"severity", "string", "Only calls with a secret that is at least low, medium, high or critical."},
		{"changed", "boolean", "Only calls that have an operation."},
		{"since", "string", "An RFC 3339 time, a date, or a time ago such as 2h."}, {"until", "string", "As since."},
		{"before", "integer", "Only lower ids: the next page."}, {"after", "integer", "Only higher ids: what is new."},
	}
	paged  = append(selectors[:len(selectors):len(selectors)], parameter{"offset", "integer", ""}, parameter{"limit", "integer", ""})
	appEnv = []parameter{{"env", "array", "NAME=value, for a variable that says where clients keep their configs, such as CODEX_HOME."}}
)

var routeDocs = map[string]routeDoc{
	"GET /servers":                    {summary: "The upstream servers and plugins"},
	"POST /servers":                   {summary: "Add a server and start it, in quarantine; its secrets go to the keyring"},
	"POST /server-imports":            {summary: "Add the servers in an AI client's config", query: appEnv},
	"GET /server-tools":               {summary: "Search the approved tools of all servers", query: []parameter{{"q", "string", "A few words."}}},
	"GET /servers/{name}":             {summary: "One server"},
	"DELETE /servers/{name}":          {summary: "Remove a server, with its approvals, secrets and log"},
	"POST /servers/{name}/enable":     {summary: "Let a server run"},
	"POST /servers/{name}/disable":    {summary: "End a server and hide its tools"},
	"POST /servers/{name}/restart":    {summary: "Connect afresh"},
	"GET /servers/{name}/tools":       {summary: "A server's tools, approved or not", query: []parameter{{"refresh", "boolean", "Ask the server first."}}},
	"GET /servers/{name}/diffs":       {summary: "The tools that are held back, with how they differ from what was approved"},
	"POST /servers/{name}/approve":    {summary: "Approve tools, each by its name and the SHA-256 that was shown"},
	"POST /servers/{name}/quarantine": {summary: "Take back all of a server's approvals"},
	"GET /servers/{name}/logs":        {summary: "The end of a server's log", query: []parameter{{"lines", "integer", "100 by default."}}},
	"POST /servers/{name}/login":      {summary: "Begin an OAuth login, and give the page to open"},
	"GET /servers/{name}/login":       {summary: "Wait for the login to end"},
	"DELETE /servers/{name}/login":    {summary: "Forget the login"},

	"GET /memory": {summary: "The notes that agents keep, by project"},
	"DELETE /memory": {summary: "Delete a project's notes", query: []parameter{
		{"project", "string", ""}, {"section", "string", "Only those of this section."}, {"text", "string", "Only the note with this text."},
	}},

	"GET /workflows":                 {summary: "Every client's workflows, newest first"},
	"GET /workflows/{id}":            {summary: "A workflow with its steps"},
	"POST /workflows/{id}/execute":   {summary: "Let a held, paused or failed workflow go on"},
	"POST /workflows/{id}/pause":     {summary: "Pause a workflow once its running steps have ended"},
	"POST /workflows/{id}/cancel":    {summary: "End a workflow and its running commands"},
	"POST /workflows/{id}/rollback":  {summary: "Take a workflow's steps back, the latest first"},
	"POST /workflows/{id}/reconcile": {summary: "Settle a workflow's uncertain step"},
	"GET /rules":                     {summary: "The rules that start workflows"},
	"PATCH /rules/{id}":              {summary: "Turn a rule on or off"},
	"DELETE /rules/{id}":             {summary: "Delete a rule, and cancel its workflow"},

	"GET /status":   {summary: "The server at a glance"},
	"POST /start":   {summary: "Open the MCP port"},
	"POST /stop":    {summary: "Deny what waits, cancel running calls and close the MCP port"},
	"POST /restart": {summary: "Stop, then start"},
	"POST /restore": {summary: "Start anew from the last good copy of the database"},
	"POST /quit":    {summary: "End the program"},
	"POST /show":    {summary: "Raise the window"},
	"PUT /mode":     {summary: "Set the mode"},
	"GET /events":   {summary: "Events that name what to fetch again; also at /events", media: []string{"text/event-stream"}},
	"GET /metrics":  {summary: "Prometheus metrics; also at /metrics", media: []string{"text/plain"}},
	"GET /checks":   {summary: "Check the ports, the state and the clients' configs", query: appEnv},
	"GET /logs":     {summary: "The end of the log", query: []parameter{{"lines", "integer", "100 by default."}}},

	"GET /plugins":           {summary: "The installed plugins, with their permissions"},
	"POST /plugins":          {summary: "Check, copy and fingerprint a plugin"},
	"PATCH /plugins/{name}":  {summary: "Say whether a plugin may run where it cannot be confined"},
	"DELETE /plugins/{name}": {summary: "Delete a plugin with its data"},

	"GET /tunnel":         {summary: "The ChatGPT tunnel: its settings, and whether it is ready"},
	"PATCH /tunnel":       {summary: "Turn the tunnel on or off, or change its settings, key or highest mode"},
	"POST /tunnel/update": {summary: "Download and check the tunnel client now"},
	"GET /tunnel/logs":    {summary: "The end of the tunnel client's log", query: []parameter{{"lines", "integer", "100 by default."}}},

	"GET /processes":  {summary: "Deskhand and the processes that it started"},
	"GET /settings":   {summary: "The settings in force"},
	"PATCH /settings": {summary: "Change settings"},

	"GET /approvals":       {summary: "The requests that wait for the user"},
	"POST /approvals/{id}": {summary: "Answer a request"},
	"POST /approvals/deny": {summary: "Deny all that waits, and those clients' new requests for a minute"},
	"GET /grants":          {summary: "What the user has allowed for an hour or for always"},
	"DELETE /grants/{id}":  {summary: "Revoke a grant"},
	"GET /workspaces":      {summary: "The folders that are open to agents"},
	"POST /workspaces":     {summary: "Open a folder"},
	"DELETE /workspaces":   {summary: "Close a folder", query: []parameter{{"path", "string", ""}}},
	"GET /deny-rules":      {summary: "The paths that no tool may touch"},
	"POST /deny-rules":     {summary: "Add a deny rule"},
	"DELETE /deny-rules":   {summary: "Remove a deny rule", query: []parameter{{"pattern", "string", ""}}},
	"POST /input/stop":     {summary: "Stop all mouse and keyboard input from agents"},
	"POST /input/resume":   {summary: "Let agents send input again"},

	"GET /tokens":                    {summary: "The clients"},
	"POST /tokens":                   {summary: "Make a client; its token is in this reply only"},
	"GET /tokens/{name}":             {summary: "One client"},
	"DELETE /tokens/{name}":          {summary: "Revoke a client's token and grants"},
	"POST /tokens/{name}/regenerate": {summary: "Give a client a new token"},
	"POST /tokens/{name}/bridge":     {summary: "A token for the stdio bridge, which lasts while the program does"},
	"POST /client-configs":           {summary: "Make a client, and an entry to paste into its config"},
	"GET /apps":                      {summary: "The AI clients that Deskhand can connect", query: appEnv},
	"GET /apps/{id}/entry":           {summary: "What connecting would add to a client's config", query: appEnv},
	"PUT /apps/{id}/connection":      {summary: "Connect a client", query: appEnv},
	"DELETE /apps/{id}/connection":   {summary: "Disconnect a client", query: appEnv},
	"POST /panel/links":              {summary: "Make a one-time link to the web panel; not on the panel port"},
	"POST /panel/key":                {summary: "Replace the control key; not on the panel port"},
	"DELETE /panel/key":              {summary: "Revoke the control key; not on the panel port"},

	"GET /activity":         {summary: "Calls, newest first; 100 by default and 10,000 at most", query: paged},
	"GET /activity/{id}":    {summary: "One call, by its id, request id or operation id"},
	"GET /activity/summary": {summary: "Count calls", query: selectors},
	"GET /activity/export": {
		summary: "All the calls that match, newest first", media: []string{"application/jsonl", "text/csv"},
		query: append([]parameter{{"format", "string", "jsonl, the default, or csv."}}, paged...),
	},
	"GET /operations/{id}": {summary: "The file changes of an operation"},
	"POST /undo":           {summary: "Take changes back"},
	"GET /recovery":        {summary: "The operations whose outcome a crash left uncertain"},
	"POST /recovery/{id}":  {summary: "Settle an uncertain operation"},

	"GET /tools":             {summary: "The whole catalog of tools"},
	"POST /calls":            {summary: "Call a tool through the gate, as the client cli"},
	"GET /jobs":              {summary: "Every client's jobs, newest first"},
	"GET /jobs/{id}/output":  {summary: "The end of a job's output"},
	"POST /jobs/{id}/cancel": {summary: "End a job's process tree"},
	"POST /jobs/cancel":      {summary: "End every active job"},

	"GET /loops":            {summary: "Every client's runs of the coding agent, newest first"},
	"GET /loops/{id}":       {summary: "A run with its checklist, iterations and report"},
	"POST /loops/{id}/stop": {summary: "End a run with its coding agent"},
}

func enum[T ~string](values ...T) {
	for _, value := range values {
		enums[reflect.TypeFor[T]()] = append(enums[reflect.TypeFor[T]()], string(value))
	}
}

var enums = map[reflect.Type][]string{}

func init() {
	enum(control.Modes...)
	enum(control.Permissions...)
	enum(control.Severities...)
	enum(control.StateRunning, control.StateStopped)
	enum(control.Healthy, control.Degraded, control.Unhealthy)
	enum(control.AllowOnce, control.AllowHour, control.AllowAlways, control.Deny)
	enum(control.NoChange, control.Undoable, control.PartlyUndone, control.Irreversible)
	enum(control.Happened, control.DidNotOccur, control.UndoIt)
	enum(control.HTTP, control.Stdio)
	enum(control.NotConnected, control.Connected, control.Outdated, control.Unreadable)
	enum(control.Passed, control.Warned, control.Failed)
}

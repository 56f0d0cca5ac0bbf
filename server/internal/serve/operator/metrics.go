package operator

import (
	"fmt"
	"net/http"
	"runtime"
	runtimemetrics "runtime/metrics"

	"github.com/VictoriaMetrics/metrics"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

var durationBuckets = []float64{0.005, 0.025, 0.1, 0.5, 2.5, 10, 50}

func (o *Operator) metricRoutes(mux *api.Mux) {
	metrics.ExposeMetadata(true)
	counted := metrics.NewSet()
	o.Activity.Observe = func(call control.Activity) {
		if o.Catalog.Named(call.Tool) == nil {
			call.Tool = "unknown" // a client can make up any number of names
		}
		total := fmt.Sprintf("deskhand_calls_total{client=%q,tool=%q,status=%q}", call.Client, call.Tool, call.Status)
		counted.GetOrCreateCounter(total).Inc()
		duration := fmt.Sprintf("deskhand_call_duration_seconds{tool=%q}", call.Tool)
		counted.GetOrCreatePrometheusHistogramExt(duration, durationBuckets).Update(float64(call.DurationMS) / 1000)
		if call.Severity != "" {
			counted.GetOrCreateCounter(fmt.Sprintf("deskhand_sensitive_calls_total{severity=%q}", call.Severity)).Inc()
		}
	}
	api.HandleRaw(mux, api.Route{
		Pattern: "GET /metrics",
		Summary: "Prometheus metrics; also at /metrics",
		Media:   []string{"text/plain"},
	}, func(w http.ResponseWriter, r *http.Request) {
		o.Activity.Flush(r.Context())
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		o.gauges(r).WritePrometheus(w)
		counted.WritePrometheus(w)
		metrics.WriteProcMetrics(w)
	})
}

func (o *Operator) gauges(r *http.Request) *metrics.Set {
	set := metrics.NewSet()
	add := func(name string, value int) { set.GetOrCreateGauge(name, nil).Add(float64(value)) }
	oneIf := map[bool]int{true: 1}
	status := o.Monitor.Status(r.Context())
	uncertain, _ := o.Recovery.Uncertain(r.Context(), "") // health tells of a failure
	add(fmt.Sprintf("deskhand_info{version=%q,mode=%q}", status.Version, status.Mode), 1)
	add("deskhand_running", oneIf[status.State == control.StateRunning])
	add("deskhand_waiting_approvals", status.WaitingApprovals)
	add("deskhand_running_calls", status.RunningCalls)
	add("deskhand_uncertain_operations", len(uncertain))
	for _, level := range []control.Level{control.Healthy, control.Degraded, control.Unhealthy} {
		add(fmt.Sprintf("deskhand_health{level=%q}", level), oneIf[level == status.Health.Level])
	}
	var active int
	for _, job := range o.Runner.Jobs.List() {
		if job.Status.Active() {
			active++
		}
	}
	add("deskhand_active_jobs", active)
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	add("go_gc_heap_live_bytes", int(live[0].Value.Uint64())) //nolint:gosec // no heap is that large
	add("go_goroutines", runtime.NumGoroutine())
	return set
}

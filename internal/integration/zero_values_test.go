package integration

import (
	"fmt"
	"go/token"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/accounts"
	"github.com/gco-io/gcoslurm/confmap"
	"github.com/gco-io/gcoslurm/quota"
	"github.com/gco-io/gcoslurm/render"
	"github.com/gco-io/gcoslurm/render/capacity"
	"github.com/gco-io/gcoslurm/render/change"
	"github.com/gco-io/gcoslurm/render/valuescheck"
	"github.com/gco-io/gcoslurm/slurmconfig"
	"github.com/gco-io/gcoslurm/slurmconfig/demand"
	"github.com/gco-io/gcoslurm/slurmconfig/importer"
	"github.com/gco-io/gcoslurm/slurmconfig/jobfit"
	"github.com/gco-io/gcoslurm/slurmconfig/report"
)

// exportedFunctions are the roots from which TestZeroValuesDoNotPanic finds every type that a user can obtain.
var exportedFunctions = []any{
	gcoslurm.Build, gcoslurm.BuildBundle, gcoslurm.BuildConfig, gcoslurm.Capacity, gcoslurm.CheckJob, gcoslurm.Diff, gcoslurm.IsConf, gcoslurm.IsConfText, gcoslurm.Lint, gcoslurm.LintConf, gcoslurm.LintConfs, gcoslurm.LintValues, gcoslurm.NamespaceLimits, gcoslurm.ParseLimits, gcoslurm.ParseValuesLimits, gcoslurm.Parts, gcoslurm.QuotaFit,
	accounts.EncodeJobInput, accounts.EncodeQOSJobInput, accounts.Plan, accounts.ReadState, accounts.RecordScript,
	confmap.BuiltinTRES, confmap.Check, confmap.CheckAll, confmap.CheckLua, confmap.Codes, confmap.CountHosts, confmap.DescribeAmbiguousTime, confmap.FormatValue, confmap.Hosts, confmap.IsStandardFile, confmap.KindOf, confmap.Lookup, confmap.Merge, confmap.Parameters, confmap.Parse, confmap.ParseBool, confmap.ParseNumber, confmap.ParseTime, confmap.StandardFiles,
	quota.Fit, quota.ParseLimits, quota.PodRequests,
	render.Check, render.CheckSize, render.FromCluster, render.Render, render.Workloads,
	capacity.Check, capacity.CheckQuota, capacity.Measure, capacity.NamespaceLimits,
	change.Compare,
	valuescheck.Check, valuescheck.HasFewerUnknownKeys, valuescheck.ReadNamespace,
	slurmconfig.BlockPath, slurmconfig.Codes, slurmconfig.Default, slurmconfig.DefaultFor, slurmconfig.Merge, slurmconfig.NewMachine, slurmconfig.NewNodeSet, slurmconfig.NewPartition, slurmconfig.Normalize, slurmconfig.Parse, slurmconfig.Schema, slurmconfig.Validate,
	demand.Compute, demand.ParseState,
	importer.Import,
	jobfit.Check,
	report.GitHub, report.JSON, report.Printable, report.SARIF, report.Text,
}

func isExportedByModule(typ reflect.Type) bool {
	return strings.HasPrefix(typ.PkgPath(), "github.com/gco-io/gcoslurm") && token.IsExported(typ.Name())
}

// newLiteral returns a value that is filled to a depth: a pointer is non-nil, and a slice has one item.
// If config is not nil, it is the value of every *Config.
func newLiteral(typ reflect.Type, depth int, config *slurmconfig.Config) reflect.Value {
	value := reflect.New(typ).Elem()
	switch {
	case typ == reflect.TypeFor[io.Writer]():
		value.Set(reflect.ValueOf(io.Discard))
	case typ == reflect.TypeFor[io.Reader]():
		value.Set(reflect.ValueOf(strings.NewReader("")))
	case config != nil && typ == reflect.TypeOf(config):
		value.Set(reflect.ValueOf(config))
	case depth <= 0:
	case typ.Kind() == reflect.Pointer:
		value.Set(newLiteral(typ.Elem(), depth-1, config).Addr())
	case typ.Kind() == reflect.Slice:
		value.Set(reflect.Append(value, newLiteral(typ.Elem(), depth-1, config)))
	case typ.Kind() == reflect.Struct && isExportedByModule(typ):
		for field, fieldValue := range value.Fields() {
			if field.IsExported() {
				fieldValue.Set(newLiteral(field.Type, depth, config))
			}
		}
	}
	return value
}

// TestZeroValuesDoNotPanic calls every function and method with nil pointers, zero values, and literals of increasing depth.
func TestZeroValuesDoNotPanic(t *testing.T) {
	const depthCount = 4
	visited := map[reflect.Type]bool{}
	var visitType func(reflect.Type)
	callFunction := func(name string, function reflect.Value, isMethod bool) {
		visitType(function.Type())
		for round := range 2 * depthCount {
			depth, config := round%depthCount, (*slurmconfig.Config)(nil)
			if round >= depthCount {
				config = slurmconfig.Default()
				config.Accounting.Users = []slurmconfig.User{{}}
				config.SlurmConf = confmap.Map{}.With("AccountingStorageEnforce", "limits")
			}
			var arguments []reflect.Value
			for typ := range function.Type().Ins() {
				if typ.Kind() == reflect.Func || typ.Kind() == reflect.Pointer && !isExportedByModule(typ.Elem()) {
					return // a callback or an encoder, which must not be nil
				} else if isMethod && arguments == nil && typ.Kind() == reflect.Pointer {
					arguments = append(arguments, newLiteral(typ, depth+1, config)) // by convention, a receiver is not nil
				} else {
					arguments = append(arguments, newLiteral(typ, depth, config))
				}
			}
			if err := callWithRecover(function, arguments); err != nil {
				t.Errorf("%s with literals of depth %d: %v", name, depth, err)
				return
			}
		}
	}
	visitType = func(typ reflect.Type) {
		if visited[typ] || typ.PkgPath() != "" && !isExportedByModule(typ) {
			return
		}
		visited[typ] = true
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visitType(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visitType(field.Type)
				}
			}
		case reflect.Func:
			for inner := range typ.Ins() {
				visitType(inner)
			}
			for inner := range typ.Outs() {
				visitType(inner)
			}
		}
		if isExportedByModule(typ) {
			for method := range reflect.PointerTo(typ).Methods() {
				callFunction(typ.String()+"."+method.Name, method.Func, true)
			}
		}
	}
	for _, function := range exportedFunctions {
		value := reflect.ValueOf(function)
		callFunction(runtime.FuncForPC(value.Pointer()).Name(), value, false)
	}
	if len(visited) < 300 {
		t.Errorf("only %d types were visited", len(visited))
	}
}

func callWithRecover(function reflect.Value, arguments []reflect.Value) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	if function.Type().IsVariadic() {
		function.CallSlice(arguments)
	} else {
		function.Call(arguments)
	}
	return nil
}

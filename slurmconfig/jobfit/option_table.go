package jobfit

import (
	"strings"
	"sync"
)

// optionSpecs lists sbatch's options in all supported releases (src/common/slurm_opt.c), as
// NAME[,SHORT][=|?][*]. "=" is a required value, and "?" an optional one. An option with "*"
// is reset for each component of a heterogeneous job; the others carry over.
const optionSpecs = `
account,A= acctg-freq= array,a= autocomplete= batch= bb=* bbf= begin,b= chdir,D= cluster-constraint= clusters,M=
comment= consolidate-segments* constraint,C=* container= container-id= container-type= context= contiguous*
core-spec,S=* cores-per-socket=* cpu-freq=* cpus-per-gpu=* cpus-per-task,c=* deadline= delay-boot= dependency,d=
distribution,m=* error,e= exclude,x= exclusive?* export= export-file= external* extra= extra-node-info,B=*
get-user-env gid= gpu-bind=* gpu-freq=* gpus,G=* gpus-per-node=* gpus-per-socket=* gpus-per-task=* gres=*
gres-flags=* help,h hint=* hold,H ignore-pbs input,i= job-name,J= kill-on-invalid-dep= kv=* layout=* licenses,L=*
mail-type=* mail-user=* max-pids=* mcs-label= mem= mem-bind=* mem-per-cpu=* mem-per-gpu=* mem-update= mincpus=*
network=* nice? no-kill,k? no-requeue nodefile,F=* nodelist,w=* nodes,N=* ntasks,n=* ntasks-per-core=*
ntasks-per-gpu=* ntasks-per-node=* ntasks-per-socket=* oom-kill-step? open-mode= output,o= overcommit,O*
oversubscribe,s* parsable partition,p=* prefer= priority= profile= propagate? qos,q= quiet,Q reboot relay-io=
requeue? reservation= resources=* resv-ports?* runtime=* segment=* signal= sockets-per-node=* spread-job*
spread-segments* stepmgr switches=* test-only thread-spec=* threads-per-core=* time,t= time-min= tmp=* tres-bind=*
tres-per-task=* uid= usage use-min-nodes* user= verbose,v version,V wait,W wait-all-nodes= wckey= wrap=`

type optionSpec struct {
	name                                       string
	requiresValue, allowsValue, isPerComponent bool
}

type optionTable struct {
	// longNames includes the aliases.
	longNames []string
	byName    map[string]*optionSpec
	byLetter  map[byte]*optionSpec
}

var getOptionTable = sync.OnceValue(func() *optionTable {
	table := &optionTable{byName: map[string]*optionSpec{}, byLetter: map[byte]*optionSpec{}}
	for entry := range strings.FieldsSeq(optionSpecs) {
		name, letter, hasLetter := strings.Cut(strings.TrimRight(entry, "=?*"), ",")
		spec := &optionSpec{name, strings.Contains(entry, "="), strings.ContainsAny(entry, "=?"), strings.HasSuffix(entry, "*")}
		table.longNames, table.byName[name] = append(table.longNames, name), spec
		if hasLetter {
			table.byLetter[letter[0]] = spec
		}
	}
	for _, alias := range [][2]string{{"cluster", "clusters"}, {"tasks-per-node", "ntasks-per-node"}, {"ntasks-per-tres", "ntasks-per-gpu"}} {
		table.longNames, table.byName[alias[0]] = append(table.longNames, alias[0]), table.byName[alias[1]]
	}
	return table
})

// uncheckedOptions affect scheduling in a way that depends on the time, other jobs, files or plugins.
const uncheckedOptions = `bb bbf cluster-constraint clusters contiguous deadline dependency external layout
mcs-label network nodefile resv-ports segment switches`

package stack

import "strings"

#Stack: {
	name!:        #Label
	environment?: #Label
	kubeContext?: string & !=""
}

#Secret: {
	env?:    string
	file?:   string
	sops?:   string & !=""
	command?: [string & !="", ...string]
	format?: "text" | "yaml"
}

// cuechart computes `out`, and only once something needs it.
Run: {name: string, out: _}
late: {names: [...string], out: secrets: {for one in names {(one): value: (Run & {name: one}).out}}}

#Release: {
	name!:      #Name
	namespace?: #Label
	needs?: [...string]
	enabled?:     bool
	kubeContext?: string & !=""
	labels?: [string]: string

	source!:     string & !=""
	repository?: string
	version?:    string
	verify?:     string
	username?:   string
	password?:   string
	plainHttp?:  bool
	caFile?:     string
	certFile?:   string
	keyFile?:    string

	valuesFiles?: [...string]
	optionalValuesFiles?: [...string]
	values?: _
	integers?: [...string]
	lists?: [string]: "append" | {key!: string}

	patches?: [...string]
	policies?: [...string]
	crds?: [...string]
	ignore?: [...string]

	createNamespace?:   bool
	wait?:              bool
	waitForJobs?:       bool
	timeout?:           =~"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$" & !=""
	rollbackOnFailure?: bool
	noHooks?:           bool
	skipCrds?:          bool
	takeOwnership?:     bool
	validate?:          bool
	historyMax?:        int & >=0
	description?:       string
}

#Label: =~"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" & strings.MaxRunes(63)
#Name:  =~"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$" & strings.MaxRunes(53)

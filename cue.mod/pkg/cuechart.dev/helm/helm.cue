// Package helm gives CUE the meanings of Helm's template functions.
//
// A function is a struct with parameters and a result: (helm.Trunc & {n: 63, s: name}).out.
// In the values a deleted default is null. Prune takes those out where a function could tell.
//
// cuechart always computes Serves and the functions of native.cue itself. Of each other result marked
// @native it runs a faster twin, as long as that function and those that it calls are unedited.
package helm

import (
	"encoding/json"
	"list"
	"strings"
)

// The release that is being rendered.
#Release: {
	name:      *"release-name" | string
	namespace: *"default" | string
	revision:  *1 | int
	isUpgrade: *false | bool
	// The clock, in RFC 3339, and what is drawn at random, by the id of the draw. cuechart needs neither.
	time?: string
	drawn?: [string]: _
}

// In `error("…") | #Awaited`, it marks a check that fails until the user gives a value. That stops a
// rendering with the same message, but `cue vet -c=false` counts it as incomplete, and passes.
#Awaited: {}.value

// The cluster that it is rendered for.
#Cluster: {
	version: *"1.34.0" | string
	major:   strings.Split(version, ".")[0]
	minor:   strings.Split(version, ".")[1]
	// What it serves, as group/version or group/version/Kind.
	apis: *_defaultAPIs | [...string]
	// What `lookup` can find. cuechart asks the cluster instead, unless this is given.
	objects?: [...{...}]
}

// Whether the cluster serves an API. A bundle records that it depends on the answer.
Serves: {api: _, apis: _, out: list.Contains(apis, api) @native(api, apis)}

// The values of a subchart: its own, with the parent's globals over its globals. Only a map replaces a map.
Subchart: {
	own:    _
	global: _
	let inherited = [for given in json.Unmarshal(json.Marshal([{weak: own.global, strong: global}])) {
		let passed = {
			if given.strong != null for key, value in given.strong
			if (value & {}) != _|_ || (given.weak[key] & {}) == _|_ {(key): value}
			{}
		}
		(MergeOverwrite & {maps: [given.weak, passed]}).out
	}][0]
	out: {
		(Omit & {of: own, keys: ["global"]}).out
		"global": inherited
	}
}

_defaultAPIs: [
	"v1",
	"admissionregistration.k8s.io/v1",
	"admissionregistration.k8s.io/v1alpha1",
	"admissionregistration.k8s.io/v1beta1",
	"internal.apiserver.k8s.io/v1alpha1",
	"apps/v1",
	"apps/v1beta1",
	"apps/v1beta2",
	"authentication.k8s.io/v1",
	"authentication.k8s.io/v1alpha1",
	"authentication.k8s.io/v1beta1",
	"authorization.k8s.io/v1",
	"authorization.k8s.io/v1beta1",
	"autoscaling/v1",
	"autoscaling/v2",
	"batch/v1",
	"batch/v1beta1",
	"certificates.k8s.io/v1",
	"certificates.k8s.io/v1beta1",
	"certificates.k8s.io/v1alpha1",
	"coordination.k8s.io/v1alpha2",
	"coordination.k8s.io/v1beta1",
	"coordination.k8s.io/v1",
	"discovery.k8s.io/v1",
	"discovery.k8s.io/v1beta1",
	"events.k8s.io/v1",
	"events.k8s.io/v1beta1",
	"extensions/v1beta1",
	"flowcontrol.apiserver.k8s.io/v1",
	"flowcontrol.apiserver.k8s.io/v1beta1",
	"flowcontrol.apiserver.k8s.io/v1beta2",
	"flowcontrol.apiserver.k8s.io/v1beta3",
	"networking.k8s.io/v1",
	"networking.k8s.io/v1beta1",
	"node.k8s.io/v1",
	"node.k8s.io/v1alpha1",
	"node.k8s.io/v1beta1",
	"policy/v1",
	"policy/v1beta1",
	"rbac.authorization.k8s.io/v1",
	"rbac.authorization.k8s.io/v1beta1",
	"rbac.authorization.k8s.io/v1alpha1",
	"resource.k8s.io/v1",
	"resource.k8s.io/v1beta2",
	"resource.k8s.io/v1beta1",
	"resource.k8s.io/v1alpha3",
	"scheduling.k8s.io/v1alpha2",
	"scheduling.k8s.io/v1beta1",
	"scheduling.k8s.io/v1",
	"storage.k8s.io/v1beta1",
	"storage.k8s.io/v1",
	"storage.k8s.io/v1alpha1",
	"storagemigration.k8s.io/v1beta1",
	"apiextensions.k8s.io/v1beta1",
	"apiextensions.k8s.io/v1",
]

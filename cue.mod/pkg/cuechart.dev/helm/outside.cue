package helm

import "time"

// These functions take their result from `release` or `cluster` if it is given there, so that the stock cue can
// render a package that calls them. Otherwise they need cuechart.

// What a function such as randAlphaNum or genCA draws. A certificate is {Cert: string, Key: string}.
Draw: {
	function: _
	args: [...]
	id:      string
	release: _
	out: [
		if release.drawn[id] != _|_ {release.drawn[id]},
		(Native & {"function": function, "args": args, "id": id}).out,
	][0]
}

// The time, in one of Go's layouts.
Now: {
	layout:  _
	release: _
	out: [
		if release.time != _|_ {time.FormatString(layout, release.time)},
		(Native & {function: "date", args: [layout, (Native & {function: "now"}).out]}).out,
	][0]
}

// The time in UTC once a duration such as "+10m" has passed, in one of Go's layouts.
Later: {
	layout:   _
	duration: _
	release:  _
	out: [
		if release.time != _|_ {
			let at = time.Split(time.Parse(time.RFC3339Nano, release.time))

			// Days since 1970, in years that start in March, so that a leap day comes last.
			let year = at.year - [if at.month < 3 {1}, 0][0]
			let days = 365*year + div(year, 4) - div(year, 100) + div(year, 400) + div(153*mod(at.month+9, 12)+2, 5) + at.day - 719469
			let seconds = ((days*24+at.hour)*60+at.minute)*60 + at.second
			time.FormatString(layout, time.Unix(seconds, at.nanosecond+time.ParseDuration(duration)))
		},
		(Native & {function: "dateInZone", args: [
			layout,
			(Native & {function: "dateModify", args: [duration, (Native & {function: "now"}).out]}).out,
			"UTC",
		]}).out,
	][0]
}

// An object of the cluster, or {}. Without a name, it is all of that kind as `items`.
Lookup: {
	apiVersion: _
	kind:       _
	namespace:  _
	name:       _
	cluster:    _
	let found = [if cluster.objects != _|_ for object in cluster.objects
		if object.apiVersion == apiVersion && object.kind == kind
		if namespace == "" || (*object.metadata.namespace | namespace) == namespace
		if name == "" || object.metadata.name == name {object}]
	out: [
		if cluster.objects == _|_ {(Native & {function: "lookup", args: [apiVersion, kind, namespace, name]}).out},
		if name == "" {items: found},
		for object in found {object},
		{},
	][0]
}

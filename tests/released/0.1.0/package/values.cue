package pantry

#Values: {
	// A template, which is run with the release's facts.
	greeting: *"Hello from {{ .Release.Name }}" | string
	shelves:  *2 | number | string | null
	token:    *"" | string
	labels: *{
		tier: *"kitchen" | _
		...
	} | null
	global: *null | _
}

name: "kitchen"

releases: pantry: {
	source:  "shelf/pantry"
	version: "^1"
	values: shelves: 4
}

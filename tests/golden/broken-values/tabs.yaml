image:
	tag: x

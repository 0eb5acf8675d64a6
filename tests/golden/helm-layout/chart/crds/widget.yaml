# {{ not a template }}

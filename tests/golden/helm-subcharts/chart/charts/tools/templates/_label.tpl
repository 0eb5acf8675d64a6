{{ define "label" }}from-tools{{ end }}

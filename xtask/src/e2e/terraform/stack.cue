// Exported and imported again, which must change nothing.
name: "trip"

secrets: token: env: "TOKEN"

_hard: ["${a}", "$${a}", "$$${a}", "%{b}", "%%{b}", "$", "%", "a\\b", "\"'''", "a\nb\n", "\r\t\u0001\u0085\u2028", "é😀", "", "yes", "1.0", "null", "[x]"]

releases: {
	"1st.one": {source: "./chart", name: "first", namespace: "a", createNamespace: true, wait: false, timeout: "90s", historyMax: 3}
	listed: {source: "app", repository: "https://charts.example.com", version: "1.2.3", needs: ["1st.one"], validate: false}
	hard: {
		source:  "oci://registry.example.com/charts/app"
		version: "2.0.0"
		needs: ["1st.one", "listed"]
		values: {
			texts: _hard
			keys: {for text in _hard {(text): 1}, "for": 2, "fn::join": 3}
			numbers: [0, -1, 1000000, 1.5, 1e-7]
			empty: {map: {}, list: [], none: null}
			"grafana.ini": "auth.generic_oauth": client_secret: secrets.token.value
			annotations: "kubernetes.io/tls-acme": "true"
			price: "$\(secrets.token.value)%{"
		}
	}
}

name: "s"
secrets: word: env: "WORD"
releases: a: {source: "./chart", values: link: secrets.word.value & =~"^[0-9]+$"}

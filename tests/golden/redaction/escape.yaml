word: "\e[2J"
auth: {password: hush}

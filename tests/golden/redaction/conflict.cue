password: "tell-nobody" & =~"^[0-9]+$"

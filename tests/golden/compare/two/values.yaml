password: first-of-the-two
level: info

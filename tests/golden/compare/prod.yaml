password: second-of-the-two
level: warn

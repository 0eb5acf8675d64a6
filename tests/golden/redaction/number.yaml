password: 31415926

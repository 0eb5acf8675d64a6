auth:
  password: unset
link: ""
word: ""

image:
  tag: "2.4

settings:
  COUNTRY: no
  UMASK: 0022
  RATE: 1.20
  LIMIT: 10000000
  PASSWORD: 01234567
migration:
  enabled: yes

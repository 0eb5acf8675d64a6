settings:
  CITY: Köln

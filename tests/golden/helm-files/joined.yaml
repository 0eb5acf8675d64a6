a: 1
--- # Each file had a byte order mark.
﻿b: 2
---#c
c: 3

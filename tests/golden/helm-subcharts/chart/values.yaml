unset: null
imported: {limits: {items: 1}}
global: {region: eu, deep: {er: {parent: true}}}
hot: {size: 64, ttl: null}

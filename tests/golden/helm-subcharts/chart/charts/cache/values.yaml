size: 8
ttl: 60
limits: {items: 100, bytes: 1000000}
exports: {shared: {port: 6379}}
global: {region: us, own: true, deep: {er: {child: true}}}

tier: critical

# Staging.
replicaCount: two
image:
  pullPolcy: Always

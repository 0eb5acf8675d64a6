replicaCount: ENC[AES256_GCM,data:a,type:int]
sops:
  mac: ENC[AES256_GCM,data:b,type:str]

auth:
  passwrod: tell-nobody

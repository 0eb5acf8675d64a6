auth: {password: "", existingSecret: ""}
apiToken: ""

variable "account" {
  type = number
}

resource "helm_release" "a" {
  name   = "a"
  chart  = "../../app"
  values = ["float: 123456789012"]
  set = [
    { name = "large", value = 9007199254740992 + 1 },
    { name = "account", value = var.account },
    { name = "text", value = "123456789012", type = "string" },
  ]
  set_list = [{ name = "a\\.b", value = [1000000] }]
}

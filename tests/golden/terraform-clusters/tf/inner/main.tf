resource "helm_release" "c" {
  name  = "c"
  chart = "../app"
}

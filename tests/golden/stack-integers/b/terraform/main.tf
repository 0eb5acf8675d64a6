resource "helm_release" "b" {
  name  = "b"
  chart = "../../app"
}

provider "helm" {
  kubernetes = { config_context = "east" }
}

provider "helm" {
  alias = "west"
  kubernetes {
    config_context = "west"
  }
}

provider "helm" {
  alias      = "cloud"
  kubernetes = { host = "https://cloud.example.com" }
}

resource "helm_release" "a" {
  name  = "a"
  chart = "../app"
}

resource "helm_release" "b" {
  provider = helm.cloud
  name     = "b"
  chart    = "../app"
}

module "inner" {
  source    = "./inner"
  providers = { helm = helm.west }
}

//! Running OpenTofu or Terraform with no registry.

use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use super::scene::{Scene, lacks};
use super::system::symlink;
use crate::tools;

/// The binary of cuechart's own provider.
pub const PROVIDER: &str = "terraform-provider-cuechart";

/// The newest version of Helm's provider.
pub const NEW: &str = "3.1.2";

/// Whatever `--set` would read as syntax, around a word that is easy to look for.
pub const TOKEN: &str = r#"{Xq9word,a=b\,c}[0]$1"\"#;
pub const PIN: &str = "448812377";

/// What a configuration needs in order to use cuechart's provider.
pub const REQUIRED: &str =
    "terraform {\nrequired_providers {\ncuechart = { source = \"cuechart.dev/cuechart/cuechart\" }\n}\n}\n";

/// `tofu` or `terraform` in the folder `tf`, with a mirror of cuechart's provider and of one version of Helm's.
pub struct Tofu<'s> {
    pub scene: &'s Scene<'s>,
    program: &'static str,
}

impl<'s> Tofu<'s> {
    pub fn new(scene: &'s Scene<'s>, program: &'static str, version: &str) -> Result<Tofu<'s>> {
        static INSTALLING: Mutex<()> = Mutex::new(());
        let _turn = INSTALLING.lock().unwrap_or_else(PoisonError::into_inner);
        let package = format!("terraform-provider-helm={version}");
        let helms =
            tools::installed(&package, &format!("plugins/registry.terraform.io/hashicorp/helm/{version}"))?;
        let platform = helms.read_dir()?.next().context("the provider has no platform")??;
        let mirror = scene.path("mirror");
        for registry in ["registry.opentofu.org", "registry.terraform.io"] {
            let folder = mirror.join(registry).join("hashicorp/helm").join(version);
            std::fs::create_dir_all(&folder)?;
            symlink(platform.path(), folder.join(platform.file_name()))?;
        }
        let own = mirror
            .join("cuechart.dev/cuechart/cuechart")
            .join(env!("CARGO_PKG_VERSION"))
            .join(platform.file_name());
        std::fs::create_dir_all(&own)?;
        std::fs::copy(scene.world.cuechart.with_file_name(PROVIDER), own.join(PROVIDER))?;
        scene.write(
            "tofurc",
            &format!("provider_installation {{\nfilesystem_mirror {{ path = {mirror:?} }}\n}}\n"),
        )?;
        scene.create_namespace()?;
        Ok(Tofu { scene, program })
    }

    /// It writes all that it can log to the file `log`.
    pub fn command(&self, line: &str) -> Command {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut command = self.scene.command(&format!(
            "CHECKPOINT_DISABLE=1 TF_INPUT=0 {} -chdir=tf {verb} -no-color {rest}",
            self.program
        ));
        command
            .env("TF_CLI_CONFIG_FILE", self.scene.path("tofurc"))
            .env("KUBE_CONFIG_PATH", self.scene.path("kubeconfig"));
        command.env("TF_LOG", "trace").env("TF_LOG_PATH", self.scene.path("log"));
        command.env("TF_VAR_token", TOKEN).env("TF_VAR_pin", PIN);
        command
    }

    /// Runs a command that must exit with `status`, and gives all that it printed.
    pub fn run(&self, line: &str, status: i32) -> Result<String> {
        let output = self.command(line).output()?;
        let said = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(
            output.status.code() == Some(status),
            "`{} {line}` should exit {status}:\n{said}",
            self.program
        );
        Ok(said)
    }

    /// Applies a change, after which the plan must be empty. Gives what was printed.
    pub fn apply(&self) -> Result<String> {
        self.run("init", 0)?;
        let said = self.run("apply -auto-approve", 0)?;
        lacks(&said, &["No changes."])?;
        self.run("plan -detailed-exitcode", 0).map(|_| said)
    }

    /// The plan of a change, with each run of spaces as one.
    pub fn plan(&self) -> Result<String> {
        Ok(Vec::from_iter(self.run("plan -detailed-exitcode", 2)?.split_whitespace()).join(" "))
    }
}

//! `cuechart export terraform` and `cuechart export pulumi`.

use std::path::PathBuf;

use cuechart::stack::Planner;
use cuechart_data::SourceMap;
use cuechart_iac::{Plan, Written, terraform};

use crate::commands::Outcome;
use crate::commands::pull::is_rendered;
use crate::commands::stack::StackFlags;
use crate::fetch_flags::VerifyFlag;
use crate::output::{self, Access, Folder};
use crate::report;

const TERRAFORM: &str = "terraform";

/// Write a stack as helm_release resources, or as those of cuechart's own provider
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart export terraform stack.cue -e prod -o terraform")]
pub struct Terraform {
    /// Add `import` blocks, for releases that exist already
    #[arg(long)]
    import: bool,
    /// Write cuechart_release resources, for terraform-provider-cuechart
    #[arg(long)]
    native: bool,
    #[command(flatten)]
    common: Common,
}

/// Write a stack as a Pulumi YAML program, with the file for `pulumi import`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuechart export pulumi stack.cue -e prod -o pulumi")]
pub struct Pulumi {
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Bring a folder that is not empty up to date; your own files and edits are never lost
    #[arg(long)]
    force: bool,
    /// Fetch every source, to compile those that are packages; local, pinned and constrained ones always are
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    stack: StackFlags,
    #[command(flatten)]
    verify: VerifyFlag,
}

impl Terraform {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        let write = if self.native { terraform::write_native } else { terraform::write };
        self.common.write(TERRAFORM, self.native, |plan| write(plan, self.import), sources)
    }
}

impl Pulumi {
    pub fn run(self, sources: &SourceMap) -> Outcome {
        self.common.write("pulumi", false, cuechart_iac::pulumi::write, sources)
    }
}

impl Common {
    fn write(
        &self,
        tool: &str,
        is_native: bool,
        writer: impl Fn(&Plan) -> Written,
        sources: &SourceMap,
    ) -> Outcome {
        output::check_folder(&self.output, &self.stack.stack, self.force)?;
        let client = self.stack.network.client();
        let planner = Planner {
            destination: &self.output,
            fetches_all: self.fetch,
            has_integers: tool == TERRAFORM,
            is_native,
            key: self.verify.key()?,
            client: &client,
            sources,
        };
        let planned = planner.plan(&|supplier| self.stack.load(supplier, sources))?;
        let written = writer(&planned.plan);
        report::print(&[&planned.warnings[..], &written.warnings].concat(), sources);
        let may_be_stale = &|path: &str| {
            planned.plan.releases.iter().any(|release| {
                let chart = format!("charts/{}/", release.key);
                planned.charts.contains_key(&format!("{chart}Chart.yaml"))
                    && path.strip_prefix(&chart).is_some_and(is_rendered)
            })
        };
        Folder { path: &self.output, output: tool, record_in: "", access: Access::Private, may_be_stale }
            .write(written.files.iter().map(|(path, text)| (path, text)).chain(&planned.charts))?;
        report::note(&format!(
            "wrote {} to {}",
            report::count(planned.plan.releases.len(), "release"),
            self.output.display()
        ));
        if !planned.unseen.is_empty() {
            report::note(&format!(
                "taken to be charts, which --fetch would check: {}",
                planned.unseen.join(", ")
            ));
        }
        Ok(())
    }
}

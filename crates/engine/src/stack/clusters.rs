//! The clusters that a stack's releases are for.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuechart_apply::Client;
use cuechart_data::{Code, Diagnostic};

use super::{Release, Stack};
use crate::live::Live;

/// A connection for each of a stack's contexts, or one for a stack that names none.
#[derive(Debug)]
pub struct Clusters(BTreeMap<Option<String>, Arc<Live>>);

impl Clusters {
    /// `connect` is given each context that the stack names, or else `None` once.
    pub fn of(
        stack: &Stack,
        connect: impl Fn(Option<&str>) -> Result<Client, Diagnostic>,
    ) -> Result<Clusters, Diagnostic> {
        let named = stack
            .releases
            .iter()
            .chain(&stack.disabled)
            .filter_map(Release::context)
            .chain(stack.context.as_deref());
        let mut contexts: Vec<Option<&str>> =
            std::collections::BTreeSet::from_iter(named).into_iter().map(Some).collect();
        contexts.extend(contexts.is_empty().then_some(None));
        let connected =
            |context: Option<&str>| Ok((context.map(String::from), Arc::new(Live(connect(context)?))));
        contexts.into_iter().map(connected).collect::<Result<_, _>>().map(Clusters)
    }

    /// The cluster of one of the stack's releases.
    pub fn for_release(&self, release: &Release) -> Result<&Arc<Live>, Diagnostic> {
        let absent = || {
            Diagnostic::error(Code::InvalidStack, format!("there is no connection for {}", release.key))
                .at(release.span)
        };
        self.0.get(&release.context().map(String::from)).ok_or_else(absent)
    }

    /// The client of each.
    pub fn clients(&self) -> impl Iterator<Item = &Client> {
        self.all().map(|cluster| &cluster.0)
    }

    /// Each of them.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Live>> {
        self.0.values()
    }
}

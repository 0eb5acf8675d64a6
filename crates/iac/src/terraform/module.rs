//! The tree of modules, and the releases that each declares.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cuechart_data::{Code, Diagnostic, json};
use hcl_edit::structure::Block;

use super::blocks::{Instance, MOST_INSTANCES};
use super::config::{Config, Origin, argument, labels};
use super::eval::{Result, Scope};
use super::graph::Graph;
use super::providers::Providers;
use super::value::Value;
use super::{Context, Declared, Import, RESOURCE_TYPE, variables};

const DEEPEST_MODULE: usize = 16;

/// One instance of a module.
pub(super) struct Module<'a> {
    pub context: &'a Context<'a>,
    pub config: Rc<Config>,
    /// Its `path.module`.
    pub folder: PathBuf,
    /// What its resources' addresses start with, such as `module.a["x"].`.
    pub address: String,
    /// The values that it was given for its variables.
    pub arguments: RefCell<BTreeMap<String, Value>>,
    /// Its locals so far; `None` while one is being evaluated.
    pub locals: RefCell<HashMap<String, Option<Value>>>,
    children: RefCell<HashMap<String, Children<'a>>>,
    depth: usize,
}

/// The instances of a `module` block; none if its source is not at hand.
pub(super) type Children<'a> = Rc<Vec<(Instance, Module<'a>)>>;

/// Every release of the configuration, and of the modules that it calls.
pub(super) fn read<'a>(context: &'a Context<'a>, import: &Import<'_>) -> Result<Vec<Declared>> {
    let root =
        Module::new(context, Rc::new(Config::read(context, &context.root)?), ".".into(), String::new(), 0);
    root.arguments.replace(variables::given(&root, import)?);
    let (mut declared, mut graph) = (Vec::new(), Graph::default());
    root.collect(None, Providers::default(), &mut declared, &mut graph)?;
    let addresses: Vec<String> = declared.iter().map(|one| one.address.clone()).collect();
    declared.iter_mut().for_each(|one| one.needs = graph.nearest(&one.address, &addresses));
    Ok(declared)
}

impl<'a> Module<'a> {
    fn new(
        context: &'a Context<'a>,
        config: Rc<Config>,
        folder: PathBuf,
        address: String,
        depth: usize,
    ) -> Module<'a> {
        Module {
            context,
            config,
            folder,
            address,
            arguments: RefCell::default(),
            locals: RefCell::default(),
            children: RefCell::default(),
            depth,
        }
    }

    fn collect(
        &self,
        condition: Option<&String>,
        given: Providers,
        declared: &mut Vec<Declared>,
        graph: &mut Graph,
    ) -> Result<()> {
        graph.add_module(self);
        let providers = given.with_own(self)?;
        for (origin, block) in
            self.config.blocks("resource").filter(|(_, block)| block.has_labels(&[RESOURCE_TYPE]))
        {
            let scope = Scope::new(self, origin);
            let instances = scope.instances(block, true)?;
            if instances.is_empty() {
                let message = format!(
                    "{}{} has no instance with these variables, so the stack lacks it",
                    self.address,
                    labels(block)
                );
                self.context
                    .warn(Diagnostic::warning(Code::NoInstance, message).at(origin.span(&block.ident)));
            }
            for instance in instances {
                let scope = scope.with(instance.binding);
                let mut attributes = scope.attributes(block)?;
                for (origin, over) in self.config.overrides(block) {
                    let replacements = Scope { origin: origin.clone(), ..scope.clone() }.attributes(over)?;
                    attributes.retain(|own| replacements.iter().all(|other| other.name != own.name));
                    attributes.extend(replacements);
                }
                declared.push(Declared {
                    address: format!("{}{}", self.address, labels(block)),
                    key: instance.key.as_ref().and_then(|key| key.text().ok()),
                    attributes,
                    provider: providers.of_resource(origin, block),
                    condition: instance.condition.or(condition.cloned()),
                    span: origin.span(&block.ident),
                    ..Declared::default()
                });
            }
        }
        for (origin, block) in self.config.blocks("module") {
            if self.source_folder(block).is_none() {
                let message = format!(
                    "{}module.{} is not read, since its source is not on this machine",
                    self.address,
                    labels(block)
                );
                let warning = Diagnostic::warning(Code::NotRead, message).at(origin.span(&block.ident));
                self.context.warn(warning.with_help("if it has releases, run `terraform get` first"));
            }
            for (instance, child) in self.children(origin, block)?.iter() {
                graph.add_call(self, block, child);
                child.collect(
                    instance.condition.as_ref().or(condition),
                    providers.passed_by(origin, block),
                    declared,
                    graph,
                )?;
            }
        }
        Ok(())
    }

    /// Where the source of a `module` block is: beside this module, or where `terraform get` put it.
    fn source_folder(&self, block: &Block) -> Option<PathBuf> {
        let source = argument(block, "source")?.as_str()?;
        if source.starts_with("./") || source.starts_with("../") {
            return Some(
                self.folder.join(source).components().filter(|part| part.as_os_str() != ".").collect(),
            );
        }
        let key = super::without_keys(&format!("{}module.{}", self.address, labels(block)));
        let key = key.split('.').skip(1).step_by(2).collect::<Vec<_>>().join(".");
        let list = json::parse(
            &std::fs::read_to_string(self.context.root.join(".terraform/modules/modules.json")).ok()?,
        )
        .ok()?;
        let entry =
            list.get("Modules")?.as_list()?.iter().find(|entry| entry.str_in(&["Key"]) == Some(&key))?;
        entry.str_in(&["Dir"]).map(|folder| Path::new(folder).into())
    }

    pub fn children(&self, origin: &Origin, block: &Block) -> Result<Children<'a>> {
        let name = labels(block);
        if let Some(known) = self.children.borrow().get(&name) {
            return Ok(known.clone());
        }
        // While its arguments are evaluated, a reference back to it finds nothing, and so gives a hole.
        self.children.borrow_mut().insert(name.clone(), Rc::default());
        let Some(folder) = self.source_folder(block) else { return Ok(Rc::default()) };
        let (scope, span) = (Scope::new(self, origin), origin.span(&block.ident));
        if self.depth >= DEEPEST_MODULE {
            return Err(Diagnostic::error(
                Code::TooLarge,
                format!("modules nest more than {DEEPEST_MODULE} deep"),
            )
            .at(span));
        }
        let config = Config::read(self.context, &self.context.root.join(&folder));
        let config =
            Rc::new(config.map_err(|error| if error.labels.is_empty() { error.at(span) } else { error })?);
        let mut children = Vec::new();
        for instance in scope.instances(
            block,
            config.blocks("resource").any(|(_, inner)| inner.has_labels(&[RESOURCE_TYPE])),
        )? {
            scope.spend(MOST_INSTANCES, span)?;
            let address = format!("{}module.{name}{}.", self.address, instance.suffix());
            let child = Module::new(self.context, config.clone(), folder.clone(), address, self.depth + 1);
            let scope = scope.with(instance.binding.clone());
            for attribute in
                block.body.attributes().filter(|one| config.block("variable", &[one.key.as_str()]).is_some())
            {
                child
                    .arguments
                    .borrow_mut()
                    .insert(attribute.key.as_str().into(), scope.eval(&attribute.value)?);
            }
            children.push((instance, child));
        }
        let children = Rc::new(children);
        self.children.borrow_mut().insert(name, children.clone());
        Ok(children)
    }
}

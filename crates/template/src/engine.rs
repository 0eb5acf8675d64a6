//! The state of one run: the named templates, the functions, and the limits.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use cuechart_data::limits::INCLUDE_DEPTH;
use cuechart_data::{FileId, Str};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::syntax::{self, Define, File, Item};
use crate::{Coverage, Draws, Error, Function, Library, Result, Value, bail, format, work};

/// Something that can be run by name.
#[derive(Clone, Debug)]
pub enum Template {
    /// A whole file.
    File(Arc<File>),
    /// A `define`.
    Define(Arc<Define>),
}

impl Template {
    /// What it runs.
    pub fn body(&self) -> &[Item] {
        match self {
            Template::File(file) => &file.body,
            Template::Define(define) => &define.body,
        }
    }
}

/// One namespace of templates.
#[derive(Clone, Debug, Default)]
pub struct Templates {
    by_name: FxHashMap<Str, Template>,
}

impl Templates {
    /// Adds a file under `name`, and its definitions. The latest of a name wins unless it is blank.
    pub fn add(&mut self, name: Str, file: &Arc<File>) {
        self.add_defines(file);
        self.insert(name, Template::File(file.clone()));
    }

    /// Adds only the definitions of a file.
    pub fn add_defines(&mut self, file: &File) {
        for define in &file.defines {
            self.insert(define.name.clone(), Template::Define(define.clone()));
        }
    }

    fn insert(&mut self, name: Str, template: Template) {
        if !self.by_name.contains_key(&name) || !syntax::is_blank(template.body()) {
            self.by_name.insert(name, template);
        }
    }

    /// The template called `name`.
    pub fn get(&self, name: &str) -> Option<&Template> {
        self.by_name.get(name)
    }

    /// Every template, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Template)> {
        self.by_name.iter()
    }
}

/// Runs templates. Deep recursion needs a large stack: up to 64 KiB for each level of [`INCLUDE_DEPTH`].
pub struct Engine {
    library: &'static Library,
    templates: Arc<Templates>,
    /// The texts being run by [`Engine::run_text`], whose definitions hide those of `templates`.
    overlays: Vec<Arc<File>>,
    parsed_texts: FxHashMap<Str, Arc<File>>,
    /// The variables of every running template; `frame` is where the innermost one's start.
    pub(crate) variables: Vec<(Str, Value)>,
    pub(crate) frame: usize,
    pub(crate) spare_arguments: Vec<Vec<Value>>,
    pub(crate) nesting: usize,
    depth: usize,
    /// The bytes that functions have given since the live values were last counted, and what counting them cost.
    pub(crate) made_bytes: usize,
    pub(crate) counting_cost: usize,
    /// Makes randomness, keys and the clock depend on their arguments alone, so that two runs can
    /// be compared. Keys and certificates are then placeholders.
    pub deterministic: bool,
    /// Records and replays the randomness and the clock, unless the run is deterministic.
    pub draws: Option<Arc<Draws>>,
    /// Hears of each arm that runs.
    pub coverage: Option<Arc<Coverage>>,
    /// If given, `fail` and `required` add their refusals here and give empty text, so that the run goes on.
    pub refusals: Option<Vec<cuechart_data::Diagnostic>>,
    /// Makes it an error to read a key that a map lacks, as Go's `missingkey=error` does.
    pub refuses_missing_keys: bool,
    /// Whether a [volatile](Function::is_volatile) function has been called.
    pub used_volatile: bool,
    /// State for the functions that the embedder added to the library.
    pub extension: Option<Rc<dyn Any>>,
}

impl Engine {
    /// An engine with these functions and named templates.
    pub fn new(library: &'static Library, templates: Arc<Templates>) -> Engine {
        work::reset();
        Engine {
            library,
            templates,
            overlays: Vec::new(),
            parsed_texts: FxHashMap::default(),
            variables: Vec::new(),
            frame: 0,
            made_bytes: 0,
            counting_cost: 0,
            spare_arguments: Vec::new(),
            nesting: 0,
            depth: 0,
            deterministic: false,
            draws: None,
            coverage: None,
            refusals: None,
            refuses_missing_keys: false,
            used_volatile: false,
            extension: None,
        }
    }

    /// Runs the template called `name`.
    pub fn run_named(&mut self, name: &str, dot: &Value, out: &mut String) -> Result<()> {
        let mut defines = self.overlays.iter().rev().flat_map(|file| file.defines.iter().rev());
        let overlaid = defines.find(|define| define.name == name).cloned().map(Template::Define);
        let template = match (overlaid, self.templates.get(name)) {
            (Some(overlaid), Some(own)) if syntax::is_blank(overlaid.body()) => own.clone(),
            (Some(overlaid), _) => overlaid,
            (None, Some(own)) => own.clone(),
            (None, None) => {
                match cuechart_data::nearest(name, self.templates.by_name.keys().map(Str::as_str)) {
                    Some(near) => bail!("no template is called {name:?}; did you mean {near:?}?"),
                    None => bail!("no template is called {name:?}"),
                }
            }
        };
        self.run(template.body(), dot, out)
    }

    /// Parses and runs text. Its definitions last only as long as it runs.
    pub fn run_text(&mut self, text: &str, dot: &Value, out: &mut String) -> Result<()> {
        if !text.contains("{{") {
            out.push_str(text);
            return Ok(());
        }
        let file = match self.parsed_texts.get(text) {
            Some(file) => file.clone(),
            None => {
                work::spend(work::STEPS_OF_A_PARSE + text.len())?;
                let is_function = |name: &str| self.library.get(name).is_some();
                let file = Arc::new(syntax::parse_checked(text, FileId::NONE, &is_function)?);
                self.parsed_texts.insert(text.into(), file.clone());
                file
            }
        };
        self.overlays.push(file.clone());
        let result = self.run(&file.body, dot, out);
        self.overlays.pop();
        result
    }

    /// Runs a body, with `dot` also as `$`.
    pub fn run(&mut self, body: &[Item], dot: &Value, out: &mut String) -> Result<()> {
        INCLUDE_DEPTH.check(self.depth + 1, "templates call each other too deep")?;
        work::spend(work::STEPS_OF_A_CALL)?;
        let dot = if dot.is_nil() { &Value::Missing } else { dot };
        let outer_frame = std::mem::replace(&mut self.frame, self.variables.len());
        self.variables.push(("$".into(), dot.clone()));
        self.depth += 1;
        let result = self.block(body, dot, out);
        self.depth -= 1;
        self.variables.truncate(self.frame);
        self.frame = outer_frame;
        result.map(drop)
    }

    /// Calls the function `name`.
    pub fn call(&mut self, name: &str, arguments: &mut [Value]) -> Result<Value> {
        let function = self.function(name)?;
        self.invoke(name, function, arguments)
    }

    pub(crate) fn function(&self, name: &str) -> Result<&'static Function> {
        self.library.get(name).ok_or_else(|| Error::new(format!("no function is called `{name}`")))
    }

    pub(crate) fn invoke(
        &mut self,
        name: &str,
        function: &Function,
        arguments: &mut [Value],
    ) -> Result<Value> {
        function.check(name, arguments)?;
        self.used_volatile |= function.is_volatile;
        let draws = if function.is_random && !self.deterministic { self.draws.clone() } else { None };
        let value = match draws {
            Some(draws) => draws.call(self, name, function, arguments)?,
            None => (function.run)(self, arguments)?,
        };
        work::check_length(value.text().len())?;
        self.hold(&value)?;
        let read: usize = arguments.iter().map(work::weight).sum();
        let size = read.max(work::weight(&value));
        work::spend(function.cost + function.cost.min(work::MOST_COST_BY_SIZE) * size)?;
        Ok(value)
    }

    /// A secure generator or, in a deterministic run, one seeded by the call.
    pub(crate) fn random(&self, name: &str, arguments: &[Value]) -> Result<StdRng> {
        if !self.deterministic {
            return Ok(StdRng::from_rng(&mut rand::rng()));
        }
        let call = format!("{name} {}", format::print(arguments, true)?);
        Ok(StdRng::from_seed(Sha256::digest(call).into()))
    }
}

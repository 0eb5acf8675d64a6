//! helmfile's templates: Sprig, and its own functions for files, variables and commands.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use base64::Engine as _;
use cuechart_data::{Diagnostic, Map, Node, SourceFile, Span, json, yaml};
use cuechart_template::{
    Dict, Engine, Error, Function, Library, Numbers, Result, Templates, Value, bail, bytes, function, syntax,
};

use super::Context;
use crate::holes::as_text;
use crate::{Hole, Kind, Origin};

/// Renders templates whose paths start from one folder.
#[derive(Clone)]
pub(super) struct Renderer {
    pub context: Rc<Context>,
    pub folder: PathBuf,
}

impl Renderer {
    fn engine(&self, main: Option<&SourceFile>) -> std::result::Result<Engine, Diagnostic> {
        static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
            let mut library = Library::sprig();
            library.add(FUNCTIONS);
            library
        });
        let parse = |file: &SourceFile| {
            syntax::parse_checked(&file.text, file.id, &|name| LIBRARY.get(name).is_some())
        };
        let mut templates = Templates::default();
        for path in self.context.find(&self.folder, &"_*.tpl".into(), true)? {
            templates.add_defines(&parse(&*self.context.sources.read(&path)?)?);
        }
        main.map(parse).transpose()?.into_iter().for_each(|file| templates.add("".into(), &Arc::new(file)));
        let mut engine = Engine::new(&LIBRARY, Arc::new(templates));
        engine.refuses_missing_keys = true;
        engine.extension = Some(Rc::new(self.clone()));
        Ok(engine)
    }

    /// What `file` gives if it is a template by its name, and otherwise the file itself.
    pub fn file(
        &self,
        file: Arc<SourceFile>,
        dot: &Node,
    ) -> std::result::Result<Arc<SourceFile>, Diagnostic> {
        if !file.name.ends_with(".gotmpl") {
            return Ok(file);
        }
        let mut text = String::new();
        self.engine(Some(&file))?.run_named("", &Value::from_node(dot, &Numbers::Int), &mut text)?;
        Ok(self.context.sources.add(format!("{} (rendered)", file.name), text))
    }

    /// The same for the file at `path`, whose own paths start from its folder.
    pub fn read(
        context: &Rc<Context>,
        path: &Path,
        dot: &Node,
    ) -> std::result::Result<Arc<SourceFile>, Diagnostic> {
        let renderer = Renderer { context: context.clone(), folder: path.parent().unwrap_or(path).into() };
        renderer.file(context.sources.read(path)?, dot)
    }

    /// Renders the text of a field in its place.
    pub fn field(&self, field: &mut Node, dot: &Node) -> std::result::Result<(), Diagnostic> {
        if let Some(template) = field.as_str().filter(|text| text.contains("{{")) {
            let mut text = String::new();
            let ran = self.engine(None)?.run_text(template, &Value::from_node(dot, &Numbers::Int), &mut text);
            ran.map_err(|error| {
                Diagnostic::error(cuechart_data::Code::TemplateError, error.message()).at(field.span)
            })?;
            *field = Node::new(text, field.span);
        }
        Ok(())
    }
}

fn renderer(engine: &Engine) -> Result<&Renderer> {
    engine
        .extension
        .as_ref()
        .and_then(|state| state.downcast_ref())
        .ok_or_else(|| Error::new("this is no helmfile"))
}

fn path(engine: &Engine, name: &Value) -> Result<PathBuf> {
    Ok(renderer(engine)?.folder.join(name.text()))
}

const FUNCTIONS: &[Function] = &[
    function("env", "s", |engine, a| Ok(renderer(engine)?.context.read_variable(a[0].text(), false).into())),
    function("requiredEnv", "s", |engine, a| {
        Ok(renderer(engine)?.context.read_variable(a[0].text(), true).into())
    }),
    function("expandenv", "s", |engine, a| {
        static VARIABLE: LazyLock<regex::Regex> =
            LazyLock::new(|| regex::Regex::new(r"\$\{([^}]+)\}|\$(\w+)").expect("the pattern is valid"));
        let context = &renderer(engine)?.context;
        let read = |found: &regex::Captures<'_>| context.read_variable(found.extract::<1>().1[0], false);
        Ok(VARIABLE.replace_all(a[0].text(), read).into_owned().into())
    }),
    function("exec", "sas*", |engine, a| command(engine, &a[0], &a[1])),
    function("envExec", "asas*", |engine, a| command(engine, &a[1], &a[2])),
    function("fetchSecretValue", "s", |engine, a| {
        Ok(renderer(engine)?.context.instead_of(a[0].text(), Span::NONE).into())
    }),
    // The references stay, and are found among the values like any other.
    function("expandSecretRefs", "m", |_, a| Ok(a[0].clone())),
    function("b64enc", "s", |engine, a| {
        let (context, text) = (&renderer(engine)?.context, a[0].text());
        Ok(match context.has_holes(text) {
            true => context.secret(Hole {
                origin: Origin::Encoded(as_text(text)),
                kind: Kind::Text,
                ..Hole::default()
            }),
            false => base64::prelude::BASE64_STANDARD.encode(bytes::from_text(text)),
        }
        .into())
    }),
    function("isFile", "s", |engine, a| Ok(Value::Bool(path(engine, &a[0])?.is_file()))),
    function("isDir", "s", |engine, a| Ok(Value::Bool(path(engine, &a[0])?.is_dir()))),
    function("readFile", "s", |engine, a| {
        let path = path(engine, &a[0])?;
        Ok(bytes::to_text(&std::fs::read(&path).map_err(|error| Diagnostic::io("read", &path, &error))?)
            .into())
    }),
    function("readDir", "s", |engine, a| {
        let (folder, inner) =
            (path(engine, &a[0])?, Path::new(a[0].text()).strip_prefix(".").unwrap_or(a[0].text().as_ref()));
        let files = entries(engine, &folder)?.into_iter().filter(|path| !path.is_dir());
        Ok(Value::strings(
            files.map(|path| inner.join(path.file_name().unwrap_or_default()).display().to_string()),
        ))
    }),
    function("readDirEntries", "s", |engine, a| {
        let entry = |path: PathBuf| {
            let name = path.file_name().unwrap_or_default().display().to_string();
            Dict::from_iter([("Name", name.into()), ("IsDir", Value::Bool(path.is_dir()))]).into()
        };
        Ok(Value::list(entries(engine, &path(engine, &a[0])?)?.into_iter().map(entry)))
    }),
    function("toYaml", "a", |_, a| Ok(yaml::to_pretty_string(&a[0].to_typed_node()?.value).into())),
    function("fromYaml", "s", |engine, a| {
        let context = &renderer(engine)?.context;
        let first =
            context.parse(&context.sources.add("the text of fromYaml", a[0].text()))?.into_iter().next();
        Ok(Value::from_node(&first.unwrap_or_default(), &Numbers::Int))
    }),
    function("get", "saa*", |_, a| match (at(a[0].text(), &a[a.len() - 1]), a) {
        (Some(found), _) => Ok(found),
        (None, [_, default, _]) => Ok(default.clone()),
        _ => bail!("there is no value at {:?}", a[0].text()),
    }),
    function("getOrNil", "sa", |_, a| Ok(at(a[0].text(), &a[1]).unwrap_or_default())),
    function("sprigGet", "ms", |_, a| Ok(a[0].dict()?.get(a[1].text()).unwrap_or("".into()))),
    function("setValueAtPath", "sam", |_, a| {
        let (outer, key) = a[0].text().rsplit_once('.').unwrap_or(("", a[0].text()));
        let Some(holder) = at(outer, &a[2]) else { bail!("there is no value at {outer:?}") };
        holder.dict()?.insert(key, a[1].clone());
        Ok(a[2].clone())
    }),
    function("required", "sa", |_, a| match &a[1] {
        Value::String(text) if text.is_empty() => Err(Error::refusal(a[0].text())),
        value if value.is_nil() => Err(Error::refusal(a[0].text())),
        value => Ok(value.clone()),
    }),
    function("tpl", "sa", |engine, a| {
        let mut out = String::new();
        engine.run_text(a[0].text(), &a[1], &mut out).map(|()| out.into())
    }),
    function("include", "sa", |engine, a| {
        let mut out = String::new();
        engine.run_named(a[0].text(), &a[1], &mut out).map(|()| out.into())
    }),
];

fn command(engine: &Engine, name: &Value, arguments: &Value) -> Result<Value> {
    let words = [&[name.clone()][..], arguments.items()?].concat();
    let what = format!("the output of {}", json::to_string(&Value::list(words).to_node()?.value));
    Ok(renderer(engine)?.context.instead_of(&what, Span::NONE).into())
}

fn entries(engine: &Engine, folder: &Path) -> Result<Vec<PathBuf>> {
    Path::new(".").join(folder).read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?;
    Ok(renderer(engine)?.context.find(folder, &"*".into(), true)?)
}

/// What is at a path with dots.
fn at(path: &str, value: &Value) -> Option<Value> {
    path.split('.')
        .filter(|_| !path.is_empty())
        .try_fold(value.clone(), |value, key| value.dict().ok()?.get(key))
}

/// A map of these fields.
pub(super) fn record<const N: usize>(fields: [(&str, Node); N]) -> Node {
    Map::from_iter(fields).into()
}

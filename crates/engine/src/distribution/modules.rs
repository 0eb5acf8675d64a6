//! The CUE modules that a module depends on, resolved through `CUE_REGISTRY`.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use cuechart_cue::syntax::{self, Decl, DeclKind, Expr, Import, Label, Layout};
use cuechart_cue::{Files, LayeredFiles, MODULE_FILE, MemoryFiles, Module, Program, Requirement};
use cuechart_data::semver::Version;
use cuechart_data::{Code, Diagnostic, Diagnostics, SourceMap, Span};
use cuechart_package::{Package, WithLibraries, read_cue_values};
use cuechart_registry::{Client, ModuleRegistries};

/// The registries, and a client that carries no credentials meant for another server.
struct Resolver<'a> {
    client: Client,
    registries: ModuleRegistries,
    sources: &'a SourceMap,
}

impl<'a> Resolver<'a> {
    fn new(client: &Client, sources: &'a SourceMap) -> Result<Resolver<'a>, Diagnostics> {
        let setting = &client.settings().cue_registry;
        let configured =
            |file| read_cue_values(&file, sources).map(|config| ModuleRegistries::from_config(&config));
        let registries = match setting.split_once(':') {
            Some(("file", path)) => configured(sources.read(path.as_ref())?)?,
            Some(("inline", text)) => configured(sources.add("CUE_REGISTRY", text))?,
            Some(("simple", text)) => ModuleRegistries::parse(text)?,
            _ => ModuleRegistries::parse(setting)?,
        };
        Ok(Resolver { client: client.with(|settings| settings.credentials = None), registries, sources })
    }

    /// Puts a module's files in front of `files`, unless they are there, and gives its declaration.
    fn add(&self, requirement: &Requirement, files: &mut LayeredFiles) -> Result<Module, Diagnostic> {
        if !is_carried(files, requirement) {
            let fetched = self.client.module(&self.registries, &requirement.path, &requirement.version);
            for (path, bytes) in fetched.map_err(|error| error.at(requirement.span))? {
                files.memory.insert(format!("{}/{path}", requirement.folder()), bytes);
            }
        }
        declaration(files, &format!("{}/{MODULE_FILE}", requirement.folder()), self.sources)
    }

    /// The newest version of a module, perhaps within one major version. A release outranks any pre-release.
    fn newest(&self, path: &str, major: Option<&str>, span: Span) -> Result<Option<Requirement>, Diagnostic> {
        let tags = self.client.module_versions(&self.registries, path).map_err(|error| error.at(span))?;
        let versions =
            tags.iter().filter_map(|tag| Version::parse(tag).filter(|version| format!("v{version}") == *tag));
        let newest = versions
            .filter(|version| major.is_none_or(|major| major == format!("v{}", version.numbers[0])))
            .max_by(|a, b| a.prerelease.is_empty().cmp(&b.prerelease.is_empty()).then(a.compare(b)));
        Ok(newest.map(|version| Requirement {
            path: path.into(),
            version: format!("v{version}").into(),
            is_default: false,
            span,
        }))
    }

    /// The module that provides an import: the one with the longest path that has the package.
    fn provider(&self, import: &Import, files: &mut LayeredFiles) -> Result<Requirement, Diagnostic> {
        let (path, major) = (Import::split(&import.path).0, Import::major(&import.path));
        let ends = std::iter::once(path.len()).chain(path.rmatch_indices('/').map(|(at, _)| at));
        for end in ends {
            let Some(found) = self.newest(&path[..end], major, import.span)? else { continue };
            self.add(&found, files)?;
            if !files.list(&format!("{}{}", found.folder(), &path[end..])).is_empty() {
                return Ok(Requirement { is_default: major.is_none(), ..found });
            }
        }
        Err(Diagnostic::error(Code::CueImport, format!("no module in the registry provides \"{path}\""))
            .at(import.span))
    }
}

/// Whether the files of a required module are there without fetching.
pub fn is_carried(files: &LayeredFiles, requirement: &Requirement) -> bool {
    files.read(&format!("{}/{MODULE_FILE}", requirement.folder())).is_ok()
}

/// The module that `path` declares; an empty one if there is no such file.
pub fn declaration(files: &LayeredFiles, path: &str, sources: &SourceMap) -> Result<Module, Diagnostic> {
    files
        .read(path)
        .map_or(Ok(Module::default()), |bytes| Module::parse(&*sources.add_bytes(files.name(path), bytes)?))
}

/// A module's files, with those of each module that it depends on and does not carry.
pub fn complete(
    mut files: LayeredFiles,
    client: &Client,
    sources: &SourceMap,
) -> Result<LayeredFiles, Diagnostics> {
    let module = declaration(&files, MODULE_FILE, sources)?;
    if !module.requirements.is_empty() {
        let resolver = Resolver::new(client, sources)?;
        module.select(|requirement| resolver.add(requirement, &mut files))?;
    }
    Ok(files)
}

/// The text of `cue.mod/module.cue` with each dependency at its newest within its major version, and
/// with those added that imports and other dependencies need. `None` if that changes nothing.
pub fn updated_declaration(
    folder: &Path,
    client: &Client,
    sources: &SourceMap,
) -> Result<Option<String>, Diagnostics> {
    let (resolver, mut files) = (Resolver::new(client, sources)?, LayeredFiles::of_folder(folder));
    let source = sources.read(&folder.join(MODULE_FILE))?;
    let before = Module::parse(&source)?.requirements;
    let mut required = before.clone();
    for old in &before {
        resolver
            .newest(&old.path, Some(old.major()), old.span)?
            .inspect(|new| _ = new.raise_in(&mut required));
    }
    let imports = own_imports(folder, sources)?;
    loop {
        let mut pending = required.clone();
        while let Some(requirement) = pending.pop() {
            let inner = resolver.add(&requirement, &mut files)?.requirements;
            pending.extend(inner.into_iter().filter(|one| one.raise_in(&mut required)));
        }
        let text = with_requirements(syntax::parse_file(&source)?, &mut required);
        files.memory.insert(MODULE_FILE, text.clone());
        let program = Program::new(WithLibraries::new(Rc::new(files.clone())), sources.clone());
        let unmet = imports
            .iter()
            .find_map(|import| Some((import, program.locate(&import.path, import.span).err()?)));
        let Some((import, error)) = unmet else {
            let is_same = required.len() == before.len() && required.iter().all(|one| before.contains(one));
            return Ok((!is_same).then_some(text));
        };
        let provider = resolver.provider(import, &mut files)?;
        match required.iter_mut().find(|one| one.is_same_module(&provider)) {
            Some(known) if provider.is_default && !known.is_default => known.is_default = true,
            Some(_) => return Err(error.into()),
            None => required.push(provider),
        }
    }
}

fn own_imports(folder: &Path, sources: &SourceMap) -> Result<Vec<Import>, Diagnostic> {
    let paths = BTreeSet::from_iter(Package::paths_in(folder));
    let mut imports = Vec::new();
    for path in paths.iter().filter(|path| path.ends_with(".cue") && !path.starts_with("cue.mod/")) {
        imports.extend(syntax::parse_header(&*sources.read(&folder.join(path))?)?.imports);
    }
    // The first part of a module's path has a dot, and that of a built-in package has none.
    imports.retain(|import| import.path.split('/').next().is_some_and(|first| first.contains('.')));
    Ok(imports)
}

fn with_requirements(mut file: syntax::File, required: &mut [Requirement]) -> String {
    let field = |name: &str, value| Decl::field(Label::key(name), value);
    let block = |decls| Expr::structure(decls).with_layout(Layout::Block);
    let entry = |one: &Requirement| {
        let default = one.is_default.then(|| field("default", Expr::bool(true)));
        let fields = [field("v", Expr::string(one.version.clone()))].into_iter().chain(default);
        field(&format!("{}@{}", one.path, one.major()), block(fields.collect()))
    };
    required.sort_by(|a, b| (&a.path, &a.version).cmp(&(&b.path, &b.version)));
    file.decls.retain(|decl| !matches!(&decl.kind, DeclKind::Field(old) if old.label.name().is_some_and(|name| name == "deps")));
    file.decls.push(field("deps", block(required.iter().map(entry).collect())));
    syntax::format_file(&file)
}

/// The files of every module that the one in `folder` depends on, all from their registries.
pub fn fetch_all(folder: &Path, client: &Client, sources: &SourceMap) -> Result<MemoryFiles, Diagnostics> {
    let path = folder.join(MODULE_FILE);
    let mut files = LayeredFiles { is_folder: false, ..LayeredFiles::of_folder(folder) };
    if path.exists() {
        files.memory.insert(
            MODULE_FILE,
            std::fs::read(&path).map_err(|error| Diagnostic::io("read", &path, &error))?,
        );
    }
    let mut fetched = complete(files, client, sources)?.memory;
    fetched.0.remove(MODULE_FILE);
    Ok(fetched)
}

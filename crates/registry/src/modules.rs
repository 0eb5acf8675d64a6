//! CUE modules in registries: where `CUE_REGISTRY` puts them, and their files.

use std::collections::BTreeMap;
use std::io::Read;

use cuechart_data::limits::UNPACKED_SIZE;
use cuechart_data::{Code, Diagnostic, Map, Node};

use crate::address::{is_loopback, parse_url};
use crate::oci::{OciRepository, optional};
use crate::{Client, Digest, Reference, Result};

const CENTRAL_REGISTRY: &str = "registry.cue.works";
const MODULE_CONFIG: &str = "application/vnd.cue.module.v1+json";

/// Which registry has which modules, by the prefixes of their paths. The empty prefix takes the rest.
#[derive(Debug)]
pub struct ModuleRegistries(BTreeMap<String, Node>);

fn invalid(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::InvalidRegistry, format!("CUE_REGISTRY {cause}"))
}

impl ModuleRegistries {
    /// Reads the simple form of `CUE_REGISTRY`: `PREFIX=REGISTRY,...,REGISTRY`.
    pub fn parse(text: &str) -> Result<ModuleRegistries> {
        let mut routes = BTreeMap::new();
        for part in text.split(',').filter(|_| !text.is_empty()) {
            let (prefix, registry) = part.split_once('=').unwrap_or(("", part));
            if registry.is_empty() || routes.insert(prefix.into(), route(registry)).is_some() {
                return Err(invalid("has an empty or a repeated part"));
            }
        }
        Ok(ModuleRegistries(routes))
    }

    /// Takes the data of the `file:` and `inline:` forms.
    pub fn from_config(config: &Node) -> ModuleRegistries {
        let listed =
            config.get("moduleRegistries").and_then(|all| all.as_map()).into_iter().flat_map(Map::iter);
        let rest = config.get("defaultRegistry").map(|route| (String::new(), route.clone()));
        ModuleRegistries(
            listed.map(|(prefix, route)| (prefix.to_string(), route.clone())).chain(rest).collect(),
        )
    }

    fn locate(&self, module: &str) -> Result<Location> {
        let covers = |prefix: &str| {
            prefix.is_empty()
                || module.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let central = route(CENTRAL_REGISTRY);
        let longest = self.0.iter().rev().find(|(prefix, _)| covers(prefix));
        let (prefix, route) = longest.map_or(("", &central), |(prefix, route)| (prefix, route));
        let registry =
            route.str_in(&["registry"]).ok_or_else(|| invalid("has an entry without `registry`"))?;
        if registry == "none" {
            return Err(Diagnostic::error(
                Code::NotFound,
                format!("CUE_REGISTRY gives no registry for {module}"),
            ));
        }
        let (registry, security) = registry.rsplit_once('+').unwrap_or((registry, ""));
        let base: Reference = format!("oci://{registry}").parse()?;
        let plain_http = match security {
            "" => is_loopback(&parse_url(&format!("http://{}", base.host))?.0),
            "insecure" | "secure" => security == "insecure",
            _ => return Err(invalid(format_args!("has the suffix +{security}, not +secure or +insecure"))),
        };
        let is_stripped = route.get("stripPrefix").and_then(|flag| flag.as_bool()) == Some(true);
        let (hash, tag_prefix) = (Digest::of(module), route.str_in(&["prefixForTags"]).unwrap_or(""));
        let (below, tag_prefix) = match route.str_in(&["pathEncoding"]).unwrap_or("path") {
            "path" if is_stripped => (module[prefix.len()..].trim_start_matches('/'), tag_prefix.into()),
            "path" => (module, tag_prefix.into()),
            "hashAsRepo" => (hash.hex(), tag_prefix.into()),
            "hashAsTag" => ("", format!("{tag_prefix}{}-", hash.hex())),
            other => return Err(invalid(format_args!("has the unknown pathEncoding {other:?}"))),
        };
        Ok(Location { reference: base.join(below)?, plain_http, tag_prefix })
    }
}

fn route(registry: &str) -> Node {
    Map::from_iter([("registry", registry)]).into()
}

#[derive(Debug)]
struct Location {
    reference: Reference,
    plain_http: bool,
    tag_prefix: String,
}

impl Client {
    fn module_repository(&self, location: &Location) -> Result<OciRepository<'_>> {
        self.repository(&location.reference, location.plain_http)
    }

    /// The published versions of the module `path`, in no order; none if there is no such module.
    pub fn module_versions(&self, registries: &ModuleRegistries, path: &str) -> Result<Vec<String>> {
        let Some(location) = optional(registries.locate(path))? else { return Ok(Vec::new()) };
        let tags = optional(self.module_repository(&location)?.tags())?.unwrap_or_default();
        Ok(tags.iter().filter_map(|tag| tag.strip_prefix(&location.tag_prefix)).map(String::from).collect())
    }

    /// The files of one version of a module. A published version never changes, so it is fetched once.
    pub fn module(
        &self,
        registries: &ModuleRegistries,
        path: &str,
        version: &str,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        let location = registries.locate(path)?;
        let (name, repository) = (format!("{path}@{version}"), self.module_repository(&location)?);
        let tag = location
            .reference
            .at_version(&format!("{}{version}", location.tag_prefix))?
            .tag
            .unwrap_or_default();
        let (digest, manifest) = match self.cache.recall(&repository.reference.to_string(), &tag) {
            Some(digest) => (digest.clone(), repository.manifest(&digest)?),
            None => repository.tagged(&tag)?,
        };
        let is_module = manifest.config.is_some_and(|config| config.media_type == MODULE_CONFIG);
        let layer = manifest.layers.first().filter(|_| is_module);
        let layer = layer
            .ok_or_else(|| Diagnostic::error(Code::WrongArtifact, format!("{name} is not a CUE module")))?;
        let files = unzip(&repository.blob(&name, layer, true)?).map_err(|error| {
            Diagnostic::error(Code::InvalidArchive, format!("cannot unpack {name}: {error}"))
        })?;
        repository.remember(&tag, &digest).map(|()| files)
    }
}

fn unzip(bytes: &[u8]) -> std::io::Result<BTreeMap<String, Vec<u8>>> {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes))?;
    let (mut files, mut room) = (BTreeMap::new(), UNPACKED_SIZE.get() as u64);
    for position in 0..archive.len() {
        let entry = archive.by_index(position)?;
        let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if entry.is_dir() {
            continue;
        }
        if entry.is_symlink()
            || path.contains(['\\', ':'])
            || path.split('/').any(|part| matches!(part, "" | "." | ".."))
        {
            return Err(std::io::Error::other(format!("{path:?} leaves the module's folder")));
        }
        let mut contents = Vec::new();
        let length = entry.take(room + 1).read_to_end(&mut contents)? as u64;
        room = room
            .checked_sub(length)
            .ok_or_else(|| std::io::Error::other(UNPACKED_SIZE.error("it unpacks to too much")))?;
        files.insert(path, contents);
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use cuechart_data::yaml;

    use super::*;

    fn place(registries: &ModuleRegistries, module: &str) -> String {
        registries.locate(module).map_or_else(
            |error| error.code.to_string(),
            |at| format!("{} {} {}", at.reference, at.plain_http, at.tag_prefix).trim().into(),
        )
    }

    #[test]
    fn the_longest_whole_prefix_decides() {
        let simple =
            ModuleRegistries::parse("a.com=localhost:5000/m,a.com/b=r.io+insecure,c.com=none").unwrap();
        assert_eq!(place(&simple, "a.com/bc"), "oci://localhost:5000/m/a.com/bc true");
        assert_eq!(place(&simple, "a.com/b/c"), "oci://r.io/a.com/b/c true");
        assert_eq!(place(&simple, "c.com/d"), "not-found");
        assert_eq!(place(&simple, "d.com/e"), "oci://registry.cue.works/d.com/e false");
        assert!(ModuleRegistries::parse("r.io,s.io").is_err());
    }

    #[test]
    fn a_configuration_chooses_the_encoding() {
        let config = "{moduleRegistries: {a.com: {registry: r.io/m, stripPrefix: true, prefixForTags: x-}},
            defaultRegistry: {registry: r.io/all, pathEncoding: hashAsTag}}";
        let registries = ModuleRegistries::from_config(&yaml::parse_text(config).unwrap());
        assert_eq!(place(&registries, "a.com/b"), "oci://r.io/m/b false x-");
        assert_eq!(
            place(&registries, "b.com"),
            format!("oci://r.io/all false {}-", Digest::of("b.com").hex())
        );
    }

    #[test]
    fn refuses_a_path_that_leaves_the_module() {
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        writer.start_file("../x.cue", zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(b"a: 1").unwrap();
        assert!(unzip(writer.finish().unwrap().get_ref()).unwrap_err().to_string().contains("leaves"));
    }
}

//! `path`: file names of Unix, Windows and Plan 9, without a file system.

use super::call::{Builtin, Call, function};
use crate::eval::error::Res;

pub(super) static CONSTANTS: &[(&str, &str)] =
    &[("Unix", r#""unix""#), ("Windows", r#""windows""#), ("Plan9", r#""plan9""#)];

pub(super) static FUNCTIONS: &[Builtin] = &[
    function("path.Clean", 2, |c| c.give(system(c, 1)?.clean(c.str(0)?))).with_optional(1),
    function("path.Join", 2, |c| c.give(system(c, 1)?.join(&c.get::<Vec<&str>>(0)?))).with_optional(1),
    function("path.Split", 2, |c| c.give(<[&str; 2]>::from(system(c, 1)?.split(c.str(0)?)).to_vec()))
        .with_optional(1),
    function("path.Dir", 2, |c| {
        let os = system(c, 1)?;
        c.give(os.clean(os.split(c.str(0)?).0))
    })
    .with_optional(1),
    function("path.Base", 2, |c| {
        let (os, path) = (system(c, 1)?, c.str(0)?);
        match os.split(path.trim_end_matches(|one| os.is_separator(one))).1 {
            _ if path.is_empty() => c.give("."),
            "" => c.give(os.separator().to_string()),
            name => c.give(name),
        }
    })
    .with_optional(1),
    function("path.Ext", 2, |c| {
        let name = system(c, 1)?.split(c.str(0)?).1;
        c.give(name.rfind('.').map_or("", |at| &name[at..]))
    })
    .with_optional(1),
    function("path.IsAbs", 2, |c| c.give(system(c, 1)?.is_absolute(c.str(0)?))).with_optional(1),
    function("path.Resolve", 3, |c| {
        let (folder, path, os) = (c.str(0)?, c.str(1)?, system(c, 2)?);
        c.give(if os.is_absolute(path) { os.clean(path) } else { os.join(&[&os.clean(folder), path]) })
    })
    .with_optional(1),
    function("path.Rel", 3, |c| {
        let relative = system(c, 2)?.relative(c.str(0)?, c.str(1)?);
        c.give(c.check(relative.ok_or("there is no relative path between the two"))?)
    })
    .with_optional(1),
    function("path.Match", 3, |c| {
        c.give(c.check(
            glob(c.str(0)?, c.str(1)?, system(c, 2)?.separator()).ok_or("syntax error in the pattern"),
        )?)
    })
    .with_optional(1),
    function("path.VolumeName", 2, |c| {
        c.give(if c.has(1) { system(c, 1)? } else { System::Windows }.volume(c.str(0)?))
    })
    .with_optional(1),
    function("path.ToSlash", 2, |c| c.give(c.str(0)?.replace(system(c, 1)?.separator(), "/"))),
    function("path.FromSlash", 2, |c| c.give(c.str(0)?.replace('/', &system(c, 1)?.separator().to_string()))),
    function("path.SplitList", 2, |c| {
        let (list, os) = (c.str(0)?, system(c, 1)?);
        let mut quoted = false;
        let parts = list.split(|one| match os {
            System::Unix => one == ':',
            System::Plan9 => one == '\0',
            System::Windows => {
                quoted ^= one == '"';
                one == ';' && !quoted
            }
        });
        let unquoted = |part: &str| if os == System::Windows { part.replace('"', "") } else { part.into() };
        c.give(parts.filter(|_| !list.is_empty()).map(unquoted).collect::<Vec<_>>())
    }),
];

#[derive(Clone, Copy, PartialEq)]
enum System {
    Unix,
    Windows,
    Plan9,
}

fn system<'a>(call: &Call<'_, 'a>, index: usize) -> Res<'a, System> {
    const UNIXES: &str =
        "unix aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd solaris zos";
    match if call.has(index) { call.str(index)? } else { "unix" } {
        "windows" => Ok(System::Windows),
        "plan9" => Ok(System::Plan9),
        name if UNIXES.split(' ').any(|unix| unix == name) => Ok(System::Unix),
        name => call.fail(format!("there is no operating system {name:?}")),
    }
}

impl System {
    fn separator(self) -> char {
        if self == System::Windows { '\\' } else { '/' }
    }

    fn is_separator(self, c: char) -> bool {
        c == '/' || c == self.separator()
    }

    /// `C:` or `\\host\share`.
    fn volume(self, path: &str) -> &str {
        let parts: Vec<_> = path.splitn(5, |c| self.is_separator(c)).collect();
        match (path.as_bytes(), &parts[..]) {
            _ if self != System::Windows => "",
            ([drive, b':', ..], _) if drive.is_ascii_alphabetic() => &path[..2],
            (_, ["", "", host, share, ..])
                if [host, share].iter().all(|part| !part.is_empty() && !part.starts_with('.')) =>
            {
                &path[..3 + host.len() + share.len()]
            }
            _ => "",
        }
    }

    fn is_absolute(self, path: &str) -> bool {
        let volume = self.volume(path);
        match self {
            System::Windows => !volume.is_empty() && path[volume.len()..].starts_with(['/', '\\']),
            _ => path.starts_with('/') || (self == System::Plan9 && path.starts_with('#')),
        }
    }

    fn split(self, path: &str) -> (&str, &str) {
        path.split_at(
            path.rfind(|c| self.is_separator(c)).map_or(0, |at| at + 1).max(self.volume(path).len()),
        )
    }

    /// The volume with the root's separator, and the names below it without `.` and needless `..`.
    fn parts(self, path: &str) -> (String, Vec<&str>) {
        let (volume, rest) = path.split_at(self.volume(path).len());
        let is_rooted = rest.starts_with(|c| self.is_separator(c));
        let mut names = Vec::new();
        for name in rest.split(|c| self.is_separator(c)).filter(|name| !matches!(*name, "" | ".")) {
            if name != ".." || (names.pop_if(|last| *last != "..").is_none() && !is_rooted) {
                names.push(name);
            }
        }
        let root = volume
            .chars()
            .chain(is_rooted.then_some('/'))
            .map(|c| if c == '/' { self.separator() } else { c });
        (root.collect(), names)
    }

    fn clean(self, path: &str) -> String {
        match self.parts(path) {
            (root, names) if names.is_empty() && (root.is_empty() || root.ends_with(':')) => root + ".",
            (root, names) => root + &names.join(&self.separator().to_string()),
        }
    }

    fn join(self, parts: &[&str]) -> String {
        let mut joined = String::new();
        for part in parts.iter().filter(|part| !part.is_empty()) {
            let after_drive = joined.len() == 2 && self.volume(&joined).len() == 2;
            if !joined.is_empty() && !after_drive && !joined.ends_with(|c| self.is_separator(c)) {
                joined.push(self.separator());
            }
            joined.push_str(part);
        }
        if joined.is_empty() { joined } else { self.clean(&joined) }
    }

    fn relative(self, base: &str, target: &str) -> Option<String> {
        let ((base_root, from), (root, to)) = (self.parts(base), self.parts(target));
        let same = |a: &str, b: &str| a == b || (self == System::Windows && a.eq_ignore_ascii_case(b));
        let shared = from.iter().zip(&to).take_while(|(a, b)| same(a, b)).count();
        let steps: Vec<_> = from[shared..].iter().map(|_| "..").chain(to[shared..].iter().copied()).collect();
        (same(&base_root, &root) && !from[shared..].contains(&"..")).then(|| self.clean(&steps.join("/")))
    }
}

/// Whether `name` matches a pattern with `*`, `?` and `[a-z]`; `None` if the pattern is malformed.
pub(crate) fn glob(pattern: &str, name: &str, separator: char) -> Option<bool> {
    let quoted = |c: char| format!("\\x{{{:x}}}", c as u32);
    let mut translated = String::from("(?s)^");
    let mut in_class = false;
    let mut characters = pattern.chars().peekable();
    while let Some(c) = characters.next() {
        translated += &match c {
            '\\' if separator != '\\' => quoted(characters.next()?),
            '*' if !in_class && characters.peek() == Some(&'*') => return None,
            '*' if !in_class => format!("[^{}]*", quoted(separator)),
            '?' if !in_class => format!("[^{}]", quoted(separator)),
            '[' if !in_class => {
                in_class = true;
                let open = characters.next_if_eq(&'^').map_or("[", |_| "[^");
                characters.peek().filter(|next| !matches!(next, ']' | '-')).map(|_| open.into())?
            }
            '-' if in_class => {
                characters.peek().filter(|next| !matches!(next, ']' | '-')).map(|_| "-".into())?
            }
            ']' if in_class => {
                in_class = false;
                "]".into()
            }
            _ => quoted(c),
        };
    }
    Some(regex::Regex::new(&(translated + "$")).ok()?.is_match(name))
}

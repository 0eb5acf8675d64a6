//! The bounds on what an input may cost. Each is far above real use, and a [`Scope`] sets it for one run.

use std::cell::Cell;
use std::io::Read;
use std::path::Path;

use crate::{Code, Diagnostic, Scope};

const MIB: usize = 1 << 20;

/// One bound.
#[derive(Debug)]
pub struct Limit {
    /// What flags and messages call it.
    pub name: &'static str,
    is_bytes: bool,
    /// The most that it can be set to.
    ceiling: usize,
    default: usize,
    /// Its place in [`ALL`].
    index: usize,
}

/// One file that is read.
pub static FILE_SIZE: Limit = Limit::bytes(0, "file-size", 32 * MIB);
/// A chart with its subcharts, a package's archive, a module or a bundle.
pub static UNPACKED_SIZE: Limit = Limit::bytes(1, "unpacked-size", 128 * MIB);
/// Brackets, indentation, controls and values inside each other.
pub static NESTING: Limit = Limit { ceiling: 2000, ..Limit::count(2, "nesting", 250) };
/// The lines, commas, opening brackets and dashes of a text that is parsed: see [`check_entries`].
pub static ENTRIES: Limit = Limit::count(3, "entries", 2_000_000);
/// The values that aliases add to one YAML text. Every 32 bytes of text count as one more.
pub static YAML_ALIASES: Limit = Limit::count(4, "yaml-aliases", 1_000_000);
/// Templates that call each other.
pub static INCLUDE_DEPTH: Limit = Limit { ceiling: 10_000, ..Limit::count(5, "include-depth", 1000) };
/// The turns of one loop, and the items of a list that one function makes.
pub static LOOP_LENGTH: Limit = Limit::count(6, "loop-length", 1_000_000);
/// The steps of one rendering or evaluation: see [`Meter`].
pub static WORK: Limit = Limit::count(7, "work", 30_000_000);
/// The values that one rendering or evaluation holds at once.
pub static MEMORY: Limit = Limit::bytes(8, "memory", 512 * MIB);
/// One text that is computed, and all that a chart renders.
pub static OUTPUT_SIZE: Limit = Limit::bytes(9, "output-size", 64 * MIB);

/// Every limit.
pub static ALL: [&Limit; 10] = [
    &FILE_SIZE,
    &UNPACKED_SIZE,
    &NESTING,
    &ENTRIES,
    &YAML_ALIASES,
    &INCLUDE_DEPTH,
    &LOOP_LENGTH,
    &WORK,
    &MEMORY,
    &OUTPUT_SIZE,
];

thread_local! {
    /// The values of the thread's [`Scope`], apart from it because they are read so often.
    static CURRENT: [Cell<usize>; ALL.len()] = const { [const { Cell::new(DEFAULT) }; ALL.len()] };
}

/// Stands for a limit's default. No limit can be set to zero.
const DEFAULT: usize = 0;

/// A value for each limit. Collect it from [`Setting`]s; the others keep their defaults.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits([usize; ALL.len()]);

impl Limits {
    pub(crate) fn current() -> Limits {
        CURRENT.with(|cells| Limits(cells.each_ref().map(Cell::get)))
    }

    pub(crate) fn install(self) {
        CURRENT.with(|cells| cells.iter().zip(self.0).for_each(|(cell, value)| cell.set(value)));
    }
}

impl FromIterator<Setting> for Limits {
    fn from_iter<I: IntoIterator<Item = Setting>>(settings: I) -> Limits {
        let mut limits = Limits::default();
        settings.into_iter().for_each(|Setting(limit, amount)| limits.0[limit.index] = amount);
        limits
    }
}

impl Limit {
    const fn count(index: usize, name: &'static str, default: usize) -> Limit {
        Limit { name, is_bytes: false, ceiling: usize::MAX >> 8, default, index }
    }

    const fn bytes(index: usize, name: &'static str, default: usize) -> Limit {
        Limit { is_bytes: true, ..Limit::count(index, name, default) }
    }

    /// The most that the current [`Scope`] allows.
    #[inline]
    pub fn get(&self) -> usize {
        match CURRENT.with(|cells| cells[self.index].get()) {
            DEFAULT => self.default,
            value => value,
        }
    }

    /// Refuses an `amount` above the limit. `subject` starts the message, as in "the list is too long".
    #[inline]
    pub fn check(&self, amount: usize, subject: &str) -> Result<(), Diagnostic> {
        if amount <= self.get() { Ok(()) } else { Err(self.error(subject)) }
    }

    /// The error for passing it.
    #[cold]
    pub fn error(&self, subject: &str) -> Diagnostic {
        let found = Diagnostic::error(
            Code::Limit,
            format!("{subject}: the limit {} is {}", self.name, self.written(self.get())),
        );
        let higher = self.get().saturating_mul(2).min(self.ceiling);
        match higher > self.get() {
            true => found.with_help(format!(
                "if that is meant, raise it: --limit {}={}",
                self.name,
                self.written(higher)
            )),
            false => found,
        }
    }

    fn written(&self, amount: usize) -> String {
        if self.is_bytes && amount.is_multiple_of(MIB) {
            format!("{}MiB", amount / MIB)
        } else {
            amount.to_string()
        }
    }
}

/// Another value for one limit, written `NAME=AMOUNT`.
#[derive(Clone, Copy, Debug)]
pub struct Setting(&'static Limit, usize);

impl Setting {
    /// Makes it hold on this thread, until the [`Scope`] that the thread is in ends.
    pub fn apply(self) {
        CURRENT.with(|cells| cells[self.0.index].set(self.1));
    }
}

impl std::str::FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Setting, String> {
        let (name, amount) = text.split_once('=').ok_or("expected NAME=AMOUNT")?;
        let limit = ALL.into_iter().find(|limit| limit.name == name);
        let limit =
            limit.ok_or_else(|| format!("the limits are {}", ALL.map(|limit| limit.name).join(", ")))?;
        let units = [("KiB", 1 << 10), ("MiB", MIB), ("GiB", 1 << 30)].into_iter().filter(|_| limit.is_bytes);
        let (number, unit) = units
            .filter_map(|(suffix, unit)| Some((amount.strip_suffix(suffix)?, unit)))
            .next()
            .unwrap_or((amount, 1));
        match number
            .parse::<usize>()
            .ok()
            .and_then(|number| number.checked_mul(unit))
            .filter(|&amount| amount > 0)
        {
            Some(amount) if amount <= limit.ceiling => Ok(Setting(limit, amount)),
            Some(_) => Err(format!("{name} can be at most {}", limit.ceiling)),
            None if limit.is_bytes => Err("expected a size such as 512MiB".into()),
            None => Err("expected a positive whole number".into()),
        }
    }
}

/// Counts the work of one rendering or evaluation, and now and then looks at its memory and its cancellation.
///
/// A step is a call, a turn of a loop, a value that is evaluated or visited, or [`BYTES_PER_STEP`] of text.
#[derive(Debug, Default)]
pub struct Meter {
    steps: Cell<usize>,
    next_look: Cell<usize>,
    first_memory: Cell<Option<usize>>,
}

/// How much text is as much work as one step.
pub const BYTES_PER_STEP: usize = 16;

/// Few enough that no input allocates much in between, and enough that most runs never look.
const STEPS_BETWEEN_LOOKS: usize = 1 << 16;

impl Meter {
    /// A meter at zero.
    pub const fn new() -> Meter {
        Meter { steps: Cell::new(0), next_look: Cell::new(0), first_memory: Cell::new(None) }
    }

    /// Starts from zero again.
    pub fn reset(&self) {
        self.steps.set(0);
        self.next_look.set(0);
        self.first_memory.set(None);
    }

    /// The steps so far.
    pub fn spent(&self) -> usize {
        self.steps.get()
    }

    /// Counts `steps` more, and fails once that passes [`WORK`] or the run is cancelled.
    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), Diagnostic> {
        self.spend_holding(steps, || 0)
    }

    /// The same for work that knows how many bytes it holds, which must stay within [`MEMORY`].
    #[inline]
    pub fn spend_holding(&self, steps: usize, bytes: impl FnOnce() -> usize) -> Result<(), Diagnostic> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() < self.next_look.get() { Ok(()) } else { self.look(bytes()) }
    }

    #[cold]
    fn look(&self, bytes: usize) -> Result<(), Diagnostic> {
        let (steps, scope) = (self.steps.get(), Scope::current());
        scope.cancellation.check()?;
        WORK.check(steps, "this takes too many steps")?;
        check_memory(bytes)?;
        if steps >= STEPS_BETWEEN_LOOKS
            && let Some(size) = scope.process_size.and_then(|measure| measure())
        {
            let first = self.first_memory.get().unwrap_or(size);
            self.first_memory.set(Some(first));
            check_memory(size.saturating_sub(first))?;
        }
        self.next_look.set((steps + STEPS_BETWEEN_LOOKS).min(WORK.get() + 1));
        Ok(())
    }
}

/// Refuses values that take more `bytes` than [`MEMORY`].
pub fn check_memory(bytes: usize) -> Result<(), Diagnostic> {
    MEMORY.check(bytes, "this takes too much memory")
}

/// Refuses texts that may hold more than [`ENTRIES`] values, before they are parsed. A value takes up to a
/// hundred times the memory of its text, so a limit on bytes alone would be no limit.
pub fn check_entries<'t>(texts: impl IntoIterator<Item = &'t str> + Clone) -> Result<(), Diagnostic> {
    /// A document is checked and printed as well.
    const ENTRIES_OF_A_DOCUMENT: usize = 8;
    let length: usize = texts.clone().into_iter().map(str::len).sum();
    if length.saturating_mul(ENTRIES_OF_A_DOCUMENT) / 3 <= ENTRIES.get() {
        return Ok(());
    }
    let entries = |text: &str| {
        let count = |mark: &str| memchr::memmem::find_iter(text.as_bytes(), mark).count();
        let marks: usize =
            b"\n,[{".iter().map(|&mark| memchr::memchr_iter(mark, text.as_bytes()).count()).sum();
        marks + count("- ") + ENTRIES_OF_A_DOCUMENT * count("\n---")
    };
    ENTRIES.check(texts.into_iter().map(entries).sum(), "the text has too many lines and items")
}

/// The items, unless they are more than [`LOOP_LENGTH`]. No more than that are made.
pub fn gather<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>, Diagnostic> {
    let items: Vec<T> = items.take(LOOP_LENGTH.get() + 1).collect();
    LOOP_LENGTH.check(items.len(), "the list is too long").map(|()| items)
}

/// All of a stream, which messages call `name`, unless that passes [`FILE_SIZE`].
pub fn read(name: &Path, stream: impl Read, expected_bytes: usize) -> Result<Vec<u8>, Diagnostic> {
    let too_large = || FILE_SIZE.error(&format!("{} is too large", name.display()));
    if expected_bytes > FILE_SIZE.get() {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_bytes + 1);
    let read = stream.take(FILE_SIZE.get() as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| Diagnostic::io("read", name, &error))? > FILE_SIZE.get() {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// The same for a file.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let file = std::fs::File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    let length = file.metadata().map_or(0, |found| usize::try_from(found.len()).unwrap_or(usize::MAX));
    read(path, file, length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_setting_changes_its_own_limit_until_the_scope_ends() {
        for limit in ALL {
            let limits = Limits::from_iter([format!("{}=7", limit.name).parse().unwrap()]);
            let inside = Scope { limits, ..Scope::default() }.enter(|| ALL.map(Limit::get));
            assert_eq!(inside, ALL.map(|other| if other.name == limit.name { 7 } else { other.default }));
            assert_eq!(limit.get(), limit.default);
        }
    }
}

//! Typed reading of a TOML table, with errors that give the line, the key and what was expected.
//!
//! An error quotes a number or a chosen word, but never free text or a line of the file: either may hold a password.
//! That is why `serde` does not read the file: its messages quote the value, and name no key.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use toml_edit::{Item, TableLike, Value};

use super::error::{ConfigError, Result};
use super::text::{line_at, read_text};

pub const MAX_NAME_LETTERS: usize = 64;

pub(super) struct Table<'a> {
    text: &'a str,
    /// The folder from which relative paths start.
    pub folder: &'a Path,
    /// Such as `camera.zone.`, to go before a key.
    prefix: String,
    span: Option<Range<usize>>,
    entries: &'a dyn TableLike,
}

impl<'a> Table<'a> {
    pub fn root(text: &'a str, folder: &'a Path, entries: &'a dyn TableLike, keys: &[&str]) -> Result<Self> {
        Self { text, folder, prefix: String::new(), span: None, entries }.with_only(keys)
    }

    fn with_only(self, keys: &[&str]) -> Result<Self> {
        match self.entries.iter().find(|(key, _)| !keys.contains(key)) {
            Some((key, _)) => Err(self.error(key, format!("is not known, expected one of {}", keys.join(", ")))),
            None => Ok(self),
        }
    }

    /// An error on the line of `key`, or on that of the table if it has no such key.
    pub fn error(&self, key: &str, problem: impl Display) -> ConfigError {
        let span = self.entries.key(key).and_then(|key| key.span()).or(self.span.clone());
        let problem = format!("{}{:.40} {problem}", self.prefix, key.escape_debug().to_string());
        ConfigError { line: span.map(|span| line_at(self.text.as_bytes(), span.start)), problem }
    }

    pub fn missing(&self, key: &str) -> ConfigError {
        self.error(key, "is missing")
    }

    fn mismatch(&self, key: &str, item: &Item, expected: impl Display) -> ConfigError {
        let found = match item {
            Item::Value(Value::String(_)) => "text",
            Item::Value(Value::Integer(_) | Value::Float(_)) => "a number",
            Item::Value(Value::Boolean(_)) => "true or false",
            Item::Value(Value::Datetime(_)) => "a date",
            Item::Value(Value::Array(_)) => "a list",
            Item::ArrayOfTables(_) => "a list of tables",
            _ => "a table",
        };
        self.error(key, format!("is {found}, expected {expected}"))
    }

    pub fn get<T>(&self, key: &str, expected: &str, read: impl FnOnce(&'a Item) -> Option<T>) -> Result<Option<T>> {
        self.entries.get(key).map(|item| read(item).ok_or_else(|| self.mismatch(key, item, expected))).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false, without quotes", Item::as_bool)
    }

    pub fn text(&self, key: &str) -> Result<Option<&'a str>> {
        self.get(key, "text in quotes", Item::as_str)
    }

    /// A list of one or more texts.
    pub fn texts(&self, key: &str, expected: &str) -> Result<Option<Vec<String>>> {
        let Some(list) = self.get(key, expected, Item::as_array)? else { return Ok(None) };
        match list.iter().map(|each| each.as_str().map(String::from)).collect::<Option<Vec<_>>>() {
            Some(texts) if !texts.is_empty() => Ok(Some(texts)),
            _ => Err(self.error(key, format!("is empty or holds something other than text, expected {expected}"))),
        }
    }

    /// Text that `parse` accepts.
    pub fn parsed<T>(&self, key: &str, expected: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<Option<T>> {
        let invalid = || self.error(key, format!("is not valid, expected {expected}"));
        self.text(key)?.map(|text| parse(text).ok_or_else(invalid)).transpose()
    }

    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        let is_path = |text: &str| !text.is_empty() && !text.starts_with("~/") && !text.contains('\0');
        self.parsed(key, "a path, with no ~", |text| is_path(text).then(|| self.folder.join(text)))
    }

    /// The text of the file that `key` names. The path is not quoted, in case a password was put in its place.
    pub fn file(&self, key: &str) -> Result<Option<String>> {
        let text = self.path(key)?.map(|path| read_text(&path)).transpose();
        text.map_err(|error| self.error(key, format!("cannot be read: {error}")))
    }

    /// The key `name`, which must be there and be none of `taken`.
    pub fn name<'t>(&self, mut taken: impl Iterator<Item = &'t str>) -> Result<String> {
        // A browser would read a name of dots alone as a step in the path of a URL.
        let is_name = |name: &&str| {
            (1..=MAX_NAME_LETTERS).contains(&name.chars().count())
                && !name.contains(char::is_control)
                && !matches!(*name, "." | "..")
        };
        let expected = format!("1 to {MAX_NAME_LETTERS} characters on one line, and not . or ..");
        let name = self.parsed("name", &expected, |text| Some(text.trim()).filter(is_name))?;
        match name.ok_or_else(|| self.missing("name"))? {
            name if taken.any(|other| other == name) => {
                Err(self.error("name", format!("{name:?} is taken, expected a name of its own")))
            }
            name => Ok(name.into()),
        }
    }

    pub fn seconds(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<Duration>> {
        Ok(self.number(key, range)?.map(Duration::from_secs_f64))
    }

    pub fn number(&self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        self.within(key, "a number", range, number)
    }

    pub fn whole(&self, key: &str, range: RangeInclusive<i64>) -> Result<Option<usize>> {
        Ok(self.within(key, "a whole number", range, Value::as_integer)?.map(|whole| whole as usize))
    }

    fn within<T: PartialOrd + Display>(
        &self,
        key: &str,
        kind: &str,
        range: RangeInclusive<T>,
        read: fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let expected = format!("{kind} from {} to {}", range.start(), range.end());
        match self.get(key, &expected, |item| read(item.as_value()?))? {
            Some(value) if !range.contains(&value) => Err(self.error(key, format!("is {value}, expected {expected}"))),
            value => Ok(value),
        }
    }

    /// One of `choices` by its name, in either case.
    pub fn choice<T: Copy + Display>(&self, key: &str, choices: &[T]) -> Result<Option<T>> {
        self.text(key)?.map(|word| self.one_of(key, word, choices)).transpose()
    }

    pub fn one_of<T: Copy + Display>(&self, key: &str, word: &str, choices: &[T]) -> Result<T> {
        choices.iter().copied().find(|choice| choice.to_string().eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(T::to_string).collect();
            let found = word.chars().take_while(|&letter| letter != ':').take(20).collect::<String>();
            self.error(key, format!("is {found:?}, expected one of {}", names.join(", ")))
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// The table `[key]`, which may hold only `keys`. One that is left out reads as empty.
    pub fn table(&self, key: &str, keys: &[&str]) -> Result<Self> {
        static EMPTY: LazyLock<toml_edit::Table> = LazyLock::new(toml_edit::Table::new);
        let expected = format!("a table, written [{}{key}]", self.prefix);
        let found = self.get(key, &expected, |item| Some((item.as_table_like()?, item.span())))?;
        let (entries, span) = found.unwrap_or((&*EMPTY, None));
        self.child(key, entries, span).with_only(keys)
    }

    /// Up to `most` tables `[[key]]`, which may hold only `keys`.
    pub fn tables(&self, key: &str, keys: &[&str], most: usize) -> Result<Vec<Self>> {
        let expected = format!("tables, each written [[{}{key}]]", self.prefix);
        let tables = self.get(key, &expected, |item| match item {
            Item::ArrayOfTables(tables) => tables.iter().map(|each| Some(self.child(key, each, each.span()))).collect(),
            _ => (item.as_array()?.iter())
                .map(|each| Some(self.child(key, each.as_inline_table()?, each.span())))
                .collect(),
        })?;
        let tables: Vec<Self> = tables.unwrap_or_default();
        if tables.len() > most {
            return Err(self.error(key, format!("is given {} times, expected at most {most}", tables.len())));
        }
        tables.into_iter().map(|table| table.with_only(keys)).collect()
    }

    fn child(&self, key: &str, entries: &'a dyn TableLike, span: Option<Range<usize>>) -> Self {
        Self { text: self.text, folder: self.folder, prefix: format!("{}{key}.", self.prefix), span, entries }
    }
}

/// A number, whether or not it was written with a decimal point.
pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

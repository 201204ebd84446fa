//! Typed reading of a TOML table, with errors that give the line, the key and what was expected.
//!
//! An error quotes a number or a chosen word, but never free text or a line of the file: either may hold a password.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use toml_edit::{Item, TableLike, TomlError, Value};

/// What is wrong with a configuration.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ConfigError {
    /// Counts from 1.
    pub line: Option<usize>,
    pub problem: String,
}

pub(super) type Result<T> = std::result::Result<T, ConfigError>;

impl ConfigError {
    pub(super) fn new(problem: impl Display) -> Self {
        Self { line: None, problem: problem.to_string() }
    }

    pub(super) fn syntax(text: &str, error: &TomlError) -> Self {
        let line = line_at(text, error.span());
        let key = line.and_then(|line| text.lines().nth(line - 1)?.split_once('=')).map(|(key, _)| key.trim());
        let problem = match key.filter(|key| super::is_key(key)) {
            Some(key) => format!("{key}: {}", error.message()),
            None => error.message().into(),
        };
        Self { line, problem }
    }
}

fn line_at(text: &str, span: Option<Range<usize>>) -> Option<usize> {
    Some(text.bytes().take(span?.start).filter(|&byte| byte == b'\n').count() + 1)
}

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
        ConfigError { line: line_at(self.text, span), problem }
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

    /// Text that `parse` accepts.
    pub fn parsed<T>(&self, key: &str, expected: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<Option<T>> {
        let invalid = || self.error(key, format!("is not valid, expected {expected}"));
        self.text(key)?.map(|text| parse(text).ok_or_else(invalid)).transpose()
    }

    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        let is_path = |text: &str| !text.is_empty() && !text.starts_with("~/") && !text.contains('\0');
        self.parsed(key, "a path, with no ~", |text| is_path(text).then(|| self.folder.join(text)))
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

    /// One of some words, in either case.
    pub fn choice<T: Clone>(&self, key: &str, choices: &[(impl AsRef<str>, T)]) -> Result<Option<T>> {
        let Some(word) = self.text(key)? else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.as_ref().eq_ignore_ascii_case(word.trim())) {
            Some((_, value)) => Ok(Some(value.clone())),
            None => {
                let names: Vec<_> = choices.iter().map(|(name, _)| name.as_ref()).collect();
                let found = word.chars().take_while(|&letter| letter != ':').take(20).collect::<String>();
                Err(self.error(key, format!("is {found:?}, expected one of {}", names.join(", "))))
            }
        }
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

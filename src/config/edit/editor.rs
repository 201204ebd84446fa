//! Splices in the text of a configuration. Only the values and tables concerned are touched, so comments, layout and
//! line ends stay as they were.

use std::ops::Range;

use toml_edit::{Array, Item, Table, TableLike, Value};

use crate::config::table::number;

pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

pub fn name_of(table: &dyn TableLike) -> Option<&str> {
    table.get("name")?.as_str().map(str::trim)
}

pub fn tables<'a>(parent: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    parent.get(key).and_then(Item::as_array_of_tables).into_iter().flatten()
}

pub fn with_areas(camera: &Table) -> impl Iterator<Item = &Table> {
    [camera].into_iter().chain(["zone", "line", "ignore", "privacy"].into_iter().flat_map(|key| tables(camera, key)))
}

/// A zone or a line, which have names, or an area to ignore or keep private.
pub struct Drawing<'a> {
    pub name: Option<&'a str>,
    /// Its other keys, each with points in TOML.
    pub shape: Vec<(&'static str, String)>,
}

impl Drawing<'_> {
    fn entries(&self, separator: &str) -> String {
        let entries = self.name.map(|name| ("name", quoted(name))).into_iter().chain(self.shape.clone());
        entries.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(separator)
    }

    fn has_name_of(&self, table: &dyn TableLike) -> bool {
        self.name == name_of(table)
    }

    fn has_shape_of(&self, table: &dyn TableLike) -> bool {
        self.shape.iter().all(|(key, points)| {
            table.get(key).and_then(Item::as_value).map(numbers) == points.parse().ok().as_ref().map(numbers)
        })
    }
}

/// All the numbers in nested lists, however they are spelt.
fn numbers(value: &Value) -> Vec<f32> {
    match value.as_array() {
        Some(list) => list.iter().flat_map(numbers).collect(),
        None => number(value).map(|number| number as f32).into_iter().collect(),
    }
}

pub struct Editor<'a> {
    text: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Editor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, splices: Vec::new() }
    }

    pub fn set_areas(&mut self, camera: &Table, key: &str, mut areas: Vec<Drawing>) {
        if let Some(list) = camera.get(key).and_then(Item::as_array) {
            return self.set_inline_areas(list, areas);
        }
        self.reuse(tables(camera, key), &mut areas).into_iter().for_each(|table| self.remove(table));
        let end = self.past_own_comments(with_areas(camera).map(|table| self.end_of(table)).max().unwrap_or(0));
        for area in areas {
            self.insert(end, format!("\n[[camera.{key}]]\n{}\n", area.entries("\n")));
        }
    }

    /// For areas that are written as `zone = [{ ... }, { ... }]`.
    fn set_inline_areas(&mut self, list: &Array, mut areas: Vec<Drawing>) {
        let tables = || list.iter().filter_map(Value::as_inline_table);
        let spare = self.reuse(tables(), &mut areas);
        for Range { start, end } in spare.iter().filter_map(|table| table.span()) {
            let rest = self.text[end..].trim_start().strip_prefix(',').unwrap_or(&self.text[end..]);
            self.splices.push((start..self.text.len() - rest.len(), String::new()));
        }
        // Areas are left over only if every table was reused.
        let new: Vec<_> = areas.iter().map(|area| format!("{{ {} }}", area.entries(", "))).collect();
        match tables().last().and_then(|last| last.span()) {
            _ if new.is_empty() => {}
            Some(last) => self.splices.push((last.end..last.end, format!(", {}", new.join(", ")))),
            None => self.splices.extend(list.span().map(|span| (span.start + 1..span.start + 1, new.join(", ")))),
        }
    }

    /// An area stays in its table, with its comments: first those unchanged, then those redrawn or renamed, then any.
    /// Takes the areas that found a table out of `areas`, and returns the tables that are left.
    fn reuse<'t, T: TableLike>(&mut self, old: impl Iterator<Item = &'t T>, areas: &mut Vec<Drawing>) -> Vec<&'t T> {
        let mut old: Vec<_> = old.collect();
        for (same_name, same_shape) in [(true, true), (true, false), (false, true), (false, false)] {
            areas.retain(|area| {
                let fits =
                    |table: &&T| (area.has_name_of(*table), area.has_shape_of(*table)) == (same_name, same_shape);
                let Some(table) = old.iter().position(fits).map(|index| old.remove(index)) else { return true };
                let name = area.name.filter(|_| !same_name).map(|name| ("name", quoted(name)));
                for (key, value) in area.shape.iter().filter(|_| !same_shape).cloned().chain(name) {
                    self.splices.extend(table.get(key).and_then(Item::span).map(|span| (span, value)));
                }
                false
            });
        }
        old
    }

    pub fn set(&mut self, table: &Table, key: &str, value: String) {
        match table.get(key).and_then(Item::span) {
            Some(span) => self.splices.push((span, value)),
            None => {
                let end = self.end_of(table);
                let source = table.key("source").and_then(|key| key.span()).unwrap_or_default();
                let indent = self.text[..source.start].rsplit('\n').next().unwrap_or_default();
                self.insert(end, format!("{indent}{key} = {value}\n"));
            }
        }
    }

    /// Takes out a key with its value, and its line unless that has a comment.
    pub fn unset(&mut self, table: &Table, key: &str) {
        let Some((key, value)) = table.get_key_value(key).and_then(|(key, item)| key.span().zip(item.span())) else {
            return;
        };
        let rest = self.text[value.end..].split_inclusive('\n').next().unwrap_or_default();
        let span = match rest.trim().is_empty() {
            true => self.text[..key.start].trim_end_matches([' ', '\t']).len()..value.end + rest.len(),
            false => key.start..value.end + rest.len() - rest.trim_start().len(),
        };
        self.splices.push((span, String::new()));
    }

    /// Takes out a table's own lines, and the blank line before them. Comments above it stay.
    pub fn remove(&mut self, table: &Table) {
        let before = self.text[..table.span().unwrap_or_default().start].trim_end_matches([' ', '\t']);
        let without_blank =
            ["\r\n", "\n"].iter().find_map(|end| before.strip_suffix(end)).filter(|rest| rest.ends_with('\n'));
        self.splices.push((without_blank.unwrap_or(before).len()..self.end_of(table), String::new()));
    }

    /// Adds whole lines, where `at` is the start of a line or the end of the text.
    pub fn insert(&mut self, at: usize, lines: String) {
        self.splices.push((at..at, lines));
    }

    /// The start of the line after a table's last value.
    fn end_of(&self, table: &Table) -> usize {
        let spans = table.iter().filter_map(|(_, item)| item.as_value()?.span());
        let last = spans.map(|span| span.end).max().unwrap_or(0);
        self.text[last..].find('\n').map_or(self.text.len(), |offset| last + offset + 1)
    }

    /// Comments that follow a table belong to it, unless they run into the next header.
    fn past_own_comments(&self, end: usize) -> usize {
        let comments = self.text[end..].split_inclusive('\n').take_while(|line| line.trim_start().starts_with('#'));
        let past = end + comments.map(str::len).sum::<usize>();
        if self.text[past..].trim_start_matches([' ', '\t']).starts_with('[') { end } else { past }
    }

    pub fn finish(mut self) -> String {
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.splices.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut result, mut done) = (String::new(), 0);
        for (span, replacement) in self.splices {
            result += &self.text[done..span.start.max(done)];
            if replacement.ends_with('\n') && !result.is_empty() && !result.ends_with('\n') {
                result += line_end;
            }
            result += &replacement.replace('\n', line_end);
            done = span.end.max(done);
        }
        result + &self.text[done..]
    }
}

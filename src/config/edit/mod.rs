//! Changes to the text of a configuration. Only the values and tables concerned are touched, so comments, layout and
//! line ends stay as they were.

use std::ops::Range;

use toml_edit::{Array, Document, Item, Table, TableLike, Value};

use super::camera::corners;
use crate::capture::Source;
use crate::mask::Polygon;
use crate::publish::http::{Edit, NewCamera, Retune};

/// The `[[camera]]` table for a new camera.
pub fn camera_text(camera: &NewCamera) -> String {
    let optional = [("username", &camera.username), ("password", &camera.password)];
    let given = optional.into_iter().filter(|(_, text)| !text.is_empty());
    let entries = [("name", &camera.name), ("source", &camera.source)].into_iter().chain(given);
    entries.fold("[[camera]]\n".into(), |table, (key, text)| format!("{table}{key} = {}\n", quoted(text)))
}

pub(super) fn apply(text: &str, edit: &Edit) -> Result<String, String> {
    let document = Document::parse(text).map_err(|error| error.message().to_owned())?;
    if document.get("camera").is_some_and(Item::is_array) {
        return Err("cameras can be changed from here only if the file writes each as a [[camera]] table".into());
    }
    let camera = |name: &str| {
        let found = tables(&document, "camera").find(|&table| name_of(table) == Some(name));
        found.ok_or_else(|| format!("there is no camera {name:?}"))
    };
    let mut editor = Editor { text, splices: Vec::new() };
    match edit {
        // Whoever has the token may use the cameras, but not play any file on the machine.
        Edit::Add(new) if Source::parse(&new.source).is_ok_and(|source| !source.is_live()) => {
            return Err("expected the URL of a network camera, or a webcam such as /dev/video0".into());
        }
        Edit::Add(new) => editor.insert(text.len(), format!("\n{}", camera_text(new))),
        Edit::Retune(name, changes) => editor.retune(camera(name)?, changes),
        Edit::Remove(name) => with_areas(camera(name)?).for_each(|table| editor.remove(table)),
    }
    Ok(editor.finish())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn name_of(table: &dyn TableLike) -> Option<&str> {
    table.get("name")?.as_str().map(str::trim)
}

fn tables<'a>(parent: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    parent.get(key).and_then(Item::as_array_of_tables).into_iter().flatten()
}

fn with_areas(camera: &Table) -> impl Iterator<Item = &Table> {
    [camera].into_iter().chain(["zone", "ignore", "privacy"].into_iter().flat_map(|key| tables(camera, key)))
}

/// A zone, which has a name, or an area to ignore or keep private.
struct Area<'a> {
    name: Option<&'a str>,
    polygon: &'a Polygon,
}

impl Area<'_> {
    fn entries(&self, separator: &str) -> String {
        let name = self.name.map(|name| format!("name = {}{separator}", quoted(name)));
        format!("{}polygon = {:?}", name.unwrap_or_default(), self.polygon)
    }

    fn has_name_of(&self, table: &dyn TableLike) -> bool {
        self.name == name_of(table)
    }

    fn has_shape_of(&self, table: &dyn TableLike) -> bool {
        table.get("polygon").and_then(corners).as_ref() == Some(self.polygon)
    }
}

struct Editor<'a> {
    text: &'a str,
    splices: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn retune(&mut self, camera: &Table, changes: &Retune) {
        if let Some(model) = changes.model {
            self.set(camera, "model", quoted(&model.to_string()));
        }
        if let Some(sensitivity) = changes.sensitivity {
            self.set(camera, "sensitivity", sensitivity.to_string());
        }
        if let Some(zones) = &changes.zones {
            let areas = zones.iter().map(|zone| Area { name: Some(&zone.name), polygon: &zone.polygon });
            self.set_areas(camera, "zone", areas.collect());
        }
        for (key, polygons) in [("ignore", &changes.ignore), ("privacy", &changes.privacy)] {
            if let Some(polygons) = polygons {
                self.set_areas(camera, key, polygons.iter().map(|polygon| Area { name: None, polygon }).collect());
            }
        }
    }

    fn set_areas(&mut self, camera: &Table, key: &str, mut areas: Vec<Area>) {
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
    fn set_inline_areas(&mut self, list: &Array, mut areas: Vec<Area>) {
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
    fn reuse<'t, T: TableLike>(&mut self, old: impl Iterator<Item = &'t T>, areas: &mut Vec<Area>) -> Vec<&'t T> {
        let mut old: Vec<_> = old.collect();
        for (same_name, same_shape) in [(true, true), (true, false), (false, true), (false, false)] {
            areas.retain(|area| {
                let fits =
                    |table: &&T| (area.has_name_of(*table), area.has_shape_of(*table)) == (same_name, same_shape);
                let Some(table) = old.iter().position(fits).map(|index| old.remove(index)) else { return true };
                let polygon = (!same_shape).then(|| format!("{:?}", area.polygon));
                let name = area.name.filter(|_| !same_name).map(quoted);
                for (key, value) in [("polygon", polygon), ("name", name)] {
                    self.splices.extend(table.get(key).and_then(Item::span).zip(value));
                }
                false
            });
        }
        old
    }

    fn set(&mut self, table: &Table, key: &str, value: String) {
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

    /// Takes out a table's own lines, and the blank line before them. Comments above it stay.
    fn remove(&mut self, table: &Table) {
        let before = self.text[..table.span().unwrap_or_default().start].trim_end_matches([' ', '\t']);
        let without_blank =
            ["\r\n", "\n"].iter().find_map(|end| before.strip_suffix(end)).filter(|rest| rest.ends_with('\n'));
        self.splices.push((without_blank.unwrap_or(before).len()..self.end_of(table), String::new()));
    }

    /// Adds whole lines, where `at` is the start of a line or the end of the text.
    fn insert(&mut self, at: usize, lines: String) {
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

    fn finish(mut self) -> String {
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

#[cfg(test)]
mod tests;

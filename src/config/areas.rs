//! What is drawn on a camera's picture: zones, lines, ignored areas and private areas.

use toml_edit::{Item, Value};

use super::error::Result;
use super::table::{Table, number};
use crate::events::Line;
use crate::mask::{Polygon, Zone};

/// Of each kind, on one camera.
pub const MAX_AREAS: usize = 32;
pub const MAX_CORNERS: usize = 256;

const ZONE_KEYS: &[&str] = &["name", "polygon"];
const LINE_KEYS: &[&str] = &["name", "from", "to"];
pub(super) const KEYS: [&[&str]; 2] = [ZONE_KEYS, LINE_KEYS];
const POINT: &str = "[x, y] in fractions of the width and height from 0 to 1";

pub(super) fn zones(camera: &Table) -> Result<Vec<Zone>> {
    let mut zones: Vec<Zone> = Vec::new();
    for table in camera.tables("zone", ZONE_KEYS, MAX_AREAS)? {
        let name = table.name(zones.iter().map(|zone| zone.name.as_str()))?;
        zones.push(Zone { name, polygon: polygon(&table)? });
    }
    Ok(zones)
}

pub(super) fn lines(camera: &Table) -> Result<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    for table in camera.tables("line", LINE_KEYS, MAX_AREAS)? {
        let name = table.name(lines.iter().map(|line| line.name.as_str()))?;
        let (from, to) = (end(&table, "from")?, end(&table, "to")?);
        if from == to {
            return Err(table.error("to", "is where the line starts, expected another point"));
        }
        lines.push(Line { name, from, to });
    }
    Ok(lines)
}

pub(super) fn unnamed(camera: &Table, key: &str) -> Result<Vec<Polygon>> {
    camera.tables(key, &["polygon"], MAX_AREAS)?.iter().map(polygon).collect()
}

fn end(table: &Table, key: &str) -> Result<[f32; 2]> {
    match table.get(key, POINT, |item| point(item.as_value()?))?.ok_or_else(|| table.missing(key))? {
        end if is_in_picture(&end) => Ok(end),
        end => Err(table.error(key, format!("is {end:?}, expected {POINT}"))),
    }
}

fn polygon(table: &Table) -> Result<Polygon> {
    let expected = format!("3 to {MAX_CORNERS} corners, each {POINT}");
    let refuse = |finding: String| Err(table.error("polygon", format!("{finding}, expected {expected}")));
    let list = table.get("polygon", &expected, Item::as_array)?.ok_or_else(|| table.missing("polygon"))?;
    let Some(corners) = list.iter().map(point).collect::<Option<Polygon>>() else {
        return refuse("holds something other than pairs of numbers".into());
    };
    if !(3..=MAX_CORNERS).contains(&corners.len()) {
        return refuse(format!("has {} corners", corners.len()));
    }
    if let Some(corner) = corners.iter().find(|corner| !is_in_picture(corner)) {
        return refuse(format!("has the corner {corner:?}"));
    }
    let [x, y] = corners[0];
    let turns =
        |pair: &[[f32; 2]]| ((pair[0][0] - x) * (pair[1][1] - y) - (pair[1][0] - x) * (pair[0][1] - y)).abs() > 1e-7;
    if corners.windows(2).any(turns) { Ok(corners) } else { refuse("has all its corners on one line".into()) }
}

fn point(value: &Value) -> Option<[f32; 2]> {
    let parts = value.as_array()?.iter().map(|part| Some(number(part)? as f32));
    parts.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn is_in_picture(point: &[f32; 2]) -> bool {
    point.iter().all(|part| (0.0..=1.0).contains(part))
}

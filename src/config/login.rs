//! The keys `username`, and `password` or `password_file`.

use super::error::Result;
use super::table::Table;
use crate::capture::Secret;

pub(super) fn login(table: &Table) -> Result<(Option<String>, Option<Secret>)> {
    if table.has("password") && table.has("password_file") {
        return Err(table.error("password_file", "is given as well as password, expected one of the two"));
    }
    let password = match table.file("password_file")? {
        Some(text) => match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
            line if line.is_empty() || line.contains('\n') => {
                return Err(table.error("password_file", "is empty or has several lines, expected the password alone"));
            }
            line => Some(Secret::new(line)),
        },
        None => table.text("password")?.map(Secret::new),
    };
    Ok((table.text("username")?.map(String::from), password))
}

//! The tables `[http]`, `[mqtt]` and `[history]`, and logins.

use std::net::SocketAddr;

use super::table::{Result, Table};
use crate::capture::Secret;
use crate::publish::history::HistorySettings;
use crate::publish::mqtt::{self, MqttSettings};

pub(super) const MQTT_KEYS: &[&str] = &[
    "host",
    "port",
    "username",
    "password",
    "password_file",
    "tls",
    "ca_file",
    "node",
    "topic_prefix",
    "discovery",
    "discovery_prefix",
];

pub(super) fn listen(http: &Table) -> Result<Option<SocketAddr>> {
    let parse = |text: &str| text.trim().replace("localhost:", "127.0.0.1:").parse().ok();
    http.parsed("listen", "an address and a port, such as \"127.0.0.1:8470\"", parse)
}

pub(super) fn history(root: &Table) -> Result<HistorySettings> {
    let (table, usual) =
        (root.table("history", &["enabled", "max_days", "max_megabytes"])?, HistorySettings::default());
    Ok(HistorySettings {
        enabled: table.flag("enabled")?.unwrap_or(usual.enabled),
        max_days: table.whole("max_days", 1..=3650)?.unwrap_or(usual.max_days),
        max_megabytes: table.whole("max_megabytes", 1..=1_000_000)?.unwrap_or(usual.max_megabytes),
    })
}

pub(super) fn mqtt(root: &Table) -> Result<Option<MqttSettings>> {
    if !root.has("mqtt") {
        return Ok(None);
    }
    let table = root.table("mqtt", MQTT_KEYS)?;
    let is_host = |host: &&str| {
        let is_name = host.chars().all(|letter| letter.is_alphanumeric() || ".-_".contains(letter));
        is_name && !host.is_empty() || host.parse::<std::net::Ipv6Addr>().is_ok()
    };
    let host =
        table.parsed("host", "a name or an address alone, with no port", |text| Some(text.trim()).filter(is_host))?;
    let (username, password) = login(&table)?;
    if username.is_none() && password.is_some() {
        return Err(table.error("username", "is missing, and MQTT takes no password without one"));
    }
    let ca = file(&table, "ca_file")?;
    let is_sound = |pem: &str| pem.contains("BEGIN CERTIFICATE") && mqtt::tls_client(Some(pem.as_bytes())).is_ok();
    if ca.as_deref().is_some_and(|pem| !is_sound(pem)) {
        return Err(table.error("ca_file", "holds no valid certificate, expected one or more in PEM"));
    }
    let port = table.whole("port", 1..=65_535)?;
    // A password must not go out in the clear because `tls` was forgotten.
    let tls = table.flag("tls")?.unwrap_or(ca.is_some() || port == Some(8883));
    let prefix = |key, usual: &str| -> Result<String> {
        let is_prefix = |text: &&str| {
            let is_plain = |letter: char| letter.is_alphanumeric() || "-_./ ".contains(letter);
            (1..=128).contains(&text.len()) && text.chars().all(is_plain)
        };
        let parse = |text| Some(str::trim_end_matches(text, '/')).filter(is_prefix);
        Ok(table.parsed(key, "a topic of letters, digits and - _ . /", parse)?.unwrap_or(usual).into())
    };
    Ok(Some(MqttSettings {
        host: host.ok_or_else(|| table.missing("host"))?.into(),
        port: port.map_or(if tls { 8883 } else { 1883 }, |port| port as u16),
        username,
        password,
        tls,
        ca: ca.map(String::into_bytes),
        node: table
            .parsed("node", "1 to 64 letters, digits, - and _", |text| mqtt::is_node(text).then(|| text.into()))?,
        topic_prefix: prefix("topic_prefix", "bgsubd")?,
        discovery: table.flag("discovery")?.unwrap_or(true),
        discovery_prefix: prefix("discovery_prefix", "homeassistant")?,
    }))
}

/// The keys `username`, and `password` or `password_file`.
pub(super) fn login(table: &Table) -> Result<(Option<String>, Option<Secret>)> {
    if table.has("password") && table.has("password_file") {
        return Err(table.error("password_file", "is given as well as password, expected one of the two"));
    }
    let password = match file(table, "password_file")? {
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

/// The text of the file that `key` names. The path is not quoted, in case a password was put in its place.
fn file(table: &Table, key: &str) -> Result<Option<String>> {
    let read = |path: std::path::PathBuf| super::file::read_text(&path);
    table.path(key)?.map(read).transpose().map_err(|error| table.error(key, format!("cannot be read: {error}")))
}

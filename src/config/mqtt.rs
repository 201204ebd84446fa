//! The table `[mqtt]`.

use std::time::Duration;

use native_tls::Certificate;

use super::error::Result;
use super::login::login;
use super::table::Table;
use crate::capture::Secret;

pub(super) const KEYS: &[&str] = &[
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
    "live_picture_seconds",
];

#[derive(Clone, Debug, PartialEq)]
pub struct MqttSettings {
    pub host: String,
    pub port: u16,
    pub username: Option<String>,
    pub password: Option<Secret>,
    pub tls: bool,
    /// Certificates to trust besides those of the system, in PEM.
    pub ca: Option<Vec<u8>>,
    /// What tells this daemon from others on the broker. Without one, it chooses its own.
    pub node: Option<String>,
    pub topic_prefix: String,
    pub discovery: bool,
    pub discovery_prefix: String,
    /// How often each camera's picture is published.
    pub live_picture: Option<Duration>,
}

impl MqttSettings {
    pub fn is_node(text: &str) -> bool {
        (1..=64).contains(&text.len()) && text.chars().all(Self::is_node_letter)
    }

    pub fn is_node_letter(letter: char) -> bool {
        letter.is_ascii_alphanumeric() || letter == '-' || letter == '_'
    }
}

pub(super) fn read(root: &Table) -> Result<Option<MqttSettings>> {
    if !root.has("mqtt") {
        return Ok(None);
    }
    let table = root.table("mqtt", KEYS)?;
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
    let ca = table.file("ca_file")?;
    let is_sound = |pem: &str| Certificate::stack_from_pem(pem.as_bytes()).is_ok_and(|found| !found.is_empty());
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
    let live_picture = table.whole("live_picture_seconds", 0..=3600)?.unwrap_or(10);
    Ok(Some(MqttSettings {
        host: host.ok_or_else(|| table.missing("host"))?.into(),
        port: port.map_or(if tls { 8883 } else { 1883 }, |port| port as u16),
        username,
        password,
        tls,
        ca: ca.map(String::into_bytes),
        node: table.parsed("node", "1 to 64 letters, digits, - and _", |text| {
            MqttSettings::is_node(text).then(|| text.into())
        })?,
        topic_prefix: prefix("topic_prefix", "bgsubd")?,
        discovery: table.flag("discovery")?.unwrap_or(true),
        discovery_prefix: prefix("discovery_prefix", "homeassistant")?,
        live_picture: (live_picture > 0).then(|| Duration::from_secs(live_picture as u64)),
    }))
}

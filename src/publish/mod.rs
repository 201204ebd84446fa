//! Results to the outside: files, HTTP, a Unix socket and MQTT.

pub mod files;
pub mod picture;

//! The daemon, against a real RTSP server and a real MQTT broker.

#[path = "../support/mod.rs"]
mod support;

mod restart;

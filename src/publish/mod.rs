//! Results to the outside: files, HTTP, a Unix socket, MQTT and hooks.

pub(crate) mod files;
pub(crate) mod hooks;
pub(crate) mod http;
pub mod live;
pub(crate) mod mqtt;
pub(crate) mod picture;
pub(crate) mod socket;

/// `BYTES` bytes from the system's random source, in hexadecimal.
fn random_hex<const BYTES: usize>() -> std::io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(hex::encode(bytes))
}

/// A listener that is out of descriptors would otherwise spin.
async fn pause_accepting(error: std::io::Error) {
    tracing::warn!("cannot accept a connection: {error}");
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
}

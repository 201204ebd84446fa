//! Results to the outside: files, HTTP, a Unix socket, MQTT and hooks.

pub mod disk;
pub mod files;
pub mod hooks;
pub mod http;
pub mod live;
pub mod mqtt;
pub mod picture;
pub mod socket;

/// `BYTES` bytes from the system's random source, in hexadecimal.
fn random_hex<const BYTES: usize>() -> std::io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
}

/// A listener that is out of descriptors would otherwise spin.
async fn pause_accepting(error: std::io::Error) {
    tracing::warn!("cannot accept a connection: {error}");
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
}

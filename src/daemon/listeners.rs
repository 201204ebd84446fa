//! What the daemon must own before it starts: its state folder, its port and its socket.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tokio::net::TcpListener;

use crate::config::Config;
use crate::publish::socket::MaskSocket;

/// Creates the folder, and keeps other daemons out of it until the result is dropped.
pub fn claim_state_dir(path: &Path) -> anyhow::Result<File> {
    let folder = DirBuilder::new().recursive(true).mode(0o700).create(path).and_then(|()| File::open(path));
    let folder = folder.with_context(|| format!("cannot use {} as state_dir", path.display()))?;
    match folder.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another bgsubd uses {}: give each its own state_dir", path.display()),
        // Some network file systems have no locks.
        _ => Ok(folder),
    }
}

pub async fn http(mut address: SocketAddr, or_any_port: bool) -> anyhow::Result<TcpListener> {
    let mut bound = TcpListener::bind(address).await;
    if or_any_port && bound.as_ref().is_err_and(|error| error.kind() == ErrorKind::AddrInUse) {
        address.set_port(0);
        bound = TcpListener::bind(address).await;
    }
    bound.with_context(|| format!("cannot listen on {address}"))
}

/// A socket that nobody asked for is no reason not to start.
pub fn mask_socket(config: &Config) -> anyhow::Result<Option<MaskSocket>> {
    let folder = std::env::var_os("RUNTIME_DIRECTORY").map_or(config.state_dir.clone(), PathBuf::from);
    let path = config.mask_socket.clone().unwrap_or(folder.join("masks.sock"));
    match MaskSocket::bind(&path).with_context(|| format!("cannot serve masks on {}", path.display())) {
        Ok(socket) => {
            tracing::info!("serving masks on {}", path.display());
            Ok(Some(socket))
        }
        Err(error) if config.mask_socket.is_none() => {
            tracing::warn!("{error:#}; set masks.socket to another path");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

//! Log lines on standard error, with the priority in front if that is systemd's journal.

use std::io::{self, Write};
use std::sync::LazyLock;

use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

/// A child inherits the variable even if its output goes elsewhere, so the stream itself is compared.
static IS_JOURNAL: LazyLock<bool> = LazyLock::new(|| {
    let stream = rustix::fs::fstat(io::stderr()).map(|file| format!("{}:{}", file.st_dev, file.st_ino));
    stream.is_ok_and(|stream| std::env::var("JOURNAL_STREAM") == Ok(stream))
});

/// Standard error for messages of one level. Each write must be whole lines.
pub struct Log(pub Level);

impl Write for Log {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let priority: &[u8] = match self.0 {
            _ if !*IS_JOURNAL => b"",
            Level::ERROR => b"<3>",
            Level::WARN => b"<4>",
            Level::INFO => b"<6>",
            _ => b"<7>",
        };
        let marked: Vec<_> = lines.split_inclusive(|&byte| byte == b'\n').flat_map(|line| [priority, line]).collect();
        io::stderr().write_all(&marked.concat()).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl MakeWriter<'_> for Log {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self(self.0)
    }

    fn make_writer_for(&self, message: &Metadata) -> Self {
        Self(*message.level())
    }
}

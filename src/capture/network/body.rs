//! The body of an HTTP answer, through FFmpeg's client.

use std::ffi::{CStr, CString};
use std::ptr;

use ffmpeg_next::util::interrupt::InterruptGuard;
use ffmpeg_next::{Dictionary, Error, ffi};

use crate::capture::patience::Patience;

const READ_BYTES: usize = 32 << 10;
/// A JPEG starts with the first, and a part's boundary with the others. No container does.
const JPEG_STARTS: [u8; 4] = [0xFF, b'-', b'\r', b'\n'];

pub(in crate::capture) struct HttpBody {
    io: *mut ffi::AVIOContext,
    _interrupt: InterruptGuard,
}

// SAFETY: the context belongs to no thread, and nothing else points to it.
unsafe impl Send for HttpBody {}

impl HttpBody {
    pub fn open(url: &CString, settings: Dictionary, patience: &Patience) -> Result<Self, Error> {
        let (mut io, callback) = (ptr::null_mut(), patience.interrupt());
        // SAFETY: the response keeps the callback alive, and the dictionary that FFmpeg hands back is freed once.
        let status = unsafe {
            let mut settings = settings.disown();
            let status =
                ffi::avio_open2(&mut io, url.as_ptr(), ffi::AVIO_FLAG_READ, &callback.interrupt, &mut settings);
            drop(Dictionary::own(settings));
            status
        };
        if status < 0 { Err(status.into()) } else { Ok(Self { io, _interrupt: callback.guard }) }
    }

    /// Takes nothing from the body. A server may not allow a second connection for a look.
    pub fn holds_jpegs(&mut self) -> bool {
        let media_type = self.media_type();
        media_type.starts_with("multipart/") || media_type == "image/jpeg" || JPEG_STARTS.contains(&self.peek())
    }

    /// For a demuxer to read from, for as long as this lives.
    pub fn as_mut_ptr(&mut self) -> *mut ffi::AVIOContext {
        self.io
    }

    /// 0 at the end.
    fn peek(&mut self) -> u8 {
        // SAFETY: the context is open. The byte that was just read is still in its buffer.
        unsafe {
            let byte = ffi::avio_r8(self.io);
            ffi::avio_seek(self.io, 0, ffi::SEEK_SET);
            byte as u8
        }
    }

    fn media_type(&self) -> String {
        let mut text = ptr::null_mut();
        // SAFETY: the context is open. The text stays null or is a C string that is ours to free.
        unsafe {
            ffi::av_opt_get(self.io.cast(), c"mime_type".as_ptr(), ffi::AV_OPT_SEARCH_CHILDREN, &mut text);
            let copy = (!text.is_null()).then(|| CStr::from_ptr(text.cast()).to_string_lossy().to_lowercase());
            ffi::av_free(text.cast());
            copy.unwrap_or_default()
        }
    }

    /// Appends what has arrived. False at the end, whatever brought it about.
    pub(super) fn read(&mut self, bytes: &mut Vec<u8>) -> bool {
        let mut chunk = [0; READ_BYTES];
        // SAFETY: the context is open, and the chunk is as long as is said.
        let length = unsafe { ffi::avio_read_partial(self.io, chunk.as_mut_ptr(), READ_BYTES as i32) };
        bytes.extend_from_slice(&chunk[..length.max(0) as usize]);
        length > 0
    }
}

impl Drop for HttpBody {
    fn drop(&mut self) {
        // SAFETY: the context is open, and is not used again.
        unsafe { ffi::avio_closep(&mut self.io) };
    }
}

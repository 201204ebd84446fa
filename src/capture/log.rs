//! FFmpeg's log, which is never printed: it floods on a bad stream and quotes URLs and login headers.
//!
//! Some faults are reported nowhere else, so the log is listened to. Only the fixed templates of messages are read,
//! and the heads of a camera's answers.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use ffmpeg_next::ffi;

use super::network::Reply;

/// A fault that FFmpeg reports in its log alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Complaint {
    PacketsLost,
    BrokenPicture,
    ShortPicture,
    CutOff,
    NoIndex,
    TooLarge,
    ImpossibleSize,
    UnknownHost,
}

/// Other errors are no sign of damage: many sound cameras provoke one with every frame.
const TEMPLATES: [(&str, Complaint); 19] = [
    ("RTP: missed", Complaint::PacketsLost),
    ("bad cseq", Complaint::PacketsLost),
    ("Missing packets", Complaint::PacketsLost),
    ("Could not find ref with POC", Complaint::BrokenPicture),
    ("First slice in a frame missing", Complaint::BrokenPicture),
    ("cu_qp_delta", Complaint::BrokenPicture),
    ("CABAC_MAX_BIN", Complaint::BrokenPicture),
    ("error while decoding MB", Complaint::BrokenPicture),
    ("error y=", Complaint::BrokenPicture),
    ("Error at MB", Complaint::BrokenPicture),
    ("ac-tex damaged", Complaint::BrokenPicture),
    ("error dc", Complaint::BrokenPicture),
    ("overread %d\n", Complaint::ShortPicture),
    ("File ended prematurely", Complaint::CutOff),
    ("partial file", Complaint::CutOff),
    ("moov atom not found", Complaint::NoIndex),
    ("exceeds specified max pixel count", Complaint::TooLarge),
    ("Picture size %ux%u is invalid", Complaint::ImpossibleSize),
    ("Failed to resolve hostname", Complaint::UnknownHost),
];

/// A line of the head of an HTTP or RTSP answer.
const REPLY_TEMPLATES: [&CStr; 2] = [c"header='%s'\n", c"line='%s'\n"];

thread_local! {
    /// `None` on a thread that has never listened, such as one of FFmpeg's own.
    static HEARD: Cell<Option<Complaints>> = const { Cell::new(None) };
}

static STRAY_MESSAGES: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, Debug)]
pub(super) struct Complaints(u8);

impl Complaints {
    pub fn has(self, complaint: Complaint) -> bool {
        self.0 >> complaint as u8 & 1 == 1
    }
}

/// Runs `call`, and returns what FFmpeg complained of on this thread meanwhile.
pub(super) fn listen<T>(call: impl FnOnce() -> T) -> (T, Complaints) {
    HEARD.set(Some(Complaints(0)));
    (call(), HEARD.get().unwrap_or(Complaints(0)))
}

/// How many messages FFmpeg's own threads have logged. There is no telling which frame each was about.
pub(super) fn stray_messages() -> u64 {
    STRAY_MESSAGES.load(Ordering::Relaxed)
}

/// Prepares FFmpeg and takes its log over, for the whole process. Later calls do nothing.
pub fn init_ffmpeg() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: the callback may run on any thread, and lives as long as the program.
        unsafe { ffi::av_log_set_callback(Some(hear)) };
        ffmpeg_next::init().expect("it only fills tables");
        ffmpeg_next::format::network::init();
    });
}

/// Generic because the type of `va_list` differs between CPUs.
unsafe extern "C" fn hear<VaList>(_: *mut c_void, level: c_int, template: *const c_char, values: VaList) {
    if template.is_null() {
        return;
    }
    // SAFETY: FFmpeg passes a C string that outlives the call.
    let template = unsafe { CStr::from_ptr(template) };
    if REPLY_TEMPLATES.contains(&template) {
        // SAFETY: the values are FFmpeg's own for this template, which takes one string.
        return Reply::hear(|| unsafe { only_string(values) });
    }
    // Concealed errors are only mentioned at this level.
    if level <= ffi::AV_LOG_INFO && HEARD.get().is_none() {
        STRAY_MESSAGES.fetch_add(1, Ordering::Relaxed);
    }
    if level > ffi::AV_LOG_WARNING {
        return;
    }
    let template = template.to_string_lossy();
    tracing::debug!("FFmpeg: {}", template.trim_end());
    if let Some((_, complaint)) = TEMPLATES.iter().find(|(text, _)| template.contains(text)) {
        HEARD.set(HEARD.get().map(|heard| Complaints(heard.0 | 1 << *complaint as u8)));
    }
}

/// # Safety
///
/// `values` must be an unused `va_list` that starts with a C string.
unsafe fn only_string<VaList>(values: VaList) -> String {
    let mut text = [0_u8; 2048];
    // SAFETY: this is the signature of `vsnprintf`, which ends the text within the length that it is given.
    unsafe {
        let print: unsafe extern "C" fn(*mut u8, usize, *const c_char, VaList) -> c_int =
            std::mem::transmute(ffi::vsnprintf as *const ());
        print(text.as_mut_ptr(), text.len(), c"%s".as_ptr(), values);
    }
    CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into()
}

//! No model allocates anything of a frame's size for each frame.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use bgsubd::frame::Size;
use bgsubd::model::ModelKind;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::Scene;
use bgsubd::workers::Workers;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

/// Counts the bytes that each thread asks for. It does not see inside OpenCV.
struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller keeps this method's contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_usual_frame_allocates_less_than_a_bit_mask() {
    let scene = Scene::demo(Size::new(1280, 720), 5.0);
    let mut film = scene.film();
    let kinds = ModelKind::ALL;
    let mut runs: Vec<_> =
        kinds.iter().map(|&kind| (Pipeline::new(Settings::for_model(kind), Workers::default()), Vec::new())).collect();
    for index in 0..scene.frames(12.0) {
        let shot = film.shot(index);
        for (pipeline, bytes) in &mut runs {
            let before = ALLOCATED.get();
            pipeline.process(&shot.picture, shot.stamp).unwrap();
            bytes.extend((shot.stamp.time >= 6.0).then(|| ALLOCATED.get() - before));
        }
    }
    for (kind, (_, bytes)) in kinds.iter().zip(runs) {
        // Lists grow now and then, and a model may refresh a reference every few seconds.
        let large = bytes.iter().filter(|&&bytes| bytes >= scene.size().area() / 8).count();
        assert!(large <= bytes.len() / 10, "{kind} allocated {bytes:?}");
    }
}

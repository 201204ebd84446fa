//! `bgsubd._native`, on which `bgsubd.Subtractor` is built. `bgsubd/_native.pyi` has its types.

mod colour;
mod pace;
mod subtractor;

use std::sync::{Mutex, PoisonError};

use bgsubd::events::TrackedObject;
use bgsubd::frame::Size;
use numpy::{IntoPyArray, PyArray2, PyArrayDyn, PyArrayMethods, PyReadonlyArray3};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::colour::Channels;
use crate::subtractor::{Frame, Subtractor};

#[pyclass(frozen, module = "bgsubd._native")]
struct Engine(Mutex<Subtractor>);

impl Engine {
    /// Other Python threads run meanwhile, and those that share this engine take turns.
    fn with<T: Send>(&self, python: Python, work: impl FnOnce(&mut Subtractor) -> T + Send) -> T {
        python.detach(|| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

fn refusal(error: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pymethods]
impl Engine {
    #[new]
    fn new(model: &str, sensitivity: f32, fps: f64, shadows: bool, threads: i64) -> PyResult<Self> {
        Ok(Self(Subtractor::new(model, sensitivity, fps, shadows, threads).map_err(refusal)?.into()))
    }

    fn apply<'py>(
        &self,
        pixels: PyReadonlyArray3<'py, u8>,
        is_rgb: bool,
        time: Option<f64>,
        learns: bool,
        relearns: bool,
    ) -> PyResult<Bound<'py, PyArray2<u8>>> {
        let (python, (height, width, depth)) = (pixels.py(), pixels.as_array().dim());
        let channels = match depth {
            1 => Channels::Grey,
            _ if is_rgb => Channels::Rgb,
            _ => Channels::Bgr,
        };
        let frame =
            Frame { pixels: pixels.as_slice()?, size: Size::new(width, height), channels, time, learns, relearns };
        let mask = self.with(python, |subtractor| subtractor.apply(frame)).map_err(refusal)?;
        mask.into_pyarray(python).reshape([height, width])
    }

    fn background<'py>(&self, python: Python<'py>, is_grey: bool) -> PyResult<Option<Bound<'py, PyArrayDyn<u8>>>> {
        let Some(background) = self.with(python, |subtractor| subtractor.pipeline.background()) else {
            return Ok(None);
        };
        let Size { width, height } = background.picture.size();
        let (pixels, shape) = match is_grey {
            true => (colour::to_grey(&background.picture.view()), vec![height, width]),
            false => (colour::to_bgr(&background.picture.view()), vec![height, width, 3]),
        };
        pixels.into_pyarray(python).reshape(shape).map(Some)
    }

    fn objects(&self, python: Python) -> Vec<(u64, [u32; 5], bool, f32)> {
        let fields = |&TrackedObject { id, bounds, is_moving, still_seconds, .. }: &TrackedObject| {
            (id, [bounds.x, bounds.y, bounds.width, bounds.height, bounds.area], is_moving, still_seconds)
        };
        self.with(python, |subtractor| subtractor.objects.iter().map(fields).collect())
    }

    fn events(&self, python: Python) -> PyResult<String> {
        self.with(python, |subtractor| serde_json::to_string(&subtractor.events)).map_err(refusal)
    }

    fn finish(&self, python: Python) {
        self.with(python, Subtractor::finish);
    }

    fn state(&self, python: Python) -> String {
        self.with(python, |subtractor| subtractor.pipeline.state().to_string())
    }

    fn is_learning(&self, python: Python) -> bool {
        self.with(python, |subtractor| subtractor.is_learning)
    }

    fn is_frozen(&self, python: Python) -> bool {
        self.with(python, |subtractor| subtractor.is_frozen)
    }

    fn set_frozen(&self, python: Python, is_frozen: bool) {
        self.with(python, |subtractor| subtractor.is_frozen = is_frozen);
    }

    fn relearn(&self, python: Python) {
        self.with(python, Subtractor::relearn);
    }

    fn save(&self, python: Python) -> PyResult<Vec<u8>> {
        let too_early = || PyRuntimeError::new_err("there is no background to save while is_learning is true");
        self.with(python, |subtractor| subtractor.save()).ok_or_else(too_early)
    }

    fn restore(&self, python: Python, saved: &[u8]) -> PyResult<()> {
        self.with(python, |subtractor| subtractor.restore(saved)).map_err(refusal)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::Engine;
}

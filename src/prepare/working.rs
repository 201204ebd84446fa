//! From the camera's picture to the one that the model works on.

use fearless_simd::Level;

use super::grid::Grid;
use super::noise::Denoising;
use super::shake::Steadier;
use crate::frame::{Background, BitMask, Picture, Plane};
use crate::mask::Placement;
use crate::step::Step;

/// The steps that one model wants, for pictures of one size.
pub struct Preparation {
    grid: Option<Grid>,
    steadier: Option<Steadier>,
    denoising: Option<Denoising>,
}

impl Preparation {
    /// A model `on_grid` gets a small, steadied picture. With `denoise` at `None`, noise is taken out while there is much.
    pub fn new(first: &Picture, on_grid: bool, denoise: Option<bool>) -> Self {
        Self {
            grid: on_grid.then(|| Grid::new(first)).flatten(),
            steadier: on_grid.then(Steadier::default),
            denoising: (denoise != Some(false)).then(|| Denoising::new(denoise.is_some())),
        }
    }

    /// The working picture, where it lies in the camera's, and if it is smaller, the background's luma at full size.
    pub fn run<'a>(
        &'a mut self,
        picture: &Picture<'a>,
        background: &Background,
        step: &mut Step,
    ) -> (Picture<'a>, Placement, Option<Plane<'a>>) {
        let (mut working, mut placement) = (*picture, Placement { cell: self.cell(), shake: [0, 0] });
        let mut detail = None;
        if let Some(grid) = &mut self.grid {
            let (means, luma) = grid.shrink(step.level(), picture);
            (working, detail) = (means, Some(luma));
            step.laps.lap("grid");
        }
        if let Some(steadier) = &mut self.steadier {
            let shift;
            (working, shift) = steadier.steady(working, background, step);
            placement.shake = shift.map(|cells| (cells * placement.cell as f32).round() as isize);
            step.laps.lap("shake");
        }
        if let Some(denoising) = &mut self.denoising {
            working = denoising.apply(working, step);
            step.laps.lap("denoise");
        }
        (working, placement, detail)
    }

    /// Pixels of the camera's picture on the side of one of the working picture.
    pub fn cell(&self) -> usize {
        self.grid.as_ref().map_or(1, Grid::cell)
    }

    /// A background of the camera's size at the working size.
    pub fn adopt(&mut self, level: Level, background: Background) -> Background {
        match &mut self.grid {
            Some(grid) => grid.adopt(level, &background),
            None => background,
        }
    }

    /// The inverse of [`Self::adopt`].
    pub fn enlarge(&self, level: Level, background: &Background) -> Background {
        self.grid.as_ref().map_or_else(|| background.clone(), |grid| grid.enlarge(level, background))
    }

    /// Keeps up with a background that has learned from `picture`, and may have changed `at_once`.
    pub fn follow(&mut self, picture: &Picture, held: &BitMask, at_once: bool, seconds: f32) {
        if let Some(grid) = &mut self.grid {
            grid.renew_detail(picture, held, if at_once { f32::INFINITY } else { seconds });
        }
        if let Some(steadier) = self.steadier.as_mut().filter(|_| at_once) {
            steadier.forget_edges();
        }
    }

    pub fn bytes(&self) -> usize {
        self.grid.as_ref().map_or(0, Grid::bytes) + self.denoising.as_ref().map_or(0, Denoising::bytes)
    }
}

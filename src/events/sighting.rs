//! The blobs of one frame that could be objects or their parts, measured for tracking.

use super::observation::Observation;
use super::rect::{Point, Rect};

/// Only the largest are tracked, which bounds the cost of a noisy mask.
const MAX_SIGHTINGS: usize = 96;
/// At the default sensitivity. A person 0.045 high has about this area.
const MIN_AREA: f32 = 0.000_3;
/// Thickness over length, which is about 0.09 for a person: under the first a blob is a thread, under the second slender.
const SLENDERNESS: [f32; 2] = [0.04, 0.075];
/// The grey levels by which a blob outshines what is beside it when it is bright, and when it glares.
const BRIGHTNESS: [f32; 2] = [8.0, 40.0];
/// What is bright glints up to the first area, and what glares up to the second.
const GLINT_AREA: [f32; 2] = [0.002, 0.02];
/// This many glints are a swarm, as of rain, snow or dust. A glint is a speck unless it has this many times their area.
const SWARM: usize = 4;
/// A blob in which the model has less confidence is doubted in proportion, up to the doubt of a glint.
const SURE: f32 = 0.3;
const MOST_DOUBT: f32 = 5.0;

/// A blob, or several that are one object.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sighting {
    pub rect: Rect,
    pub centre: Point,
    pub area: f32,
    /// Whether the picture's edge cuts it, across and down.
    pub is_cut: [bool; 2],
    /// Rain, insects, webs and lettering are all brighter than the scene, and small or slender.
    pub glints: bool,
    /// A thread or a speck, which may be a part of an object but is never one by itself.
    pub is_scrap: bool,
    /// The factor on the proof that is asked of it, from 1 up.
    pub doubt: f32,
    /// Its index among the frame's blobs.
    pub blob: usize,
}

impl Sighting {
    pub fn join(&mut self, part: &Self) {
        self.area += part.area;
        self.centre =
            [0, 1].map(|axis| self.centre[axis] + (part.centre[axis] - self.centre[axis]) * part.area / self.area);
        self.rect = self.rect.union(&part.rect);
        self.is_cut = [0, 1].map(|axis| self.is_cut[axis] || part.is_cut[axis]);
    }

    pub fn shifted(&self, step: Point) -> Self {
        Self { rect: self.rect.shifted(step), centre: [0, 1].map(|axis| self.centre[axis] + step[axis]), ..*self }
    }

    pub fn is_at_border(&self) -> bool {
        self.is_cut.contains(&true)
    }
}

/// Sums over the pixels of a blob.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Twice their coordinates.
    place: [usize; 2],
    brightness: isize,
    /// Those with no neighbour to the left, and those with none above: half of the outline.
    edges: usize,
}

/// Measures blobs, reusing its memory.
#[derive(Default)]
pub struct Spotter {
    sums: Vec<Option<Sums>>,
    sightings: Vec<Sighting>,
    /// The area of a swarm's members, as it has been of late.
    swarm_area: f32,
}

impl Spotter {
    /// The largest comes first.
    pub fn spot(&mut self, frame: &Observation) -> &[Sighting] {
        let (blobs, ruler) = (frame.blobs.blobs(), frame.ruler());
        let (min_area, pixel_area) = (MIN_AREA * frame.tolerance.powi(2), ruler.unit().powi(-2));
        self.sums.clear();
        self.sums.extend(blobs.iter().map(|blob| (blob.area as f32 * pixel_area >= min_area).then(Sums::default)));
        self.sum_runs(frame);

        let measure = |(index, sums): (usize, &Option<Sums>)| {
            let (blob, sums) = (&blobs[index], (*sums)?);
            let (rect, pixels) = (ruler.rect(blob), blob.area as f32);
            let (area, brightness) = (pixels * pixel_area, sums.brightness as f32 / pixels);
            let slenderness = pixels / sums.edges as f32 / blob.width.max(blob.height) as f32;
            let is_small_and_bright = (0..2).any(|grade| brightness > BRIGHTNESS[grade] && area < GLINT_AREA[grade]);
            let glints = is_small_and_bright || brightness > BRIGHTNESS[0] && slenderness < SLENDERNESS[1];
            let confidence = frame.confidence.and_then(|all| all.get(index).copied()).unwrap_or(1.0);
            Some(Sighting {
                rect,
                centre: ruler.place(sums.place.map(|sum| sum as f32 / pixels / 2.0)),
                area,
                is_cut: [
                    blob.x == 0 || (blob.x + blob.width) as usize == ruler.size.width,
                    blob.y == 0 || (blob.y + blob.height) as usize == ruler.size.height,
                ],
                glints,
                is_scrap: slenderness < SLENDERNESS[0] && slenderness * rect.length() < min_area.sqrt(),
                doubt: if glints { MOST_DOUBT } else { (SURE / confidence).clamp(1.0, MOST_DOUBT) },
                blob: index,
            })
        };
        self.sightings.clear();
        self.sightings.extend(self.sums.iter().enumerate().filter_map(measure));
        self.sightings.sort_by(|a, b| b.area.total_cmp(&a.area));
        self.sightings.truncate(MAX_SIGHTINGS);

        let member = self.sightings.iter().filter(|sighting| sighting.glints).nth(SWARM - 1);
        let remembered = (self.swarm_area * (-frame.seconds).exp()).max(min_area);
        self.swarm_area = member.map_or(remembered, |member| remembered.max(member.area));
        for sighting in &mut self.sightings {
            sighting.is_scrap |= sighting.glints && sighting.area < SWARM as f32 * self.swarm_area;
        }
        &self.sightings
    }

    fn sum_runs(&mut self, frame: &Observation) {
        // Far enough to be clear of a blurred outline.
        let margin = frame.ruler().unit() as usize / 100 + 1;
        for run in frame.blobs.runs() {
            let Some(sums) = &mut self.sums[run.blob()] else { continue };
            let (columns, y, row) = (run.columns(), run.y(), frame.luma.row(run.y()));
            let level = |x: usize| isize::from(row[x]);
            let (count, twice_middle) = (columns.len(), columns.start + columns.end);
            let sides = [columns.start.saturating_sub(margin), (columns.end - 1 + margin).min(row.len() - 1)];
            let [left, right] = sides.map(|x| level(if frame.is_excluded(x, y) { twice_middle / 2 } else { x }));
            sums.place[0] += count * twice_middle;
            sums.place[1] += count * (2 * y + 1);
            sums.brightness += count as isize * (level(twice_middle / 2) - (left + right) / 2);
            sums.edges += 1 + count - y.checked_sub(1).map_or(0, |above| frame.foreground.count_in(above, columns));
        }
    }
}

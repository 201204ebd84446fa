//! Which blob belongs to which track, through splits, merges and long steps between frames.

use super::rect::{Rect, distance};
use super::sighting::Sighting;
use super::track::Track;
use super::trail::MAX_SPEED;

/// From one frame to the next, a thing keeps its area within this factor, unless the picture's edge cuts it.
const MAX_GROWTH: f32 = 3.0;
/// How far from its expected place a thing may turn up, in its lengths: at once, and more each second.
const REACH: [f32; 2] = [0.5, 1.5];
/// Pieces are one object when the gap between them, or what they add to its extent, is under this share of it.
const SLACK: f32 = 0.12;

/// What becomes of a track in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Missing,
    /// This sighting is its main piece.
    Owns(usize),
    /// It is somewhere in a sighting that another owns.
    Rides(usize),
    /// It was a piece of another track.
    Absorbed,
}

/// The tracks and sightings of one frame, matched.
pub struct Matching<'a> {
    tracks: &'a [Track],
    sightings: &'a [Sighting],
    pub expected: Vec<Sighting>,
    pub fates: Vec<Fate>,
    /// For each sighting, the track of which it is a piece.
    pub owners: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    /// In an upset, a blob that has swollen is a patch of light with the track inside.
    pub fn new(tracks: &'a [Track], sightings: &'a [Sighting], seconds: f32, is_upset: bool) -> Self {
        let expected = tracks.iter().map(|track| track.expected(seconds)).collect();
        let (fates, owners) = (vec![Fate::Missing; tracks.len()], vec![None; sightings.len()]);
        let mut matching = Self { tracks, sightings, expected, fates, owners };
        matching.pair(|track, expected, sighting| {
            let has_swollen = is_upset && track.is_object() && sighting.area > MAX_GROWTH * track.steady_area;
            overlap(track, expected, sighting).filter(|_| !has_swollen)
        });
        matching.find_riders();
        matching.pair(|track, expected, sighting| nearness(track, expected, sighting, seconds));
        matching.gather_pieces(is_upset);
        matching
    }

    /// Pairs what is still free, the best `score` first.
    fn pair(&mut self, score: impl Fn(&Track, &Sighting, &Sighting) -> Option<f32>) {
        let mut pairs = Vec::new();
        for (index, track) in self.tracks.iter().enumerate().filter(|(index, _)| self.fates[*index] == Fate::Missing) {
            let preference = if track.is_object() { 2.0 } else { 1.0 };
            let is_free =
                |&found: &usize| self.owners[found].is_none() && (track.is_object() || !self.sightings[found].is_scrap);
            let scored =
                |found| Some((preference * score(track, &self.expected[index], &self.sightings[found])?, index, found));
            pairs.extend((0..self.sightings.len()).filter(is_free).filter_map(scored));
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, index, found) in pairs {
            if self.fates[index] == Fate::Missing && self.owners[found].is_none() {
                (self.fates[index], self.owners[found]) = (Fate::Owns(found), Some(index));
            }
        }
    }

    fn find_riders(&mut self) {
        for (index, track) in self.tracks.iter().enumerate() {
            let rect = self.expected[index].rect;
            let covers = |&found: &usize| self.sightings[found].rect.shared_area(&rect) > rect.area() / 2.0;
            let host = |found: usize| Some((found, self.owners[found]?));
            if self.fates[index] != Fate::Missing {
                continue;
            }
            let Some((found, host)) = (0..self.sightings.len()).filter(covers).find_map(host) else { continue };
            if !track.is_distinct() {
                self.fates[index] = Fate::Absorbed;
            } else if self.tracks[host].is_object() {
                self.fates[index] = Fate::Rides(found);
            } else if !self.tracks[host].is_distinct() {
                (self.fates[index], self.fates[host], self.owners[found]) =
                    (Fate::Owns(found), Fate::Absorbed, Some(index));
            }
        }
    }

    fn gather_pieces(&mut self, is_upset: bool) {
        for (index, track) in self.tracks.iter().enumerate().filter(|(_, track)| track.is_object()) {
            let Fate::Owns(main) = self.fates[index] else { continue };
            let mut whole = self.sightings[main].rect;
            for (found, piece) in self.sightings.iter().enumerate() {
                let owner = self.owners[found];
                let is_free = owner.is_none_or(|owner| !self.tracks[owner].is_distinct());
                if is_free && (fits(track, &whole, piece) || !is_upset && adjoins(&whole, piece)) {
                    whole = whole.union(&piece.rect);
                    self.owners[found] = Some(index);
                    owner.into_iter().for_each(|owner| self.fates[owner] = Fate::Absorbed);
                }
            }
        }
    }

    /// All the pieces of the track that owns `main`.
    pub fn whole(&self, main: usize) -> Sighting {
        let mut whole = self.sightings[main];
        let pieces =
            (0..self.sightings.len()).filter(|&found| found != main && self.owners[found] == self.owners[main]);
        pieces.for_each(|found| whole.join(&self.sightings[found]));
        whole
    }

    /// The tracks in the sighting `found`.
    pub fn group(&self, found: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.fates.len()).filter(move |&index| [Fate::Owns(found), Fate::Rides(found)].contains(&self.fates[index]))
    }

    /// Where the track `index` probably is in the group at `found`. Each edge of the group is its outermost member's.
    pub fn share(&self, index: usize, found: usize) -> Sighting {
        let (group, own) = (self.whole(found).rect, self.expected[index]);
        let others = self.group(found).filter(|&other| other != index).map(|other| self.expected[other].rect);
        let others = others.reduce(|a, b| a.union(&b)).unwrap_or(own.rect);
        let mut rect = own.rect;
        for axis in 0..2 {
            let size = own.rect.size()[axis].min(group.size()[axis]);
            let (first, last) = (group.low[axis], group.high[axis] - size);
            let (low, size) = match (own.rect.low[axis] <= others.low[axis], own.rect.high[axis] >= others.high[axis]) {
                (true, true) => (first, group.size()[axis]),
                (true, false) => (first, size),
                (false, true) => (last, size),
                (false, false) => (own.rect.low[axis].min(last).max(first), size),
            };
            (rect.low[axis], rect.high[axis]) = (low, low + size);
        }
        let step =
            [0, 1].map(|axis| (rect.low[axis] + rect.high[axis] - own.rect.low[axis] - own.rect.high[axis]) / 2.0);
        Sighting { rect, is_cut: self.sightings[found].is_cut, ..own.shifted(step) }
    }
}

/// Whether `piece` and `whole` together are no larger than `object` has been.
pub fn fits(object: &Track, whole: &Rect, piece: &Sighting) -> bool {
    let joined = whole.union(&piece.rect).size();
    (0..2).all(|axis| joined[axis] <= (1.0 + SLACK) * object.extent[axis])
}

pub fn adjoins(whole: &Rect, piece: &Sighting) -> bool {
    let [width, height] = whole.union(&piece.rect).size();
    !piece.is_scrap && whole.gap(&piece.rect) < SLACK * width.min(height)
}

fn overlap(track: &Track, expected: &Sighting, sighting: &Sighting) -> Option<f32> {
    // What stays behind when it goes is not the thing itself.
    let is_remnant = sighting.area * MAX_GROWTH.powi(2) < track.steady_area && !sighting.is_at_border();
    let likeness = expected.rect.likeness(&sighting.rect).max(track.last.rect.likeness(&sighting.rect) / 2.0);
    (likeness > 0.0 && !is_remnant).then_some(likeness)
}

fn nearness(track: &Track, expected: &Sighting, sighting: &Sighting, seconds: f32) -> Option<f32> {
    let growth = (sighting.area / track.last.area).ln().abs()
        / if sighting.is_at_border() || track.last.is_at_border() { 2.0 } else { 1.0 };
    let lengths = distance(expected.centre, sighting.centre) / expected.rect.length().max(sighting.rect.length());
    // Nothing is known of its pace before it has been seen whole twice.
    let is_pace_known = track.velocity.is_some() && !track.last.is_at_border();
    let reach =
        REACH[0] + seconds * if is_pace_known { REACH[1] } else { MAX_SPEED } + track.missing_seconds * REACH[0];
    (growth < MAX_GROWTH.ln() && lengths < reach).then(|| (1.0 + lengths + growth).recip())
}

//! Both sides of the events, on generated scenes: visits that must be found, and troubles that must not be.
//!
//! `cargo test --release --no-default-features --test visits -- --ignored --nocapture` plays the whole suite.

mod cases;

use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::score::{EventCounts, EventScorer, Truth};
use bgsubd::workers::Workers;
use rayon::prelude::*;

use self::cases::{Case, TROUBLES, VISITS, trouble, visit};

fn play(Case { name, scene, seconds }: Case) -> EventCounts {
    let mut pipeline = Pipeline::new(Settings::default(), Workers::default());
    let (mut film, mut scorer) = (scene.film(), EventScorer::default());
    for index in 0..scene.frames(seconds) {
        let shot = film.shot(index);
        scorer.add(pipeline.process(&shot.picture, shot.stamp).unwrap(), &Truth::exact(shot.foreground()));
    }
    let counts = scorer.counts;
    if counts.delays.len() < counts.visits || !counts.false_alarms.is_empty() || counts.id_switches > 0 {
        println!("{name}: {counts:.2?}");
    }
    counts
}

fn total(cases: impl Iterator<Item = Case>) -> EventCounts {
    let each: Vec<_> = cases.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(play).collect();
    let mut total = EventCounts::default();
    each.iter().for_each(|counts| total.add(counts));
    println!("{} scenes: {:.2?}", each.len(), total.measures());
    total
}

fn assert_visits_are_found(seeds: impl Iterator<Item = u32>) {
    let found = total(seeds.map(visit)).measures();
    assert!(found.visits > 0 && 100 * found.visits_found >= 99 * found.visits, "{found:?}");
    assert!(found.median_delay.unwrap() < 0.7, "{found:?}");
    assert!(100 * found.false_alarms <= found.visits && 50 * found.id_switches <= found.visits, "{found:?}");
}

fn assert_troubles_are_quiet(seeds: impl Iterator<Item = u32>) {
    assert_eq!(total(seeds.map(trouble)).measures().false_alarms, 0);
}

#[test]
fn every_path_and_condition_once() {
    assert_visits_are_found(0..20);
}

#[test]
fn every_trouble_once() {
    assert_troubles_are_quiet(0..19);
}

#[test]
#[ignore = "takes minutes"]
fn all_visits() {
    assert_visits_are_found(0..VISITS);
}

#[test]
#[ignore = "takes minutes"]
fn all_troubles() {
    assert_troubles_are_quiet(0..TROUBLES);
}

//! The bounded hand-over between two threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TrySendError};

/// What happens when the ring is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// The producer waits, so a replay loses nothing.
    Block,
    /// The oldest item is dropped and counted, so a camera never falls behind.
    DropOldest,
}

/// The consumer is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the ring is closed")]
pub struct Closed;

#[derive(Default)]
struct RingState {
    dropped: AtomicU64,
    closed: AtomicBool,
}

/// A ring that holds up to `capacity` items, and at least one.
pub fn ring<T>(capacity: usize, overflow: Overflow) -> (Producer<T>, Consumer<T>) {
    let (sender, receiver) = crossbeam_channel::bounded(capacity.max(1));
    let oldest = (overflow == Overflow::DropOldest).then(|| receiver.clone());
    let shared = Arc::new(RingState::default());
    (Producer { sender, oldest, shared: shared.clone() }, Consumer { receiver, shared })
}

pub struct Producer<T> {
    sender: Sender<T>,
    oldest: Option<Receiver<T>>,
    shared: Arc<RingState>,
}

impl<T> Producer<T> {
    pub fn push(&self, mut item: T) -> Result<(), Closed> {
        let Some(oldest) = &self.oldest else { return self.sender.send(item).map_err(|_| Closed) };
        while !self.shared.closed.load(Ordering::Relaxed) {
            let Err(TrySendError::Full(refused)) = self.sender.try_send(item) else { return Ok(()) };
            item = refused;
            if oldest.try_recv().is_ok() {
                self.shared.dropped.fetch_add(1, Ordering::Relaxed);
            }
        }
        Err(Closed)
    }

    /// As [`Self::push`], but it first waits up to `patience` for room.
    pub fn push_within(&self, item: T, patience: Duration) -> Result<(), Closed> {
        self.sender.send_timeout(item, patience).or_else(|refused| self.push(refused.into_inner()))
    }
}

pub struct Consumer<T> {
    receiver: Receiver<T>,
    shared: Arc<RingState>,
}

impl<T> Consumer<T> {
    /// Waits for the oldest item. `None` once the producer is gone and the ring is empty.
    pub fn pop(&self) -> Option<T> {
        self.receiver.recv().ok()
    }

    /// For waiting with a timeout, or on several channels at once.
    pub fn receiver(&self) -> &Receiver<T> {
        &self.receiver
    }

    /// How many items have been dropped so far.
    pub fn dropped(&self) -> u64 {
        self.shared.dropped.load(Ordering::Relaxed)
    }
}

impl<T> Drop for Consumer<T> {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_loses_nothing() {
        let (producer, consumer) = ring(2, Overflow::Block);
        std::thread::spawn(move || (0..1000).try_for_each(|item| producer.push(item)));
        assert!(std::iter::from_fn(|| consumer.pop()).eq(0..1000));
        assert_eq!(consumer.dropped(), 0);
    }

    #[test]
    fn a_camera_keeps_the_newest_and_counts_the_rest() {
        let (producer, consumer) = ring(2, Overflow::DropOldest);
        (0..10).try_for_each(|item| producer.push(item)).unwrap();
        drop(producer);
        assert!(std::iter::from_fn(|| consumer.pop()).eq([8, 9]));
        assert_eq!(consumer.dropped(), 8);
    }

    #[test]
    fn a_patient_producer_drops_only_when_its_patience_is_over() {
        let (producer, consumer) = ring(2, Overflow::DropOldest);
        (0..3).try_for_each(|item| producer.push_within(item, Duration::from_millis(1))).unwrap();
        std::thread::spawn(move || (3..1000).try_for_each(|item| producer.push_within(item, Duration::from_secs(60))));
        assert!(std::iter::from_fn(|| consumer.pop()).eq(1..1000));
        assert_eq!(consumer.dropped(), 1);
    }

    #[test]
    fn the_producer_learns_that_the_consumer_is_gone() {
        for overflow in [Overflow::Block, Overflow::DropOldest] {
            let (producer, _) = ring(1, overflow);
            assert_eq!(producer.push(1), Err(Closed));
        }
    }
}

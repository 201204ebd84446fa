//! Lets only so many cameras analyse at once, strictly in turn, so that under overload each gets its share.

use std::collections::VecDeque;

use crossbeam_channel::Sender;
use parking_lot::Mutex;

pub struct Gate(Mutex<Queue>);

struct Queue {
    free: usize,
    /// Dropping a sender wakes its thread.
    waiting: VecDeque<Sender<()>>,
}

/// A turn, which passes to the next in line when it is dropped.
pub struct Turn<'a>(&'a Gate);

impl Gate {
    /// It stands open unless it has to keep cores free. The kernel shares the cores among the threads that can run,
    /// so a few analyses with all the others in line would get next to nothing beside all the decoders.
    pub fn new(threads: usize, cores: usize) -> Self {
        let free = if threads < cores { threads } else { usize::MAX };
        Self(Mutex::new(Queue { free, waiting: VecDeque::new() }))
    }

    pub fn enter(&self) -> Turn<'_> {
        let mut queue = self.0.lock();
        if queue.free > 0 {
            queue.free -= 1;
        } else {
            let (waker, woken) = crossbeam_channel::bounded(1);
            queue.waiting.push_back(waker);
            drop(queue);
            let _ = woken.recv();
        }
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.0.lock();
        let next = queue.waiting.pop_front();
        queue.free += usize::from(next.is_none());
        drop(queue);
        drop(next);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_waits_when_all_cores_may_be_used() {
        let gate = Gate::new(2, 2);
        let _turns = [(); 2].map(|()| gate.enter());
        assert!(gate.0.lock().free >= 128);
    }

    #[test]
    fn turns_are_given_in_order_and_nobody_jumps_the_queue() {
        let (gate, order) = (&Gate::new(1, 2), &Mutex::new(Vec::new()));
        let pass = |camera| {
            let _turn = gate.enter();
            order.lock().push(camera);
        };
        std::thread::scope(|scope| {
            let first = gate.enter();
            for camera in 0..5 {
                scope.spawn(move || pass(camera));
                while gate.0.lock().waiting.len() <= camera {
                    std::thread::yield_now();
                }
            }
            drop(first);
            pass(5);
        });
        assert_eq!(*order.lock(), [0, 1, 2, 3, 4, 5]);
    }
}

//! Carries motion and visits across an outage, so that a subscriber who saw a start sees its end.
//!
//! What began and ended during the outage is left out: an automation would take it for news.

use std::collections::VecDeque;
use std::sync::Arc;

use rumqttc::{AsyncClient, ClientError, QoS, Request};
use tokio::sync::broadcast::Receiver;

use crate::events::Event;
use crate::publish::live::Notice;

pub(super) struct Outbox {
    pub notices: Receiver<Notice>,
    topic: String,
    /// Events in JSON that the broker may not have.
    unsent: VecDeque<Vec<u8>>,
    /// From the outage: for each area and for visits, at most an end and then a start.
    held: Vec<Arc<Event>>,
}

impl Outbox {
    pub fn new(notices: Receiver<Notice>, topic: String) -> Self {
        Self { notices, topic, unsent: VecDeque::new(), held: Vec::new() }
    }

    /// Follows the news while there is no connection, and returns when the daemon is stopping.
    pub async fn hold_until_closing(&mut self) {
        loop {
            match self.notices.recv().await {
                Ok(Notice::Event(event)) => self.hold(event),
                Ok(Notice::Closing) => return,
                _ => {}
            }
        }
    }

    fn hold(&mut self, event: Arc<Event>) {
        let is_its_start = |held: &Arc<Event>| {
            let kinds = (held.kind.name(), event.kind.name());
            matches!(kinds, ("motion_start", "motion_end") | ("visit_start", "visit_end"))
                && (&held.camera, &held.zone) == (&event.camera, &event.zone)
        };
        match (event.kind.name(), self.held.iter().position(is_its_start)) {
            (_, Some(start)) => drop(self.held.remove(start)),
            ("motion_start" | "motion_end" | "visit_start" | "visit_end", None) => self.held.push(event),
            _ => {}
        }
    }

    /// Takes back the events among what a lost connection had not seen confirmed.
    pub fn take_back(&mut self, unconfirmed: VecDeque<Request>) {
        for request in unconfirmed.into_iter().rev() {
            if let Request::Publish(message) = request
                && message.topic == self.topic
            {
                self.unsent.push_front(message.payload.into());
            }
        }
    }

    /// Sends what waits, and then `event`. Cancelling loses nothing.
    pub async fn send(&mut self, client: &AsyncClient, event: Option<Arc<Event>>) -> Result<(), ClientError> {
        let json = |event: Arc<Event>| serde_json::to_vec(&*event).expect("an event is plain data");
        self.unsent.extend(self.held.drain(..).chain(event).map(json));
        while let Some(json) = self.unsent.front() {
            client.publish(&self.topic, QoS::AtLeastOnce, false, json.clone()).await?;
            self.unsent.pop_front();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::EventKind;

    #[test]
    fn an_outage_keeps_the_end_that_is_owed_and_the_start_of_motion_that_goes_on() {
        let mut outbox = Outbox::new(tokio::sync::broadcast::channel(1).1, String::new());
        let (start, end) = (EventKind::MotionStart { boxes: vec![] }, EventKind::MotionEnd { boxes: vec![] });
        let path = Some("path");
        let story = [(&end, None), (&start, None), (&start, path), (&end, None), (&start, None), (&end, path)];
        for (frame, (kind, zone)) in (0..).zip(story) {
            let (kind, camera, zone) = (kind.clone(), "porch".into(), zone.map(String::from));
            outbox.hold(Arc::new(Event { kind, camera, zone, frame, time: 0.0, wall_time: None }));
        }
        assert_eq!(outbox.held.iter().map(|event| event.frame).collect::<Vec<_>>(), [0, 4]);
    }
}

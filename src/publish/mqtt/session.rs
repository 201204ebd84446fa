//! One connection to the broker: everything is sent at its start, and after that only what changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rumqttc::{AsyncClient, ClientError, Publish, QoS};
use tokio::sync::mpsc;

use super::discovery;
use super::outbox::Outbox;
use super::topics::{OFFLINE, ONLINE, Retained, Topics};
use crate::events::{Event, EventKind};
use crate::mask::Polygon;
use crate::publish::live::{Feed, Hub, Notice, View};

/// How long to listen for retained messages that an earlier configuration left on the broker.
const SWEEP: Duration = Duration::from_secs(3);

type Sent = Result<(), ClientError>;

pub(super) struct Session<'a> {
    client: &'a AsyncClient,
    topics: &'a Topics,
    hub: &'a Hub,
    discovery: bool,
    /// The payload that the broker holds for each state and discovery topic.
    retained: BTreeMap<String, String>,
    /// For each snapshot topic, the privacy areas that its picture respects.
    snapshots: BTreeMap<String, Vec<Polygon>>,
    /// The camera and frame of the last start of motion. Several zones often start together.
    pictured: Option<(String, u64)>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a AsyncClient, topics: &'a Topics, hub: &'a Hub, discovery: bool) -> Self {
        Self { client, topics, hub, discovery, retained: BTreeMap::new(), snapshots: BTreeMap::new(), pictured: None }
    }

    pub async fn run(mut self, outbox: &mut Outbox, mut incoming: mpsc::Receiver<Publish>) -> Sent {
        let leftovers = [format!("{}/cameras/#", self.topics.base), discovery::own_filter(self.topics)];
        let birth = self.discovery.then(|| discovery::birth_topic(self.topics));
        self.refresh().await?;
        for filter in self.topics.commands().iter().chain(&birth).chain(&leftovers) {
            self.client.subscribe(filter, QoS::AtMostOnce).await?;
        }
        self.send(self.topics.status(), ONLINE).await?;
        outbox.send(self.client, None).await?;
        let sweep = tokio::time::sleep(SWEEP);
        tokio::pin!(sweep);
        let mut leftovers = Some(leftovers);
        loop {
            tokio::select! {
                notice = outbox.notices.recv() => match notice {
                    Ok(Notice::Event(event)) => self.event(event, outbox).await?,
                    Ok(Notice::Learning(camera)) => self.update_camera(&camera).await?,
                    Ok(Notice::Reconfigured) | Err(_) => self.refresh().await?,
                    Ok(Notice::Closing) => break,
                },
                Some(message) = incoming.recv() => self.receive(message).await?,
                () = &mut sweep, if leftovers.is_some() => {
                    for filter in leftovers.take().into_iter().flatten() {
                        self.client.unsubscribe(filter).await?;
                    }
                }
            }
        }
        // A clean goodbye cancels the last will.
        self.send(self.topics.status(), OFFLINE).await?;
        self.client.disconnect().await
    }

    /// Sends a retained message. An empty one clears its topic.
    async fn send(&self, topic: String, payload: impl Into<Vec<u8>>) -> Sent {
        self.client.publish(topic, QoS::AtLeastOnce, true, payload).await
    }

    async fn update(&mut self, messages: Vec<Retained>) -> Sent {
        for (topic, payload) in messages {
            if self.retained.insert(topic.clone(), payload.clone()).as_ref() != Some(&payload) {
                self.send(topic, payload).await?;
            }
        }
        Ok(())
    }

    async fn update_camera(&mut self, camera: &str) -> Sent {
        self.update(self.hub.feed(camera).map(|feed| self.topics.states(&feed)).unwrap_or_default()).await
    }

    /// Brings every retained message up to date, and clears those of cameras and zones that are gone.
    async fn refresh(&mut self) -> Sent {
        let (feeds, mut messages) = (self.hub.feeds(), Vec::new());
        for feed in &feeds {
            messages.extend(if self.discovery { discovery::entities(self.topics, feed) } else { Vec::new() });
            messages.extend(self.topics.states(feed));
        }
        let snapshots = feeds.iter().map(|feed| self.topics.camera(&feed.name, "snapshot"));
        let wanted: BTreeSet<_> = messages.iter().map(|(topic, _)| topic.clone()).chain(snapshots).collect();
        let known = self.retained.keys().chain(self.snapshots.keys());
        for topic in known.filter(|topic| !wanted.contains(*topic)).cloned().collect::<Vec<_>>() {
            self.retained.remove(&topic);
            self.snapshots.remove(&topic);
            self.send(topic, "").await?;
        }
        self.update(messages).await?;
        for feed in &feeds {
            // The picture on the broker may show an area that has been made private since.
            let (topic, privacy) = (self.topics.camera(&feed.name, "snapshot"), feed.privacy());
            if self.snapshots.insert(topic, privacy.clone()).unwrap_or_default() != privacy {
                self.snapshot(feed).await?;
            }
        }
        Ok(())
    }

    async fn event(&mut self, event: Arc<Event>, outbox: &mut Outbox) -> Sent {
        outbox.send(self.client, Some(event.clone())).await?;
        // The picture goes before the state, so that an automation which the state triggers finds it there.
        let moment = Some((event.camera.clone(), event.frame));
        if matches!(event.kind, EventKind::MotionStart { .. })
            && std::mem::replace(&mut self.pictured, moment.clone()) != moment
            && let Some(feed) = self.hub.feed(&event.camera)
        {
            self.snapshot(&feed).await?;
        }
        self.update_camera(&event.camera).await
    }

    async fn snapshot(&self, feed: &Feed) -> Sent {
        let jpeg = feed.picture(View::SNAPSHOT).await.map(|(_, jpeg)| jpeg).unwrap_or_default();
        self.send(self.topics.camera(&feed.name, "snapshot"), jpeg).await
    }

    async fn receive(&mut self, message: Publish) -> Sent {
        let Publish { topic, payload, retain: is_old, .. } = message;
        if topic == discovery::birth_topic(self.topics) {
            if payload == ONLINE && !is_old {
                self.retained.values_mut().for_each(String::clear);
                self.refresh().await?;
            }
        } else if is_old {
            // That includes a retained command, which would otherwise be obeyed at every connection.
            if !self.retained.contains_key(&topic) && !self.snapshots.contains_key(&topic) {
                self.send(topic, "").await?;
            }
        } else if let Some((camera, command)) = self.topics.command(&topic, &payload)
            && let Some(feed) = self.hub.feed(&camera)
            && let Err(error) = feed.obey(command).await
        {
            tracing::warn!("{camera}: {error}");
        }
        Ok(())
    }
}

//! One connection to the broker: everything is sent at its start, and after that only what changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rumqttc::{AsyncClient, ClientError, Publish, QoS};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::discovery;
use super::outbox::Outbox;
use super::pictures::Pictures;
use super::topics::{OFFLINE, ONLINE, Retained, Topics};
use crate::config::MqttSettings;
use crate::events::{Event, EventKind};
use crate::publish::live::{Hub, Notice, Occasion};

/// How long to listen for retained messages that an earlier connection left on the broker.
const SWEEP: Duration = Duration::from_secs(3);

type Sent = Result<(), ClientError>;

pub(super) struct Session<'a> {
    client: &'a AsyncClient,
    topics: &'a Topics,
    hub: &'a Hub,
    settings: &'a MqttSettings,
    /// The payload that the broker holds for each state and discovery topic.
    retained: BTreeMap<String, String>,
    pictures: Pictures<'a>,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a AsyncClient, topics: &'a Topics, hub: &'a Hub, settings: &'a MqttSettings) -> Self {
        Self { client, topics, hub, settings, retained: BTreeMap::new(), pictures: Pictures::new(client, topics) }
    }

    pub async fn run(mut self, outbox: &mut Outbox, mut incoming: mpsc::Receiver<Publish>) -> Sent {
        let leftovers = [format!("{}/cameras/#", self.topics.base), discovery::own_filter(self.topics)];
        let birth = self.settings.discovery.then(|| discovery::BIRTH_TOPIC.into());
        self.refresh().await?;
        for filter in self.topics.commands().iter().chain(&birth).chain(&leftovers) {
            self.client.subscribe(filter, QoS::AtMostOnce).await?;
        }
        self.send(self.topics.status(), ONLINE).await?;
        outbox.send(self.client, None).await?;
        let sweep = sleep(SWEEP);
        tokio::pin!(sweep);
        let mut leftovers = Some(leftovers);
        let (mut live_due, mut live_turn) = (Instant::now(), 0);
        loop {
            tokio::select! {
                notice = outbox.notices.recv() => match notice {
                    Ok(Notice::Event(event)) => self.event(event, outbox).await?,
                    Ok(Notice::Changed(camera)) => self.update_camera(&camera).await?,
                    Ok(Notice::Reconfigured) | Err(_) => {
                        self.refresh().await?;
                        // Until the sweep is over, what the broker holds may be on its way here.
                        if leftovers.is_none() {
                            self.refresh_pictures().await?;
                        }
                    }
                    Ok(Notice::Closing) => break,
                },
                Some(message) = incoming.recv() => self.receive(message).await?,
                () = &mut sweep, if leftovers.is_some() => {
                    for filter in leftovers.take().into_iter().flatten() {
                        self.client.unsubscribe(filter).await?;
                    }
                    self.refresh_pictures().await?;
                }
                // The cameras take turns, so that no event waits behind all their pictures.
                () = sleep_until(live_due), if self.settings.live_picture.is_some() => {
                    let (feeds, period) = (self.hub.feeds(), self.settings.live_picture.unwrap_or_default());
                    let count = feeds.len().max(1);
                    (live_due, live_turn) = (Instant::now() + period / count as u32, (live_turn + 1) % count);
                    if let Some(feed) = feeds.get(live_turn) {
                        self.pictures.send_live(feed).await?;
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
        let Some(feed) = self.hub.feed(camera) else { return Ok(()) };
        let mut states = self.topics.states(&feed);
        // The picture goes before the state, so that an automation which the state triggers finds it there.
        if feed.health.lock().motion {
            self.pictures.update(&feed, Occasion::Motion).await?;
        }
        states.push(self.topics.all_armed(&self.hub.feeds()));
        self.update(states).await
    }

    /// Brings every state and entity up to date, and clears all of the cameras, zones and lines that are gone.
    async fn refresh(&mut self) -> Sent {
        let feeds = self.hub.feeds();
        let mut messages =
            if self.settings.discovery { discovery::all(self.topics, self.settings, &feeds) } else { vec![] };
        messages.extend(feeds.iter().flat_map(|feed| self.topics.states(feed)));
        messages.push(self.topics.all_armed(&feeds));
        let wanted: BTreeSet<_> = messages.iter().map(|(topic, _)| topic).collect();
        for topic in self.retained.keys().filter(|topic| !wanted.contains(topic)).cloned().collect::<Vec<_>>() {
            self.retained.remove(&topic);
            self.send(topic, "").await?;
        }
        self.pictures.keep_only(&feeds).await?;
        self.update(messages).await
    }

    async fn refresh_pictures(&mut self) -> Sent {
        for feed in self.hub.feeds() {
            for occasion in Occasion::ALL {
                self.pictures.update(&feed, occasion).await?;
            }
        }
        Ok(())
    }

    async fn event(&mut self, event: Arc<Event>, outbox: &mut Outbox) -> Sent {
        let occasion = match event.kind {
            EventKind::MotionStart { .. } => Some(Occasion::Motion),
            EventKind::VisitStart { .. } | EventKind::VisitEnd(_) => Some(Occasion::Visit),
            _ => None,
        };
        outbox.send(self.client, Some(event.clone())).await?;
        if let Some((feed, occasion)) = self.hub.feed(&event.camera).zip(occasion) {
            self.pictures.update(&feed, occasion).await?;
        }
        Ok(())
    }

    async fn receive(&mut self, message: Publish) -> Sent {
        let Publish { topic, payload, retain: is_old, .. } = message;
        let feeds = self.hub.feeds();
        if topic == discovery::BIRTH_TOPIC {
            if payload == ONLINE && !is_old {
                self.retained.values_mut().for_each(String::clear);
                self.refresh().await?;
            }
        } else if is_old {
            match feeds.iter().find_map(|feed| Some((feed, self.topics.occasion(&feed.name, &topic)?))) {
                Some((feed, occasion)) => self.pictures.found(feed, occasion, &payload).await?,
                // That includes a retained command, which would otherwise be obeyed at every connection.
                None if !self.retained.contains_key(&topic) => self.send(topic, "").await?,
                None => {}
            }
        } else if let Some((camera, command)) = self.topics.command(&topic, &payload) {
            for feed in feeds.iter().filter(|feed| camera.as_ref().is_none_or(|name| *name == feed.name)) {
                feed.obey(command).await.unwrap_or_else(|error| tracing::warn!("{}: {error}", feed.name));
            }
        }
        Ok(())
    }
}

//! The pictures on the broker: each camera's last motion and last visit, which are retained, and its live picture.

use std::collections::BTreeMap;
use std::sync::Arc;

use rumqttc::{AsyncClient, ClientError, QoS};
use tokio::task::spawn_blocking;

use super::topics::Topics;
use crate::publish::live::{Feed, Occasion, PictureKind, View};
use crate::publish::picture::{Jpeg, Snapshot};

const LIVE: View = View { layer: PictureKind::Frame, max_width: 960 };

/// A picture is sent only if the broker has another, since Home Assistant takes each message for a new picture.
pub(super) struct Pictures<'a> {
    client: &'a AsyncClient,
    topics: &'a Topics,
    /// The checksum of what the broker is known to hold on each topic.
    held: BTreeMap<String, u32>,
}

impl<'a> Pictures<'a> {
    pub fn new(client: &'a AsyncClient, topics: &'a Topics) -> Self {
        Self { client, topics, held: BTreeMap::new() }
    }

    /// Brings the broker's picture up to date, private areas included.
    pub async fn update(&mut self, feed: &Feed, occasion: Occasion) -> Result<(), ClientError> {
        let (topic, privacy) = (self.topics.picture(&feed.name, occasion), feed.privacy());
        let Some(snapshot) = feed.last_snapshot(occasion) else { return Ok(()) };
        let jpeg = spawn_blocking(move || snapshot.jpeg(&privacy)).await;
        // What cannot be blanked is cleared.
        let jpeg = jpeg.ok().and_then(Result::ok).unwrap_or_default().bytes;
        let checksum = crc32fast::hash(&jpeg);
        match self.held.insert(topic.clone(), checksum) {
            Some(held) if held == checksum => Ok(()),
            _ => self.client.publish(topic, QoS::AtLeastOnce, true, jpeg).await,
        }
    }

    /// Takes note of a picture that the broker has retained. After a restart, only the broker has it.
    pub async fn found(&mut self, feed: &Feed, occasion: Occasion, jpeg: &[u8]) -> Result<(), ClientError> {
        self.held.insert(self.topics.picture(&feed.name, occasion), crc32fast::hash(jpeg));
        feed.inherit_snapshot(occasion, Arc::new(Snapshot::from(Jpeg::new(jpeg.into(), Vec::new()))));
        self.update(feed, occasion).await
    }

    /// Clears the pictures of cameras that are gone.
    pub async fn keep_only(&mut self, feeds: &[Arc<Feed>]) -> Result<(), ClientError> {
        let is_gone = |topic: &&String| !feeds.iter().any(|feed| self.topics.occasion(&feed.name, topic).is_some());
        for topic in self.held.keys().filter(is_gone).cloned().collect::<Vec<_>>() {
            self.held.remove(&topic);
            self.client.publish(topic, QoS::AtLeastOnce, true, "").await?;
        }
        Ok(())
    }

    pub async fn send_live(&self, feed: &Feed) -> Result<(), ClientError> {
        if feed.health.lock().is_streaming()
            && let Ok((_, jpeg)) = feed.picture(LIVE).await
        {
            self.client.publish(self.topics.camera(&feed.name, "live"), QoS::AtMostOnce, false, jpeg).await?;
        }
        Ok(())
    }
}

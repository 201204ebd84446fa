//! Metrics for Prometheus, read from the feeds at each scrape.

use std::fmt;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::events::CameraState;
use crate::publish::live::{Feed, Hub};
use crate::publish::picture::Effort;

type Reading = (&'static str, &'static str, fn(&Feed) -> f64);

const COUNTERS: [Reading; 5] = [
    ("bgsubd_frames", "Frames analysed.", |feed| feed.counters.lock().frames as f64),
    ("bgsubd_dropped_frames", "Frames dropped for lack of time.", |feed| feed.counters.lock().dropped as f64),
    ("bgsubd_damaged_frames", "Frames with decoding errors.", |feed| feed.counters.lock().damaged as f64),
    ("bgsubd_reconnects", "Times that the stream came back.", |feed| feed.counters.lock().reconnects as f64),
    ("bgsubd_analysis_seconds", "Time spent on analysis.", |feed| feed.counters.lock().analysis_seconds),
];

const GAUGES: [Reading; 4] = [
    ("bgsubd_frame_rate", "Frames analysed each second.", |feed| feed.fps().into()),
    ("bgsubd_foreground_ratio", "Share of the newest mask.", |feed| {
        feed.newest().map_or(0.0, |shot| shot.share().into())
    }),
    ("bgsubd_motion", "1 during motion.", |feed| feed.health.lock().motion.into()),
    ("bgsubd_learning_frozen", "1 while learning is frozen.", |feed| feed.health.lock().learning_frozen.into()),
];

struct Scrape(Arc<Hub>);

impl fmt::Debug for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Scrape")
    }
}

impl Collector for Scrape {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let feeds = self.0.feeds();
        for (readings, kind) in [(&COUNTERS[..], MetricType::Counter), (&GAUGES[..], MetricType::Gauge)] {
            for (name, help, read) in readings {
                let mut metric = out.encode_descriptor(name, help, None, kind)?;
                for feed in &feeds {
                    let labels = [("camera", feed.name.as_str())];
                    let mut sample = metric.encode_family(&labels)?;
                    match kind {
                        MetricType::Counter => sample.encode_counter::<NoLabelSet, _, f64>(&read(feed), None)?,
                        _ => sample.encode_gauge(&read(feed))?,
                    }
                }
            }
        }
        let mut metric =
            out.encode_descriptor("bgsubd_camera_state", "1 for the current state.", None, MetricType::Gauge)?;
        for feed in &feeds {
            let current = feed.health.lock().state;
            for state in CameraState::ALL {
                let labels = [("camera", feed.name.clone()), ("state", state.to_string())];
                metric.encode_family(&labels)?.encode_gauge(&i64::from(state == current))?;
            }
        }
        out.encode_descriptor(
            "bgsubd_encoded_pictures",
            "Pictures encoded, snapshots too.",
            None,
            MetricType::Counter,
        )?
        .encode_counter::<NoLabelSet, _, f64>(&Effort::so_far().pictures, None)?;
        let mut metric =
            out.encode_descriptor("bgsubd_clients", "Clients of masks or events.", None, MetricType::Gauge)?;
        metric.encode_gauge(&(self.0.clients() as i64))
    }
}

pub(super) async fn render(State(api): Shared) -> ApiResult<impl IntoResponse> {
    let (mut registry, mut body) = (Registry::default(), String::new());
    registry.register_collector(Box::new(Scrape(api.hub.clone())));
    text::encode(&mut body, &registry).map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}

//! Metrics for Prometheus, read at each scrape.

use std::fmt;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeCounterValue, EncodeGaugeValue, MetricEncoder, NoLabelSet, text,
};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge};
use prometheus_client::registry::Registry;

use super::error::{ApiError, ApiResult};
use super::{Api, Shared};
use crate::events::CameraState;
use crate::publish::live::Feed;
use crate::publish::picture::Effort;

type CameraMetric = (&'static str, &'static str, MetricType, fn(&Feed) -> f64);

const OF_EACH_CAMERA: [CameraMetric; 12] = [
    ("frames", "Frames analysed.", Counter, |feed| feed.counters.lock().frames as f64),
    ("dropped_frames", "Frames dropped for lack of time.", Counter, |feed| feed.counters.lock().dropped as f64),
    ("damaged_frames", "Frames with decoding errors.", Counter, |feed| feed.counters.lock().damaged as f64),
    ("reconnects", "Times that the stream came back.", Counter, |feed| feed.counters.lock().reconnects as f64),
    ("analysis_seconds", "Time spent on analysis.", Counter, |feed| feed.counters.lock().analysis_seconds),
    ("visits", "Visits begun.", Counter, |feed| feed.counters.lock().visits as f64),
    ("frame_rate", "Frames analysed each second.", Gauge, |feed| feed.fps().into()),
    ("foreground_ratio", "Share of the newest mask.", Gauge, |feed| feed.newest().map_or(0.0, |it| it.share().into())),
    ("motion", "1 during motion.", Gauge, |feed| feed.health.lock().motion.into()),
    ("occupied", "1 while anything is present.", Gauge, |feed| feed.health.lock().occupied.into()),
    ("armed", "1 while it is armed.", Gauge, |feed| feed.health.lock().switches.armed.into()),
    ("learning_frozen", "1 while it is frozen.", Gauge, |feed| feed.health.lock().switches.learning_frozen.into()),
];

type SampleLabels = Vec<(&'static str, String)>;

/// A metric and its samples. It is made anew for each scrape, so those of a removed camera go with it.
#[derive(Debug)]
struct Metric<Number> {
    name: &'static str,
    help: &'static str,
    kind: MetricType,
    samples: Vec<(SampleLabels, Number)>,
}

impl<Number> Collector for Metric<Number>
where
    Number: EncodeCounterValue + EncodeGaugeValue + fmt::Debug + Send + Sync + 'static,
{
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let name = format!("bgsubd_{}", self.name);
        let mut metric = out.encode_descriptor(&name, self.help, None, self.kind)?;
        let write = |sample: &mut MetricEncoder, value: &Number| match self.kind {
            Counter => sample.encode_counter::<NoLabelSet, _, f64>(value, None),
            _ => sample.encode_gauge(value),
        };
        self.samples.iter().try_for_each(|(labels, value)| match labels.is_empty() {
            true => write(&mut metric, value),
            false => write(&mut metric.encode_family(labels)?, value),
        })
    }
}

fn collect(api: &Api) -> Registry {
    let feeds = api.hub.feeds();
    let (mut states, mut zones, mut crossings, mut calls) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for feed in &feeds {
        let (camera, health) = (|| ("camera", feed.name.clone()), feed.health.lock().clone());
        for state in CameraState::ALL {
            states.push((vec![camera(), ("state", state.to_string())], (state == health.state).into()));
        }
        for zone in feed.setup().settings.zones.iter().map(|zone| &zone.name) {
            zones.push((vec![camera(), ("zone", zone.clone())], health.zones_occupied.contains(zone).into()));
        }
        for (line, counts) in health.line_counts {
            for (direction, count) in counts {
                crossings.push((vec![camera(), ("line", line.clone()), ("direction", direction)], count));
            }
        }
    }
    for hook in api.hooks.status() {
        for (outcome, count) in [("delivered", hook.delivered), ("failed", hook.failed), ("dropped", hook.dropped)] {
            calls.push((vec![("hook", hook.number.to_string()), ("outcome", outcome.into())], count));
        }
    }
    let alone = |value: u64| vec![(Vec::new(), value)];
    let mut registry = Registry::default();
    for (name, help, kind, read) in OF_EACH_CAMERA {
        let samples = feeds.iter().map(|feed| (vec![("camera", feed.name.clone())], read(feed))).collect();
        registry.register_collector(Box::new(Metric { name, help, kind, samples }));
    }
    let others = [
        ("camera_state", "1 for the current state.", Gauge, states),
        ("zone_occupied", "1 while anything is in the zone.", Gauge, zones),
        ("line_crossings", "Objects that crossed the line.", Counter, crossings),
        ("hook_calls", "Events given to hooks.", Counter, calls),
        ("history_lost_events", "Events that could not be kept.", Counter, alone(api.archive.status().lost_events)),
        ("encoded_pictures", "Pictures encoded, snapshots too.", Counter, alone(Effort::so_far().pictures)),
        ("clients", "Clients of masks or events.", Gauge, alone(api.hub.clients() as u64)),
    ];
    for (name, help, kind, samples) in others {
        registry.register_collector(Box::new(Metric::<u64> { name, help, kind, samples }));
    }
    registry
}

pub(super) async fn render(State(api): Shared) -> ApiResult<impl IntoResponse> {
    let mut body = String::new();
    text::encode(&mut body, &collect(&api)).map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")], body))
}

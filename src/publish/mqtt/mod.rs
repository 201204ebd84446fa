//! Events and camera states on an MQTT broker. docs/home-assistant.md lists the topics.

mod discovery;
mod outbox;
mod pictures;
mod session;
mod topics;

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rumqttc::tokio_native_tls::native_tls::{self, Certificate, TlsConnector};
use rumqttc::{
    AsyncClient, ConnectReturnCode, ConnectionError, Event, EventLoop, LastWill, MqttOptions, Outgoing, Packet,
    Publish, QoS, SubscribeReasonCode, TlsConfiguration, Transport,
};
use tokio::sync::mpsc;

use self::outbox::Outbox;
use self::session::Session;
use self::topics::{OFFLINE, Topics};
use super::live::Hub;
use super::random_hex;
use crate::capture::Secret;
use crate::config::MqttSettings;
use crate::disk;

const KEEP_ALIVE: Duration = Duration::from_secs(15);
const MAX_PACKET_BYTES: usize = 8 << 20;
const RETRY: Duration = Duration::from_secs(2);
const RETRY_REFUSED: Duration = Duration::from_secs(30);

/// The host's name and some random digits, since many boxes keep the name they came with. It is chosen once.
pub fn default_node(state_dir: &Path) -> io::Result<String> {
    let node = disk::read_or_create(&state_dir.join("node"), || {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("box".into());
        let host: String = host.chars().take_while(|&letter| MqttSettings::is_node_letter(letter)).take(32).collect();
        Ok(format!("{host}-{}", random_hex::<3>()?))
    })?;
    Some(node).filter(|node| MqttSettings::is_node(node)).ok_or(io::Error::other("expected letters, digits, - and _"))
}

/// A TLS client that trusts the system's certificates and all those in `ca`.
fn tls_client(ca: Option<&[u8]>) -> native_tls::Result<TlsConnector> {
    let mut builder = TlsConnector::builder();
    for certificate in ca.map(Certificate::stack_from_pem).transpose()?.into_iter().flatten() {
        builder.add_root_certificate(certificate);
    }
    builder.build()
}

/// The task that keeps the broker up to date until the hub closes, and connects again whenever it has to.
pub fn client(
    settings: MqttSettings,
    node: &str,
    hub: Arc<Hub>,
) -> native_tls::Result<impl Future<Output = ()> + use<>> {
    let topics = Topics::new(&settings, node);
    let outbox = Outbox::new(hub.listen(), topics.events());
    Ok(run(options(&settings, &topics)?, topics, settings, hub, outbox))
}

async fn run(options: MqttOptions, topics: Topics, settings: MqttSettings, hub: Arc<Hub>, mut outbox: Outbox) {
    let (host, port) = options.broker_address();
    let (broker, mut reported) = (format!("MQTT broker {host}:{port}"), String::new());
    loop {
        let (client, mut connection) = AsyncClient::new(options.clone(), 64);
        // The state that follows a snapshot must not wait for the broker to acknowledge the picture.
        connection.network_options.set_tcp_nodelay(true);
        let connected = tokio::select! {
            connected = connection.poll() => connected,
            () = outbox.hold_until_closing() => return,
        };
        let error = match connected {
            Err(error) => error,
            Ok(_) => {
                tracing::info!("{broker}: connected, publishing under {}", topics.base);
                reported.clear();
                let (deliver, incoming) = mpsc::channel(4096);
                let session = async {
                    // If it fails, the connection has failed, and that has the better error.
                    let _ = Session::new(&client, &topics, &hub, &settings).run(&mut outbox, incoming).await;
                    std::future::pending::<Infallible>().await
                };
                tokio::select! {
                    never = session => match never {},
                    outcome = drive(&mut connection, deliver, &broker) => match outcome {
                        Ok(()) => return,
                        Err(error) => *error,
                    },
                }
            }
        };
        outbox.take_back(connection.pending);
        let (problem, wait) = match error {
            ConnectionError::ConnectionRefused(
                ConnectReturnCode::BadUserNamePassword | ConnectReturnCode::NotAuthorized,
            ) => ("login refused".into(), RETRY_REFUSED),
            error => (error.to_string(), RETRY),
        };
        if problem != reported {
            tracing::warn!("{broker}: {problem}; detection goes on, and so do the attempts to connect");
            reported = problem;
        }
        if tokio::time::timeout(wait, outbox.hold_until_closing()).await.is_ok() {
            return;
        }
    }
}

fn options(settings: &MqttSettings, topics: &Topics) -> native_tls::Result<MqttOptions> {
    let mut options = MqttOptions::new(format!("bgsubd-{}", topics.node), &settings.host, settings.port);
    options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(MAX_PACKET_BYTES, MAX_PACKET_BYTES);
    options.set_last_will(LastWill::new(topics.status(), OFFLINE, QoS::AtLeastOnce, true));
    if let Some(username) = &settings.username {
        options.set_credentials(username, settings.password.as_ref().map_or("", Secret::expose));
    }
    if settings.tls {
        options.set_transport(Transport::Tls(TlsConfiguration::NativeConnector(tls_client(settings.ca.as_deref())?)));
    }
    Ok(options)
}

/// Moves packets both ways until the broker has hung up after the session's goodbye.
async fn drive(
    connection: &mut EventLoop,
    deliver: mpsc::Sender<Publish>,
    broker: &str,
) -> Result<(), Box<ConnectionError>> {
    let mut has_left = false;
    loop {
        match connection.poll().await {
            // Waiting here could block the session, which may be waiting for this loop.
            Ok(Event::Incoming(Packet::Publish(message))) => drop(deliver.try_send(message)),
            Ok(Event::Incoming(Packet::SubAck(answer)))
                if answer.return_codes.contains(&SubscribeReasonCode::Failure) =>
            {
                tracing::warn!(
                    "{broker}: a subscription was refused, so commands may not arrive; check its access list"
                );
            }
            Ok(event) => has_left |= event == Event::Outgoing(Outgoing::Disconnect),
            Err(error) => return if has_left { Ok(()) } else { Err(error.into()) },
        }
    }
}

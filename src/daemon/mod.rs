//! The service: wiring, supervision, signals, systemd and saved state.
//!
//! Each camera has a thread that decodes and one that analyses. All publishers share the main thread.

mod analysis;
mod announcer;
mod cameras;
mod editing;
mod gate;
pub mod journal;
mod keeper;
mod leeway;
mod link;
mod listeners;
mod recorder;
mod roster;
mod state_file;
mod supervisor;
mod systemd;
mod visit;

use std::io::{IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::anyhow;
use futures_util::future::join_all;
use parking_lot::RwLock;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use self::announcer::Audience;
use self::cameras::Cameras;
pub use self::link::probe;
use self::recorder::Recorder;
pub use self::state_file::StateFile;
use self::supervisor::Supervisor;
pub use self::supervisor::parse;
use self::systemd::Systemd;
use crate::archive::Archive;
use crate::capture::Stop;
use crate::config::{Config, ConfigFile};
use crate::model::ModelKind;
use crate::publish::files::Destinations;
use crate::publish::hooks::Hooks;
use crate::publish::http::{self, Access, Admin, Api};
use crate::publish::live::{Hub, Notice};

/// How long a camera that is told to stop may take to publish its last events and save its background.
const STOPPING_TIME: Duration = Duration::from_secs(5);
/// How long the goodbyes to cameras, brokers and hooks may take after that, since any of them may not answer.
const GOODBYE_TIME: Duration = Duration::from_millis(1500);
const KILLING_TIME: Duration = Duration::from_millis(100);
/// For pictures, searches, name look-ups and connection tests.
const HELPER_THREADS: usize = 6;

/// What to run.
pub struct Launch {
    pub file: ConfigFile,
    /// What [`parse`] makes of `file` and `model`.
    pub config: Config,
    pub model: Option<ModelKind>,
    /// The masks and the overlay are those of the first camera.
    pub outputs: Destinations,
    /// Takes a free port if the one in the configuration is in use.
    pub or_any_port: bool,
}

/// Runs until SIGTERM or SIGINT, or until an output fails.
pub fn run(launch: Launch) -> anyhow::Result<()> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().max_blocking_threads(HELPER_THREADS).thread_name("helper").build()?;
    let outcome = runtime.block_on(serve(launch));
    // A connection test or a name look-up may still be waiting.
    runtime.shutdown_background();
    outcome
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    async fn stop(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

async fn serve(Launch { file, config, model, outputs, or_any_port }: Launch) -> anyhow::Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut signals =
        Signals { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? };
    let _claim = listeners::claim_state_dir(&config.state_dir)?;
    let access = Access::new(supervisor::load_token(&config)?, &config.state_dir);
    let listener = listeners::http(config.listen, or_any_port).await?;
    let (address, socket) = (listener.local_addr()?, listeners::mask_socket(&config)?);

    let hub = Arc::new(Hub::default());
    let (archive, archive_thread, late_ends) = Archive::start(&config.state_dir, config.history, config.clips)?;
    let hooks = Arc::new(Hooks::default());
    let cameras = Cameras::new(&config, Audience { hub: hub.clone(), archive: archive.clone(), hooks: hooks.clone() })?;
    let (admin, mut requests) = mpsc::channel::<Admin>(8);
    let (has_config_file, stuck) = (file.path().is_some(), RwLock::default());
    let api = Arc::new(Api { hub: hub.clone(), archive, hooks, access, admin, has_config_file, stuck });
    let mut publishers = JoinSet::new();
    publishers.spawn(http::serve(listener, api.clone()));
    socket.map(|socket| publishers.spawn(socket.serve(hub.clone())));
    announce(address, &api, &config);
    let systemd = Systemd::from_environment();
    let mut supervisor = Supervisor { file, config, model, api, cameras, systemd, mqtt: JoinSet::new() };
    supervisor.resume(late_ends)?;
    // The files come after those ends, since they start empty.
    let (mut recorder, tap) = Recorder::start(&outputs, &hub)?;
    supervisor.cameras.tap = tap;
    supervisor.cameras.apply(&supervisor.config, None).await;
    supervisor.systemd.ready();

    let mut checks = interval(supervisor.systemd.check_interval());
    checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let outcome = loop {
        tokio::select! {
            () = signals.stop() => break Ok(()),
            _ = hangup.recv() => match has_config_file {
                true => drop(supervisor.reload().await),
                // There is nothing to reload, so this is a terminal that has gone.
                false => break Ok(()),
            },
            Some(request) = requests.recv() => supervisor.handle(request).await,
            _ = checks.tick() => supervisor.check_progress(),
            Some(error) = recorder.failures.recv() => break Err(error.into()),
            Some(_) = publishers.join_next() => break Err(anyhow!("a listener crashed")),
            Some(_) = supervisor.mqtt.join_next() => break Err(anyhow!("the MQTT client crashed")),
        }
    };

    drop(requests);
    recorder.threads.push(archive_thread);
    tokio::select! {
        () = shut_down(supervisor, &recorder.threads) => publishers.shutdown().await,
        () = signals.stop() => {}
    }
    outcome.and(recorder.failures.try_recv().map_or(Ok(()), |error| Err(error.into())))
}

/// The cameras go first, so that their last events still reach everybody.
async fn shut_down(Supervisor { api, cameras, systemd, mut mqtt, .. }: Supervisor, writers: &[JoinHandle<()>]) {
    systemd.stopping();
    let (saves, cameras) = cameras.stop();
    if timeout(STOPPING_TIME, join_all(saves)).await.is_err() {
        tracing::warn!("a camera did not stop in time");
    }
    api.hub.tell(Notice::Closing);
    api.archive.close();
    let (hooks, hook_stops) = api.hooks.close();
    let goodbyes = async {
        mqtt.join_next().await;
        for threads in [&cameras, writers, &hooks] {
            finished(threads).await;
        }
    };
    let _ = timeout(GOODBYE_TIME, goodbyes).await;
    // A command that hangs must not outlive the daemon.
    hook_stops.iter().for_each(Stop::stop);
    let _ = timeout(KILLING_TIME, finished(&hooks)).await;
}

async fn finished(threads: &[JoinHandle<()>]) {
    // It sleeps at least once, which lets the other tasks send what they have.
    while {
        sleep(Duration::from_millis(5)).await;
        !threads.iter().all(JoinHandle::is_finished)
    } {}
}

/// The token goes to a person at a terminal, and never to a log.
fn announce(mut address: SocketAddr, api: &Api, config: &Config) {
    tracing::info!("listening on http://{address}, with the token in {}", config.token_file.display());
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let mut terminal = std::io::stderr();
    if terminal.is_terminal() && !api.has_config_file {
        let _ = writeln!(terminal, "\nOpen http://{address}/#token={}\nCtrl-C stops.\n", api.access.escaped_token());
    }
}

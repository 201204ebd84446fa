//! A real MQTT broker on loopback, and a subscriber to all its topics.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use rumqttc::{Client, Event, MqttOptions, Packet, QoS};
use tempfile::TempDir;

use super::{send_signal, wait_for};

/// Runs until it is dropped, and keeps nothing across a restart.
pub struct Broker {
    /// For the daemon. Tests subscribe on another, which is open to all.
    pub port: u16,
    open_port: u16,
    process: Option<Child>,
    folder: TempDir,
}

impl Broker {
    pub fn start() -> Self {
        Self::start_with(&[], "allow_anonymous true")
    }

    /// Runs the shell commands `prepare` in its folder, and guards the daemon's port with `settings`.
    pub fn start_with(prepare: &[&str], settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for line in prepare {
            let output = Command::new("sh").args(["-c", line]).current_dir(&folder).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        }
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, open_port] = free.map(|listener| listener.local_addr().unwrap().port());
        // Under root it would otherwise become a user who cannot read its folder.
        let config = format!(
            "user root\nper_listener_settings true\nset_tcp_nodelay true\nlistener {port} 127.0.0.1\n{settings}\n\
             listener {open_port} 127.0.0.1\nallow_anonymous true\n"
        );
        fs::write(folder.path().join("mosquitto.conf"), config).unwrap();
        let mut broker = Self { port, open_port, process: None, folder };
        broker.restart();
        broker
    }

    /// An `[mqtt]` table for this broker, to which more keys can be appended.
    pub fn table(&self) -> String {
        format!("[mqtt]\nhost = '127.0.0.1'\nport = {}\n", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn restart(&mut self) {
        self.kill();
        let mut command = Command::new("/usr/sbin/mosquitto");
        command.args(["-c", "mosquitto.conf"]).current_dir(&self.folder).stderr(Stdio::null());
        self.process = Some(command.spawn().expect("mosquitto runs; scripts/test installs it"));
        wait_for("the broker", || TcpStream::connect(("127.0.0.1", self.open_port)).ok());
    }

    /// Connections stay open, but nothing answers.
    pub fn freeze(&self) {
        send_signal(self.process.as_ref().unwrap().id(), "STOP");
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().ok();
            process.wait().ok();
        }
    }

    /// Collects the retained messages and all that follow, until the broker stops.
    pub fn subscribe(&self) -> Subscriber {
        let mut options = MqttOptions::new(format!("test-{}", fastrand::u64(..)), "127.0.0.1", self.open_port);
        options.set_max_packet_size(1 << 24, 1 << 24);
        let (client, mut connection) = Client::new(options, 16);
        client.subscribe("#", QoS::AtMostOnce).unwrap();
        connection.iter().find(|event| matches!(event.as_ref().unwrap(), Event::Incoming(Packet::SubAck(_))));
        let subscriber = Subscriber { client, messages: Arc::default() };
        let messages = subscriber.messages.clone();
        std::thread::spawn(move || {
            for event in connection.iter().map_while(Result::ok) {
                if let Event::Incoming(Packet::Publish(message)) = event {
                    let (topic, payload, arrived) = (message.topic, message.payload.into(), SystemTime::now());
                    messages.lock().unwrap().push(Message { topic, payload, arrived });
                }
            }
        });
        subscriber
    }

    /// What a client that connects now is given.
    pub fn retained(&self) -> BTreeMap<String, Vec<u8>> {
        // Messages keep their order, so the retained ones come before this.
        let (subscriber, marker) = (self.subscribe(), format!("marker/{}", fastrand::u64(..)));
        subscriber.publish(&marker, "end", false);
        subscriber.wait_for(&marker, "end");
        subscriber.client.disconnect().unwrap();
        let messages = subscriber.all().into_iter().filter(|message| !message.topic.starts_with("marker/"));
        let newest: BTreeMap<_, _> = messages.map(|message| (message.topic, message.payload)).collect();
        newest.into_iter().filter(|(_, payload)| !payload.is_empty()).collect()
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.kill();
    }
}

#[derive(Clone)]
pub struct Message {
    pub topic: String,
    pub payload: Vec<u8>,
    pub arrived: SystemTime,
}

pub struct Subscriber {
    client: Client,
    messages: Arc<Mutex<Vec<Message>>>,
}

impl Subscriber {
    pub fn all(&self) -> Vec<Message> {
        self.messages.lock().unwrap().clone()
    }

    /// The payloads on one topic, oldest first.
    pub fn on(&self, topic: &str) -> Vec<Vec<u8>> {
        self.all().into_iter().filter(|message| message.topic == topic).map(|message| message.payload).collect()
    }

    /// Waits until the newest message on `topic` is `payload`.
    pub fn wait_for(&self, topic: &str, payload: &str) {
        wait_for(&format!("{payload:?} on {topic}"), || self.on(topic).pop().filter(|last| last == payload.as_bytes()));
    }

    pub fn publish(&self, topic: &str, payload: &str, retain: bool) {
        self.client.publish(topic, QoS::AtLeastOnce, retain, payload).unwrap();
    }
}

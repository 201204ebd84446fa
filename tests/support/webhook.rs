//! A server for webhooks on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde_json::Value;

use super::wait_for;

/// The secret part of its URL.
pub const PATH: &str = "/api/webhook/hunter2";
/// In place of a status: the request is read and never answered.
pub const HANG: u16 = 0;

#[derive(Clone, Debug)]
pub struct Post {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub arrived: SystemTime,
}

pub struct WebhookServer {
    address: SocketAddr,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl WebhookServer {
    /// Answers with each of `statuses` in turn, and from then on with the last.
    pub fn start(statuses: &'static [u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), posts: Arc::default() };
        let posts = server.posts.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (turn, connection) in listener.incoming().enumerate() {
                let mut connection = BufReader::new(connection.unwrap());
                posts.lock().unwrap().extend(read_post(&mut connection));
                match statuses[turn.min(statuses.len() - 1)] {
                    HANG => unanswered.push(connection),
                    status => _ = write!(connection.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n"),
                }
            }
        });
        server
    }

    /// Its `[[hook]]` table, to which more keys can be appended.
    pub fn table(&self) -> String {
        format!("[[hook]]\nurl = 'http://{}{PATH}'\n", self.address)
    }

    pub fn posts(&self) -> Vec<Post> {
        self.posts.lock().unwrap().clone()
    }

    pub fn wait_for(&self, count: usize) -> Vec<Post> {
        wait_for(&format!("{count} posts"), || Some(self.posts()).filter(|posts| posts.len() >= count))
    }
}

fn read_post(connection: &mut impl BufRead) -> Option<Post> {
    let lines = connection.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?;
    let body = serde_json::from_reader(Read::take(connection, length)).ok()?;
    Some(Post { head, body, arrived: SystemTime::now() })
}

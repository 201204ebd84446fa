//! One attempt to post an event.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use ureq::{Agent, Error};

use super::Setback;
use crate::capture::Secret;

pub(super) fn post(url: &Secret, mut message: Value, jpeg: Option<Vec<u8>>, timeout: Duration) -> Result<(), Setback> {
    if let Some(jpeg) = jpeg {
        message["snapshot_base64"] = BASE64_STANDARD.encode(jpeg).into();
    }
    let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build();
    // Neither a proxy nor a redirection may take the event where it was not sent.
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let config = config.tls_config(tls).timeout_global(Some(timeout));
    let agent = Agent::from(config.user_agent(concat!("bgsubd/", env!("CARGO_PKG_VERSION"))).build());
    let answer = agent.post(url.expose()).content_type("application/json").send(message.to_string());
    match answer.map_err(|error| Setback::passing(describe(error, timeout)))?.status() {
        status if status.is_success() => Ok(()),
        status => {
            let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
            Err(Setback { reason: format!("the server answered {status}"), is_final: !may_pass })
        }
    }
}

/// Some of the library's own messages quote the URL.
fn describe(error: Error, timeout: Duration) -> String {
    match error {
        Error::Timeout(_) => format!("no answer within {} s", timeout.as_secs_f64()),
        Error::HostNotFound => "the host name is unknown".into(),
        Error::Io(error) => error.to_string(),
        Error::NativeTls(error) => format!("TLS failed: {error}"),
        Error::BadUri(_) | Error::Http(_) => "the URL is not valid".into(),
        _ => "the server gave no valid HTTP answer".into(),
    }
}

//! What survives a restart.

use serde_json::json;

use crate::support::daemon::{Daemon, camera};
use crate::support::fixture;

#[test]
fn the_token_survives_a_restart() {
    let mut daemon = Daemon::start(&camera("street", fixture()));
    daemon.events().wait_for(json!({ "type": "motion_start" }));
    let token = daemon.token.clone();
    daemon.restart();
    assert_eq!(daemon.token, token);
    assert!(daemon.reload(&camera("road", fixture())));
    daemon.wait_for_frames("road", 3);
}

//! Correcting a camera's address and login. Whoever does it is never shown the stored secrets, so what they leave out
//! is kept, but only for the same host: otherwise the token would be enough to have a password sent anywhere.

use toml_edit::{Item, Table};

use super::editor::{Editor, quoted};
use crate::capture::{Address, Secret, Source};

/// How an address that is shown ends, when its parameters are left out.
const HIDDEN: &str = "=...";

/// The parts to change. The others stay.
pub struct Correction<'a> {
    pub source: Option<&'a str>,
    pub username: Option<&'a str>,
    pub password: Option<&'a Secret>,
}

/// Whoever has the token may use the cameras, but not play any file on the machine.
pub fn live_source(text: &str) -> Result<Source, String> {
    match Source::parse(text).map_err(|error| format!("the address is not valid: {error}"))? {
        source if source.is_live() => Ok(source),
        _ => Err("expected the URL of a network camera, which starts with rtsp:// or http://, or a webcam such as \
                  /dev/video0"
            .into()),
    }
}

fn network(source: Source) -> Option<Address> {
    if let Source::Network(address) = source { Some(address) } else { None }
}

/// Leaves the login in keys of its own, wherever it was.
pub fn correct(editor: &mut Editor, camera: &Table, wish: Correction) -> Result<(), String> {
    let stored = |key| camera.get(key).and_then(Item::as_str);
    let old = stored("source").and_then(|text| Source::parse(text).ok()).and_then(network);
    let typed = wish.source.map(live_source).transpose()?.and_then(network);
    let Some(address) = typed.as_ref().or(old.as_ref().filter(|_| wish.source.is_none())) else {
        wish.source.into_iter().for_each(|webcam| editor.set(camera, "source", quoted(webcam)));
        ["username", "password", "password_file"].into_iter().for_each(|key| editor.unset(camera, key));
        return Ok(());
    };
    let same_host = old.as_ref().filter(|old| old.host_name().eq_ignore_ascii_case(address.host_name()));
    let url = with_hidden_part(address, same_host)?;
    if stored("source") != Some(&url) {
        editor.set(camera, "source", quoted(&url));
    }

    let username = wish.username.or(typed.as_ref().and_then(Address::username));
    let password = wish.password.or(typed.as_ref().and_then(Address::password));
    let has_password_key = camera.contains_key("password") || camera.contains_key("password_file");
    let old_password = old.as_ref().and_then(Address::password);
    if password.is_none() && same_host.is_none() && (has_password_key || old_password.is_some()) {
        return Err("give the password again, since the saved one is not sent to another host".into());
    }
    if password.is_some() {
        editor.unset(camera, "password_file");
    }
    let username = username.or(old.as_ref().and_then(Address::username).filter(|_| !camera.contains_key("username")));
    let password = password.or(old_password.filter(|_| !has_password_key));
    for (key, text) in [("username", username), ("password", password.map(Secret::expose))] {
        match text {
            Some("") => editor.unset(camera, key),
            Some(text) => editor.set(camera, key, quoted(text)),
            None => {}
        }
    }
    Ok(())
}

fn with_hidden_part(address: &Address, old: Option<&Address>) -> Result<String, String> {
    let url = address.without_login();
    let Some(shown) = url.expose().strip_suffix(HIDDEN) else { return Ok(url.expose().into()) };
    let hidden = old.and_then(|old| Some(old.without_login().expose().split_once('=')?.1.to_owned()));
    let missing =
        || format!("the address ends in {HIDDEN}, which stands for a part that is not shown: type it in full");
    hidden.map(|hidden| format!("{shown}={hidden}")).ok_or_else(missing)
}

//! What another configuration would change, so that a user can be told before it is loaded.

use serde::Serialize;

use super::daemon::Config;

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", content = "camera", rename_all = "snake_case")]
pub enum Difference {
    /// A private area of this camera is gone or redrawn.
    Uncovered(String),
    Removed(String),
    Added(String),
    Changed(String),
    /// Something that belongs to no camera.
    Other,
}

impl Config {
    pub fn differences(&self, next: &Self) -> Vec<Difference> {
        let mut found = Vec::new();
        for camera in &self.cameras {
            let (name, same) = (|| camera.name().to_owned(), next.camera(camera.name()));
            // Under a new name it still shows the same view.
            let successor = same.or_else(|| next.cameras.iter().find(|other| other.source == camera.source));
            let keeps = |privacy: &[_]| camera.settings.privacy.iter().all(|area| privacy.contains(area));
            if successor.is_some_and(|successor| !keeps(&successor.settings.privacy)) {
                found.push(Difference::Uncovered(name()));
            }
            match same {
                None => found.push(Difference::Removed(name())),
                Some(same) if same != camera => found.push(Difference::Changed(name())),
                Some(_) => {}
            }
        }
        let added = next.cameras.iter().filter(|camera| self.camera(camera.name()).is_none());
        found.extend(added.map(|camera| Difference::Added(camera.name().into())));
        let without_cameras = |config: &Self| Self { cameras: Vec::new(), ..config.clone() };
        found.extend((without_cameras(self) != without_cameras(next)).then_some(Difference::Other));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::Difference::*;
    use super::*;

    #[test]
    fn a_private_area_that_would_go_is_named_even_if_its_camera_is_renamed() {
        let bare = "[[camera]]\nname = 'porch'\nsource = 'rtsp://127.0.0.1:1/a'\n";
        let private = format!("{bare}[[camera.privacy]]\npolygon = [[0, 0], [1, 0], [1, 1]]\n");
        let parse = |text: &str| Config::parse(text, "".as_ref()).unwrap();
        let to = |text: &str| parse(&private).differences(&parse(text));
        let porch = || "porch".to_owned();
        assert_eq!(to(&format!("# a comment\n{private}")), []);
        assert_eq!(to(&format!("history.max_days = 1\n{private}")), [Other]);
        assert_eq!(to(bare), [Uncovered(porch()), Changed(porch())]);
        assert_eq!(to(&bare.replace("porch", "door")), [Uncovered(porch()), Removed(porch()), Added("door".into())]);
        assert_eq!(parse(bare).differences(&parse(&private)), [Changed(porch())]);
    }
}

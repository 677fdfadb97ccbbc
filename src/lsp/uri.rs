//! `file:` URIs.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode, utf8_percent_encode};

const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const NOT_IN_PATHS: &AsciiSet = &FORBIDDEN.add(b'%').add(b'?').add(b'#');

/// Some editors leave brackets and the like as they are, which [`Uri`] refuses.
pub fn repair(uri: &str) -> String {
    utf8_percent_encode(uri, FORBIDDEN).to_string()
}

pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme()?.as_str().eq_ignore_ascii_case("file");
    let host = uri.authority().map(|host| host.as_str()).filter(|host| !["", "localhost"].contains(host));
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok().filter(|_| is_file)?;
    let path: PathBuf = match host {
        Some(host) if cfg!(windows) => format!("//{host}{path}").into(),
        Some(_) => return None,
        None if cfg!(windows) => path.trim_start_matches('/').into(),
        None => path.as_ref().into(),
    };
    path.is_absolute().then_some(path)
}

pub fn from_path(path: &Path) -> Option<Uri> {
    let path = crate::project::display(path, Path::new(""));
    // A network path, a Unix path, or a path that starts with a drive.
    let slashes = if path.starts_with("//") {
        ""
    } else if path.starts_with('/') {
        "//"
    } else {
        "///"
    };
    format!("file:{slashes}{}", percent_encode(path.as_bytes(), NOT_IN_PATHS)).parse().ok()
}

//! The daemon's state, as `fofxd status --json` prints it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use fofx_format::Flavor;
use serde::{Deserialize, Serialize};

use super::Daemon;
use crate::project::{LimitOrigin, Overrides};
use crate::session::Summary;
use crate::store::StoreStatus;

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub running: bool,
    pub pid: u32,
    pub version: String,
    pub uptime_seconds: u64,
    pub generation: u64,
    #[serde(with = "crate::any_path")]
    pub project: PathBuf,
    pub fomain: Option<String>,
    #[serde(with = "crate::any_path")]
    pub out: PathBuf,
    pub flavors: Vec<Flavor>,
    /// What the daemon was started with.
    pub overrides: Overrides,
    #[serde(flatten)]
    pub summary: Summary,
    /// How often each query of the graph has run.
    pub queries: BTreeMap<String, u64>,
    pub packs: Vec<PackStatus>,
    pub limits: Vec<LimitOrigin>,
    /// Why the project is polled, or `None` if events are trusted.
    pub polling: Option<String>,
    pub last_rebuild: Option<Rebuild>,
    pub store: StoreStatus,
    pub workers: usize,
    pub clients: Vec<ClientStatus>,
    /// The URL, with its token.
    pub websocket: Option<String>,
    #[serde(with = "crate::any_path")]
    pub log: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PackStatus {
    pub name: String,
    pub effects: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rebuild {
    pub effect: String,
    pub finished: SystemTime,
    /// From the event to the last file.
    pub milliseconds: f64,
    pub story: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ClientStatus {
    pub name: String,
    pub transport: String,
    pub flavors: Vec<Flavor>,
    /// Whether it has been sent, and has applied, the newest version of every effect.
    pub current: bool,
    /// How many effects it has not been sent yet.
    pub behind: usize,
    /// How many it was sent and has not reported on.
    pub unconfirmed: usize,
    /// Why it could not apply an effect, by resource path.
    pub errors: BTreeMap<String, String>,
}

impl Daemon {
    pub(super) fn status(&self) -> Status {
        let (session, project) = (&self.session, self.session.project());
        let mut summary = session.summary();
        summary.problems.extend(self.websocket.as_ref().and_then(|it| it.as_ref().err()).cloned());
        let by_pack = session.effects_by_pack();
        let pack_status =
            |name: &String| PackStatus { name: name.clone(), effects: by_pack.get(&**name).copied().unwrap_or(0) };
        Status {
            running: true,
            pid: std::process::id(),
            version: crate::BUILD.to_owned(),
            uptime_seconds: self.started.elapsed().as_secs(),
            generation: session.generation(),
            project: project.root.clone(),
            fomain: project.fomain.clone(),
            out: project.out.clone(),
            flavors: project.flavors.iter().collect(),
            overrides: session.inventory().overrides().clone(),
            summary,
            queries: session.executions(),
            packs: project.packs.iter().map(|pack| pack_status(&pack.name)).collect(),
            limits: project.limit_origins.clone(),
            polling: self.files.reason_to_poll(session).map(str::to_owned),
            last_rebuild: self.last_rebuild.clone(),
            store: session.store().status(),
            workers: session.workers(),
            clients: self.feed.status(),
            websocket: self.websocket.as_ref().and_then(|it| it.as_ref().ok()).map(|websocket| websocket.url.clone()),
            log: self.home.state.log(),
        }
    }
}

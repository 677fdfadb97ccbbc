//! The loop of a command that runs a session to its end, without a daemon.

use std::path::Path;
use std::sync::{Arc, mpsc};

use anyhow::Result;

use super::{Event, Mode, Session, Summary};
use crate::pace::Pace;
use crate::project::Overrides;

pub struct OneShot {
    pub session: Session,
    events: mpsc::Receiver<Event>,
}

impl OneShot {
    pub fn open(root: &Path, overrides: Overrides, mode: Mode) -> Result<OneShot> {
        let (sender, events) = mpsc::channel();
        let session = Session::open(
            root,
            overrides,
            mode,
            Pace::BULK,
            Arc::new(move |event| drop(sender.send(event))),
            &mut |_| {},
        )?;
        Ok(OneShot { session, events })
    }

    /// Works until `answer`, which is asked after every turn, has one. It may have none only while work is under way.
    pub fn run_until<T>(&mut self, mut answer: impl FnMut(&mut Session) -> Option<T>) -> T {
        loop {
            self.session.advance();
            self.session.take_touched();
            self.session.take_happenings();
            if let Some(answer) = answer(&mut self.session) {
                return answer;
            }
            let first = if self.session.has_work() { None } else { self.events.recv().ok() };
            first.into_iter().chain(self.events.try_iter()).for_each(|event| self.session.handle(event));
        }
    }

    pub fn settle(&mut self) {
        self.run_until(|session| session.is_settled().then_some(()));
    }

    /// Leaves the memory and the workers for the end of the process to clear away.
    pub fn finish(self) -> Summary {
        self.session.store().close();
        let summary = self.session.summary();
        std::mem::forget(self);
        summary
    }
}

//! The messages between a worker and its parent: a head, and a list.
//!
//! Each item is a frame of its own. A batch in one piece would need large buffers of ever new sizes, and so fresh memory.

use std::io::{self, BufReader, BufWriter, Read, Write};

use bytes::Bytes;
use fofx_proto::frame;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::blob::encode;

/// What a pipe holds on Linux.
const BUFFER_BYTES: usize = 1 << 16;

pub struct Pipe<R, W: Write> {
    from: BufReader<R>,
    to: BufWriter<W>,
}

impl<R: Read, W: Write> Pipe<R, W> {
    pub fn new(from: R, to: W) -> Pipe<R, W> {
        Pipe { from: BufReader::with_capacity(BUFFER_BYTES, from), to: BufWriter::with_capacity(BUFFER_BYTES, to) }
    }

    pub fn send(&mut self, head: impl Serialize, items: &[impl Serialize]) -> io::Result<()> {
        frame::write(&mut self.to, &encode(&(head, items.len())))?;
        items.iter().try_for_each(|item| frame::write(&mut self.to, &encode(item)))?;
        self.to.flush()
    }

    pub fn receive<Head: DeserializeOwned, Item: DeserializeOwned>(&mut self) -> io::Result<(Head, Vec<Item>)> {
        let (head, count): (Head, usize) = self.read()?;
        Ok((head, (0..count).map(|_| self.read()).collect::<io::Result<_>>()?))
    }

    fn read<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let message: Bytes = frame::read(&mut self.from, frame::MAX_SERVER_MESSAGE)?;
        postcard::from_bytes(&message).map_err(io::Error::other)
    }
}

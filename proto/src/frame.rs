//! Messages on a byte stream: each follows its length as a 32-bit little-endian integer.

use std::io::{self, Read, Write};

use prost::Message;
use prost::bytes::Bytes;

/// The largest message that the daemon sends.
pub const MAX_SERVER_MESSAGE: usize = 256 << 20;
/// The largest message that the daemon accepts. A `Subscribe` that holds 10,000 effects takes about 1 MiB.
pub const MAX_CLIENT_MESSAGE: usize = 16 << 20;

pub fn write(stream: &mut impl Write, message: &impl Message) -> io::Result<()> {
    let length = u32::try_from(message.encoded_len()).map_err(io::Error::other)?;
    let mut frame = Vec::with_capacity(size_of_val(&length) + length as usize);
    frame.extend(length.to_le_bytes());
    message.encode(&mut frame)?;
    stream.write_all(&frame)
}

/// Reads one message of at most `limit` bytes. A closed stream gives [`io::ErrorKind::UnexpectedEof`].
pub fn read<M: Message + Default>(stream: &mut impl Read, limit: usize) -> io::Result<M> {
    let mut header = [0; 4];
    stream.read_exact(&mut header)?;
    let length = u32::from_le_bytes(header) as usize;
    if length > limit {
        let reason = format!("a message of {length} bytes is over the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body)?;
    Ok(M::decode(Bytes::from(body))?)
}

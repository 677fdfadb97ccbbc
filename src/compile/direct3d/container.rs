//! The DXBC container: a checksum, and chunks with four-letter tags.

use super::bytes::{Malformed, Reader};
use super::checksum::checksum;

const MAGIC: &[u8; 4] = b"DXBC";
const CHECKSUMMED_FROM: usize = 20;
const HEADER_LEN: usize = 32;

pub struct Container {
    pub chunks: Vec<Chunk>,
}

pub struct Chunk {
    pub tag: [u8; 4],
    pub data: Vec<u8>,
}

impl Container {
    pub fn parse(bytes: &[u8]) -> Result<Container, Malformed> {
        let reader = Reader::new(bytes, "container");
        let intact = reader.array(0)? == *MAGIC
            && reader.offset(24)? == bytes.len()
            && reader.array(4)? == checksum(&bytes[CHECKSUMMED_FROM..]);
        if !intact {
            return Err(Malformed("container"));
        }
        let chunk = |index: usize| {
            let at = reader.offset(HEADER_LEN + 4 * index)?;
            Ok(Chunk { tag: reader.array(at)?, data: reader.slice(at + 8, reader.offset(at + 4)?)?.to_vec() })
        };
        Ok(Container { chunks: (0..reader.offset(28)?).map(chunk).collect::<Result<_, _>>()? })
    }

    pub fn chunk(&self, tag: &[u8; 4]) -> Result<&[u8], Malformed> {
        let chunk = self.chunks.iter().find(|chunk| chunk.tag == *tag);
        chunk.map(|chunk| chunk.data.as_slice()).ok_or(Malformed("list of chunks"))
    }

    pub fn chunk_mut(&mut self, tag: &[u8; 4]) -> Result<&mut Vec<u8>, Malformed> {
        let chunk = self.chunks.iter_mut().find(|chunk| chunk.tag == *tag);
        chunk.map(|chunk| &mut chunk.data).ok_or(Malformed("list of chunks"))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let first_chunk_at = HEADER_LEN + 4 * self.chunks.len();
        let mut offsets = Vec::new();
        let mut body = Vec::new();
        for Chunk { tag, data } in &self.chunks {
            body.resize(body.len().next_multiple_of(4), 0);
            offsets.push(first_chunk_at + body.len());
            body.extend([tag, &(data.len() as u32).to_le_bytes(), data.as_slice()].concat());
        }
        let format_version = 1;
        let header = [format_version, first_chunk_at + body.len(), self.chunks.len()].into_iter().chain(offsets);
        let covered: Vec<u8> = header.flat_map(|word| (word as u32).to_le_bytes()).chain(body).collect();
        [MAGIC.as_slice(), &checksum(&covered), &covered].concat()
    }
}

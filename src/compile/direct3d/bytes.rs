//! Checked little-endian reads from a compiler's output.

/// The compiler's output is not what its format says. The text names the part.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed(pub &'static str);

/// A chunk or table whose offsets count from its own start.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    part: &'static str,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], part: &'static str) -> Reader<'a> {
        Reader { bytes, part }
    }

    pub fn slice(self, at: usize, len: usize) -> Result<&'a [u8], Malformed> {
        self.bytes.get(at..).and_then(|rest| rest.get(..len)).ok_or(Malformed(self.part))
    }

    pub fn array<const N: usize>(self, at: usize) -> Result<[u8; N], Malformed> {
        self.bytes.get(at..).and_then(|rest| rest.first_chunk().copied()).ok_or(Malformed(self.part))
    }

    pub fn u16(self, at: usize) -> Result<u16, Malformed> {
        self.array(at).map(u16::from_le_bytes)
    }

    pub fn u32(self, at: usize) -> Result<u32, Malformed> {
        self.array(at).map(u32::from_le_bytes)
    }

    /// The size or offset stored at `at`.
    pub fn offset(self, at: usize) -> Result<usize, Malformed> {
        Ok(self.u32(at)? as usize)
    }

    /// Reads each entry of a table, given where the table's length and offset are stored.
    pub fn table<T>(
        self,
        count_at: usize,
        offset_at: usize,
        entry_len: usize,
        mut entry: impl FnMut(usize) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        let first = self.offset(offset_at)?;
        (0..self.offset(count_at)?).map(|index| entry(first + index * entry_len)).collect()
    }

    /// The zero-terminated text whose offset is stored at `at`.
    pub fn name(self, at: usize) -> Result<&'a str, Malformed> {
        let rest = self.bytes.get(self.offset(at)?..).ok_or(Malformed(self.part))?;
        std::ffi::CStr::from_bytes_until_nul(rest).ok().and_then(|name| name.to_str().ok()).ok_or(Malformed(self.part))
    }
}

//! The RDEF chunk: a Shader Model 4 program's buffers, textures and samplers.

use super::bytes::{Malformed, Reader};

const CREATOR_AT: usize = 24;
const PADDING: u8 = 0xAB;

/// Turns the creator `vkd3d-shader 2.1 (Debian 2.1+ds-1)` into `vkd3d-shader 2.1`, as the engine's own copy of the
/// compiler signs, so that the bytes do not depend on who packaged it.
pub fn drop_packager(rdef: &mut Vec<u8>) -> Result<(), Malformed> {
    let reader = Reader::new(rdef, "RDEF chunk");
    let (at, creator) = (reader.offset(CREATOR_AT)?, reader.name(CREATOR_AT)?);
    let is_last_item = (at + creator.len() + 1).next_multiple_of(4) >= rdef.len();
    if let Some(len) = creator.find(" (").filter(|_| is_last_item && creator.starts_with("vkd3d-shader ")) {
        rdef.truncate(at + len);
        rdef.push(0);
        rdef.resize(rdef.len().next_multiple_of(4), PADDING);
    }
    Ok(())
}

//! A killed linker or a full disk leaves a file of the right length whose later part is zeros.

use crate::model::Reason;

/// Where the zeros at the end of `data` start. Of a sound file that reads only the last page or so.
pub fn start(data: &[u8]) -> u64 {
    let blocks = data.rchunks_exact(64).take_while(|block| **block == [0; 64]).count();
    let rest = &data[..data.len() - 64 * blocks];
    rest.iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1)
}

/// Fails if the zeros `cover` something that no sound file leaves blank.
pub fn refuse(cover: bool) -> Result<(), Reason> {
    let why = "its later part is all zeros, as a killed linker or a full disk leaves it";
    if cover { Err(Reason::damaged(why)) } else { Ok(()) }
}

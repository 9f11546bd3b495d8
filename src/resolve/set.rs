//! Objects and archive members that are resolved against everything in a set, in no order.

use crate::model::{Binary, Kind};
use itertools::Itertools;

/// The audited objects, then all else in the set that they could be linked with.
pub fn participants<'s, 'a>(
    audited: &'s [&'s Binary<'a>],
    set: &'s [Binary<'a>],
) -> impl Iterator<Item = &'s Binary<'a>> {
    let fits = |b: &&Binary| b.platform.fits(audited[0].platform) && b.kind != Kind::Program;
    audited.iter().copied().chain(set.iter().filter(fits)).unique_by(|b| b.id())
}

//! The causes that only a link line has.

use super::{Faults, Scene};
use crate::model::Finding;

pub fn find<'s, 'a>(_: &Scene<'s, 'a>, _: &mut Faults<'s, 'a>) -> Vec<Finding> {
    Vec::new()
}

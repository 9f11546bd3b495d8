//! LLD: members stay on offer, so the order of archives picks a definition but loses none.

use super::names::Name;
use super::select::{Candidate, Selector, extracted};
use super::table::{Definer, Use};
use crate::model::Inclusion;
use itertools::Itertools;

impl<'a> Selector<'_, '_, 'a> {
    pub fn lazily(&mut self) {
        // LLD resolves the names as they are, and wraps them afterwards.
        let wraps = std::mem::take(&mut self.table.wraps);
        for input in 0..self.named.len() {
            for candidate in self.candidates(input) {
                if self.is_on_demand(input) {
                    self.offer(candidate);
                } else {
                    self.take(candidate, Inclusion::Named);
                }
            }
        }
        for (&from, &(to, text)) in wraps.iter().sorted_by_key(|wrap| wrap.1.1) {
            self.redirect(from, to, text);
        }
        self.table.wraps = wraps;
    }

    /// The new name is wanted as strongly as the old one is bound, if the link has the old one.
    fn redirect(&mut self, from: Name, to: Name, text: &'a [u8]) {
        let old = self.table.slot(from);
        let strength = match (old.definer, old.binding) {
            (Definer::None, Use::None) => return,
            (Definer::Weak, _) | (Definer::None | Definer::Lazy | Definer::Library, Use::Weak) => {
                Use::Weak
            }
            _ => Use::Strong,
        };
        let new = self.table.slot_mut(to);
        new.binding = new.binding.max(strength);
        if old.by_objects != Use::None {
            new.by_objects = new.by_objects.max(strength);
        }
        if new.definer == Definer::Lazy && strength == Use::Strong {
            let member = Candidate::of(*new);
            self.take(member, extracted(old.referrer, text));
        }
    }

    fn offer(&mut self, member: Candidate) {
        let Some(names) = self.names(member) else { return };
        for (position, name) in names.all_definitions() {
            let is_wanted = self.table.wants(name, self.table.slot(name));
            let slot = self.table.slot_mut(name);
            if slot.definer == Definer::None && is_wanted {
                let inclusion = extracted(slot.referrer, names.symbol(position).name);
                return self.take(member, inclusion);
            } else if slot.definer == Definer::None {
                slot.bind(Definer::Lazy, member.input, member.member as u32);
            }
        }
    }

    /// Depth first, as LLD does it, since that decides between members that define one name.
    fn take(&mut self, candidate: Candidate, inclusion: Inclusion<'a>) {
        let mut stack = Vec::new();
        let mut next = Some((candidate, inclusion));
        loop {
            if let Some(index) = next.take().and_then(|(it, why)| self.include(it, why)) {
                let names = self.table.parts[index].names.clone();
                stack.push((index, 0..names.imports.len(), names));
            }
            let Some((index, positions, names)) = stack.last_mut() else { return };
            let Some(position) = positions.next() else {
                stack.pop();
                continue;
            };
            let (name, text) = self.table.refer(*index, names, position);
            let slot = self.table.slot(name);
            if slot.definer == Definer::Lazy && !names.module.imports[position].is_weak() {
                next = Some((Candidate::of(slot), extracted(*index as u32, text)));
            }
        }
    }
}

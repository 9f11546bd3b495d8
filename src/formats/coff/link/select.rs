//! link.exe, lld-link and MinGW: objects name further libraries and wants as they come in.

use super::requests::{Fallback, Request, Requests, Root};
use super::rules::Search;
use crate::model::coff::pointee;
use crate::model::{Inclusion, MissingLibrary, ModuleIndex};
use crate::resolve::link::names::{ArchiveNames, Name};
use crate::resolve::link::select::{Candidate, InputNames, Selector, extracted};
use crate::resolve::link::table::{Definer, Use};
use foldhash::HashSet;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

enum Task<'a> {
    Input(usize),
    Member(Candidate, Inclusion<'a>),
}

pub(super) struct CoffSelector<'w, 's, 't, 'a> {
    pub selector: &'w mut Selector<'s, 't, 'a>,
    pub requests: &'w mut Requests<'a>,
    queue: VecDeque<Task<'a>>,
    /// The names that a member has been queued for.
    pending: HashSet<Name>,
    /// The libraries that link.exe goes round.
    round: Vec<usize>,
    /// How many of the requests' exports have been asked for.
    pub exported: usize,
}

impl<'w, 's, 't, 'a> CoffSelector<'w, 's, 't, 'a> {
    pub fn new(selector: &'w mut Selector<'s, 't, 'a>, requests: &'w mut Requests<'a>) -> Self {
        let (queue, pending, round) = Default::default();
        Self { selector, requests, queue, pending, round, exported: 0 }
    }

    pub fn select(&mut self) {
        let requests = self.requests.of_command(self.selector.table);
        let (libraries, wants): (Vec<_>, _) =
            requests.into_iter().partition(|e| matches!(e, Request::Library(..)));
        self.run(wants);
        let line = 0..self.requests.libraries.given;
        match self.requests.rules.search {
            Search::InOrder => self.in_order(line),
            Search::Queued => {
                self.queue.extend(line.map(Task::Input));
                self.settle();
                self.run(libraries);
            }
            Search::Wrapping => {
                self.round.extend(line.clone().filter(|&input| self.selector.is_on_demand(input)));
                self.run(libraries);
                line.for_each(|input| self.add_whole(input));
            }
        }
        self.settle();
        if self.requests.rules.search != Search::InOrder {
            self.want_entry();
            while self.want_the_rest() | self.settle() {}
        }
        self.import_from_dlls();
    }

    fn add(&mut self, candidate: Candidate, inclusion: Inclusion<'a>) {
        let Some(index) = self.selector.include(candidate, inclusion) else { return };
        let names = self.selector.table.parts[index].names.clone();
        if names.module.is_linked() {
            return;
        }
        for position in 0..names.imports.len() {
            let (name, text) = self.selector.table.refer(index, &names, position);
            if !names.module.imports[position].is_weak() {
                self.fetch(name, text, index);
            }
        }
        let requests = self.requests.of_module(self.selector.table, index);
        self.run(requests);
    }

    /// An object, or every member of a library that is taken whole.
    fn add_whole(&mut self, input: usize) {
        if !self.selector.is_on_demand(input) {
            self.selector.candidates(input).for_each(|member| self.add(member, Inclusion::Named));
        }
    }

    fn run(&mut self, requests: Vec<Request<'a>>) {
        for request in requests {
            match request {
                Request::Want(root) => self.want(root),
                Request::Library(stem, _) if self.requests.ignores(&stem) => {}
                Request::Library(stem, by) => match self.requests.libraries.name(&stem) {
                    Some(Ok(input)) if self.requests.rules.search == Search::Wrapping => {
                        self.round.push(input)
                    }
                    Some(Ok(input)) => self.queue.push_back(Task::Input(input)),
                    Some(Err(missing)) => {
                        let missing = MissingLibrary { by: (by != 0).then_some(by), ..missing };
                        self.selector.table.resolution.missing_libraries.push(missing);
                    }
                    None => {}
                },
            }
        }
    }

    pub fn want(&mut self, root: Root<'a>) {
        self.requests.roots.push(root);
        self.seek(root);
    }

    /// Takes a member for the name if there is one, without making its absence an error.
    pub fn seek(&mut self, root: Root<'a>) {
        let slot = self.selector.table.slot_mut(root.name);
        if slot.by_objects != Use::Strong {
            (slot.by_objects, slot.binding, slot.referrer) =
                (Use::Strong, Use::Strong, root.by as u32);
        }
        self.fetch(root.name, root.text, root.by);
    }

    /// Queues the member that is on offer for a name.
    fn fetch(&mut self, name: Name, text: &'a [u8], by: ModuleIndex) {
        let slot = self.selector.table.slot(name);
        if slot.definer == Definer::Lazy && self.pending.insert(name) {
            self.queue.push_back(Task::Member(Candidate::of(slot), extracted(by as u32, text)));
        }
    }

    fn is_wanted(&self, name: Name) -> bool {
        let searches =
            |fallback: &Fallback| fallback.searches || self.requests.rules.weak_serves_only_weak;
        self.selector.table.slot(name).is_wanted()
            && self.requests.fallbacks.get(&name).is_none_or(searches)
    }

    /// Goes on until nothing more comes in, and tells whether anything did.
    pub fn settle(&mut self) -> bool {
        let start = self.selector.table.parts.len();
        while let Some(task) = self.queue.pop_front() {
            match task {
                Task::Member(member, inclusion) => self.add(member, inclusion),
                Task::Input(input) if self.selector.is_on_demand(input) => self.offer(input),
                Task::Input(input) => self.add_whole(input),
            }
        }
        let (mut next, mut idle) = (0, 0);
        while idle < self.round.len() {
            idle = if self.search(self.round[next]) { 0 } else { idle + 1 };
            next = (next + 1) % self.round.len();
        }
        self.selector.table.parts.len() > start
    }

    fn index(&self, input: usize) -> Option<Arc<ArchiveNames<'a>>> {
        match &self.selector.named[input] {
            InputNames::Archive(archive) => Some(archive.clone()),
            InputNames::Module(_) => None,
        }
    }

    fn offer(&mut self, input: usize) {
        let Some(names) = self.index(input) else { return };
        for (name, member, text) in names.entries() {
            let slot = self.selector.table.slot(name);
            if slot.definer == Definer::None && !self.requests.fallbacks.contains_key(&name) {
                let offer = self.selector.table.slot_mut(name);
                offer.bind(Definer::Lazy, input, member);
                if slot.is_wanted() {
                    self.fetch(name, text, slot.referrer as ModuleIndex);
                }
            }
        }
    }

    /// Reads a library's index until it gives no more, and tells whether it gave any.
    fn search(&mut self, input: usize) -> bool {
        let Some(names) = self.index(input) else { return false };
        self.selector.require_index(input, &names);
        let table = &self.selector.table;
        let auto_imports = table.plan.auto_imports();
        let start = table.parts.len();
        loop {
            let before = self.selector.table.parts.len();
            for (mut name, member, mut text) in names.entries() {
                let slot = self.selector.table.slot(name);
                // A pointer that nothing has mentioned is taken for the sake of what it points to.
                let is_unknown = slot.is_undefined() && slot.by_objects == Use::None;
                if let Some(target) = pointee(text).filter(|_| auto_imports && is_unknown) {
                    (name, text) = (self.selector.table.names.of(target), target);
                }
                if self.is_wanted(name) {
                    let inclusion = extracted(self.selector.table.slot(name).referrer, text);
                    self.add(Candidate { input, member: member as usize }, inclusion);
                }
            }
            if self.selector.table.parts.len() == before {
                return before > start;
            }
        }
    }

    fn in_order(&mut self, line: Range<usize>) {
        let groups = &self.selector.table.inputs.groups;
        for input in line {
            self.selector.assign(input..=input);
            self.add_whole(input);
            if self.selector.is_on_demand(input) {
                self.search(input);
            }
            if let Some(group) = groups.iter().find(|group| group.end == input + 1) {
                self.round =
                    group.clone().filter(|&input| self.selector.is_on_demand(input)).collect();
                self.settle();
                self.round.clear();
            }
        }
    }
}

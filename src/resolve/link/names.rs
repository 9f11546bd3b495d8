//! Names as small integers, hashed once for every link that a run resolves.

use crate::model::{Archive, Memo, Module, Symbol};
use hashbrown::HashTable;
use rayon::prelude::*;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// `name`, or `name@VERSION`, which is another name to a linker. Threads race for the numbers,
/// so nothing may depend on their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The names of a module's imports and definitions, in the same order.
pub struct ModuleNames<'a> {
    pub module: Arc<Module<'a>>,
    pub imports: Vec<Name>,
    pub definitions: Vec<Name>,
    /// `name@V` for each definition of `name@@V`, by its position.
    pub aliases: Vec<(u32, Name)>,
}

pub struct ArchiveNames<'a> {
    pub archive: Arc<Archive<'a>>,
    /// None for a member that cannot be read.
    pub members: Vec<Option<Arc<ModuleNames<'a>>>>,
    pub index: Vec<(Name, u32)>,
}

const SHARDS: usize = 256;

struct Entry<'a> {
    text: &'a [u8],
    hash: u32,
    name: Name,
}

/// A cache line each, so that threads do not slow each other.
#[derive(Default)]
#[repr(align(64))]
struct Shard<'a>(Mutex<HashTable<Entry<'a>>>);

pub struct Names<'a> {
    hasher: foldhash::fast::RandomState,
    shards: Vec<Shard<'a>>,
    versioned: Memo<(Name, &'a [u8]), Name>,
    count: AtomicU32,
    /// By address. Each entry holds its module, so that the address is never used again.
    modules: Memo<usize, Arc<ModuleNames<'a>>>,
    archives: Memo<usize, Arc<ArchiveNames<'a>>>,
}

impl Default for Names<'_> {
    fn default() -> Self {
        let (hasher, versioned, count, modules, archives) = Default::default();
        let shards = (0..SHARDS).map(|_| Shard::default()).collect();
        Self { hasher, shards, versioned, count, modules, archives }
    }
}

impl<'a> Names<'a> {
    pub fn count(&self) -> usize {
        self.count.load(Relaxed) as usize
    }

    fn next(&self) -> Name {
        Name(self.count.fetch_add(1, Relaxed))
    }

    pub fn of(&self, text: &'a [u8]) -> Name {
        // Entries keep their hash, so that growing a table reads no name again.
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let full = self.hasher.hash_one(text);
        let hash = full as u32;
        let shard = &self.shards[(full >> 32) as usize % SHARDS];
        let mut table = shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |entry: &Entry| entry.hash == hash && entry.text == text;
        let entry = table.entry(spread(hash), is_it, |entry| spread(entry.hash));
        entry.or_insert_with(|| Entry { text, hash, name: self.next() }).get().name
    }

    fn at_version(&self, name: Name, version: &'a [u8]) -> Name {
        self.versioned.get_or(&(name, version), || self.next())
    }

    pub fn of_module(&self, module: &Arc<Module<'a>>) -> Arc<ModuleNames<'a>> {
        self.modules.get_or(&Arc::as_ptr(module).addr(), || self.intern(module))
    }

    fn intern(&self, module: &Arc<Module<'a>>) -> Arc<ModuleNames<'a>> {
        let versioned = |symbol: &Symbol<'a>, name| {
            Some(self.at_version(name, module.version_of(symbol)?.name))
        };
        let import = |symbol: &Symbol<'a>| {
            let name = self.of(symbol.name);
            versioned(symbol, name).unwrap_or(name)
        };
        let mut aliases = Vec::new();
        let definition = |(at, symbol): (u32, &Symbol<'a>)| {
            let name = self.of(symbol.name);
            match versioned(symbol, name) {
                Some(versioned) if symbol.version.hidden => return versioned,
                Some(versioned) => aliases.push((at, versioned)),
                None => {}
            }
            name
        };
        let all = module.definitions.all();
        let definitions = (0..all.len() as u32).zip(all).map(definition).collect();
        let imports = module.imports.iter().map(import).collect();
        Arc::new(ModuleNames { module: module.clone(), imports, definitions, aliases })
    }

    pub fn of_archive(&self, archive: &Arc<Archive<'a>>) -> Arc<ArchiveNames<'a>> {
        self.archives.get_or(&Arc::as_ptr(archive).addr(), || {
            let members = archive.members.par_iter().with_min_len(8);
            let members: Vec<_> =
                members.map(|m| Some(self.intern(m.module.as_ref().ok()?))).collect();
            let index = self.index(archive.index.as_deref().unwrap_or_default(), &members);
            Arc::new(ArchiveNames { archive: archive.clone(), members, index })
        })
    }

    fn index(
        &self,
        entries: &[(&'a [u8], u32)],
        members: &[Option<Arc<ModuleNames<'a>>>],
    ) -> Vec<(Name, u32)> {
        let mut index = Vec::with_capacity(entries.len());
        for run in entries.chunk_by(|a, b| a.1 == b.1) {
            // A sound index repeats each member's definitions in order, which saves hashing them.
            let member = members[run[0].1 as usize].as_ref();
            for (at, &(text, position)) in run.iter().enumerate() {
                let known = member
                    .filter(|m| m.module.definitions.all().get(at).is_some_and(|s| s.name == text));
                if let Some(member) = known {
                    index.push((member.definitions[at], position));
                    continue;
                }
                let mut parts = text.splitn(2, |&byte| byte == b'@');
                let is_elf = member.is_some_and(|m| !m.module.versions.is_empty());
                let (plain, version) = if is_elf {
                    (parts.next().unwrap_or(text), parts.next())
                } else {
                    (text, None)
                };
                let name = self.of(plain);
                index.extend(
                    version.is_none_or(|v| v.starts_with(b"@")).then_some((name, position)),
                );
                index.extend(
                    version.map(|v| {
                        (self.at_version(name, v.strip_prefix(b"@").unwrap_or(v)), position)
                    }),
                );
            }
        }
        index
    }
}

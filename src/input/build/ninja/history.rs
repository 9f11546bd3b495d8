//! What Ninja recorded of earlier builds: each output's command, and each object's headers.
//! Both files are optional, and whatever of them cannot be read is unknown.

use crate::input::build::files::{locate, modified, read_bytes, read_text};
use crate::input::build::job::{LastRun, Newest};
use crate::model::text;
use foldhash::HashMap;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub struct History {
    command_hashes: HashMap<String, u64>,
    newest_headers: HashMap<PathBuf, Newest>,
}

impl History {
    /// `records` is the folder that holds the two files.
    pub fn read(folder: &Path, records: &Path) -> Self {
        let log = read_text(&records.join(".ninja_log")).unwrap_or_default();
        let deps = read_bytes(&records.join(".ninja_deps")).unwrap_or_default();
        Self { command_hashes: command_hashes(&log), newest_headers: newest_headers(&deps, folder) }
    }

    pub fn last_run(&self, output: &str, command: &str, response: &str) -> LastRun {
        let Some(&recorded) = self.command_hashes.get(output) else { return LastRun::Unknown };
        let hash = match response {
            "" => murmur(command.as_bytes()),
            _ => murmur(format!("{command};rspfile={response}").as_bytes()),
        };
        if hash == recorded { LastRun::SameCommand } else { LastRun::OtherCommand }
    }

    pub fn newest_header(&self, object: &Path) -> Option<Newest> {
        self.newest_headers.get(object).cloned()
    }
}

fn command_hashes(log: &str) -> HashMap<String, u64> {
    let mut lines = log.lines();
    // Later versions use another hash.
    if !matches!(lines.next(), Some("# ninja log v5" | "# ninja log v6")) {
        return HashMap::default();
    }
    let entry = |line: &str| {
        let mut fields = line.split('\t').skip(3);
        Some((fields.next()?.to_owned(), u64::from_str_radix(fields.next()?, 16).ok()?))
    };
    lines.filter_map(entry).collect()
}

/// The file is a run of records: a path, numbered in turn, or an output's number, a time and the
/// numbers of its inputs.
fn newest_headers(deps: &[u8], folder: &Path) -> HashMap<PathBuf, Newest> {
    let number = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
    let mut rest = deps.strip_prefix(b"# ninjadeps\n\x04\0\0\0").unwrap_or_default();
    let (mut paths, mut inputs) = (Vec::new(), HashMap::default());
    while let Some((head, tail)) = rest.split_first_chunk::<4>()
        && let Some((record, tail)) = tail.split_at_checked(number(head) & 0x7fff_ffff)
    {
        match (head[3] & 0x80, record.as_chunks::<4>().0) {
            (0, [name @ .., _check]) => {
                paths.push(locate(folder, text(name.as_flattened()).trim_end_matches('\0')));
            }
            (0x80, [output, _, _, headers @ ..]) => drop(inputs.insert(number(output), headers)),
            _ => break,
        }
        rest = tail;
    }
    let times: Vec<_> = paths.par_iter().map(|path| modified(path)).collect();
    let newest = |(output, headers): (usize, &[[u8; 4]])| {
        let dated = headers.iter().map(number).filter_map(|n| Some(((*times.get(n)?)?, n)));
        let (time, header) = dated.max()?;
        Some((paths.get(output)?.clone(), (time, paths[header].clone())))
    };
    inputs.into_iter().filter_map(newest).collect()
}

/// MurmurHash64A with Ninja's seed.
fn murmur(data: &[u8]) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let mix = |n: u64| n ^ (n >> 47);
    let (words, tail) = data.as_chunks::<8>();
    let mut hash = 0xdeca_fbad_deca_fbad ^ (data.len() as u64).wrapping_mul(M);
    for word in words {
        let word = mix(u64::from_le_bytes(*word).wrapping_mul(M)).wrapping_mul(M);
        hash = (hash ^ word).wrapping_mul(M);
    }
    if !tail.is_empty() {
        let word = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = (hash ^ word).wrapping_mul(M);
    }
    mix(mix(hash).wrapping_mul(M))
}

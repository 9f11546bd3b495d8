//! Changes to a link command that several causes propose.

use crate::catalog::folder_of;
use crate::causes::Scene;
use crate::causes::faults::Gap;
use crate::causes::library_not_reachable::origin_path;
use crate::causes::nearby::link_flag;
use crate::model::{
    Addition, Binary, Edit, Fix, Format, ModuleId, Stage, Words, file_name, shell_word,
};
use crate::read::Contents;
use crate::resolve::link::Link;
use crate::resolve::link::plan::{Item, Step};
use itertools::Itertools;
use std::path::Path;

pub fn flags(words: &[&str]) -> Addition {
    Addition::Linker(words.iter().map(|word| (*word).to_owned()).collect())
}

pub fn surround(words: &Words, before: &[&str], after: &[&str]) -> Vec<Edit> {
    vec![
        Edit::InsertBefore(words.clone(), flags(before)),
        Edit::InsertAfter(words.clone(), flags(after)),
    ]
}

/// From the first of the user's inputs to the last, if no group stands among them already.
pub fn all_inputs(link: &Link) -> Option<Words> {
    let list = &link.inputs.list;
    let mut words = list.iter().filter_map(|input| input.words.clone());
    let first = words.next()?;
    let span =
        words.fold(first, |span, words| span.start.min(words.start)..span.end.max(words.end));
    (!link.plan.has_user_group()).then_some(span)
}

/// The words of the last input that one of these references comes from, if all are the user's.
pub fn last_referrer(link: &Link, gaps: &[Gap]) -> Option<Words> {
    let words = gaps
        .iter()
        .map(|gap| link.input_of(link.resolution.index_of(gap.binary())?)?.words.clone());
    words.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|words| words.end)
}

/// A path from here, as the command would spell it.
pub fn spell_path(scene: &Scene, link: &Link, path: &Path) -> String {
    let (files, folder) = (&scene.catalog.files, &link.plan.folder);
    let path = match path.strip_prefix(folder) {
        Ok(inside) => inside.to_owned(),
        Err(_) => files.normal_path(folder_of(path)).join(file_name(path)),
    };
    let path = path.to_string_lossy();
    // A file must not read as an option or a response file.
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.into_owned() }
}

/// `-lNAME` if that would find this very library, or else its path.
fn spell_library(scene: &Scene, link: &Link, provider: &Binary) -> String {
    let flag = link_flag(&provider.path);
    let finds_it = |name: &str| {
        let found = link.inputs.folders.library(scene.catalog, name, false).ok()?;
        Some(match found.contents.ok()? {
            Contents::Module(module) => ModuleId::of(&module) == provider.id(),
            Contents::Archive(archive) => archive
                .members
                .iter()
                .flat_map(|m| &m.module)
                .any(|m| ModuleId::of(m) == provider.id()),
            Contents::Script(_) => true,
        })
    };
    let folders = &link.inputs.folders.list;
    let name = file_name(&provider.path);
    let first = folders
        .iter()
        .map(|folder| folder.path.join(&name))
        .find(|path| scene.catalog.exists(path));
    if link.plan.linker.is_msvc() {
        let is_found = first.is_some_and(|path| scene.catalog.files.tidy(&path) == *provider.path);
        if is_found { name } else { spell_path(scene, link, &provider.path) }
    } else if flag.strip_prefix("-l").and_then(finds_it) == Some(true) {
        flag
    } else {
        spell_path(scene, link, &provider.path)
    }
}

/// Ways to put a library or object on the line.
pub fn add_input(scene: &Scene, link: &Link, provider: &Binary, gaps: &[Gap]) -> Vec<Fix> {
    let word = spell_library(scene, link, provider);
    let (shown, input) = (shell_word(&word).into_owned(), Addition::Input(word));
    // AddressSanitizer stops a program in which its runtime is not the first library.
    if let Some(words) = all_inputs(link).filter(|_| gaps[0].name().starts_with(b"__asan_")) {
        let text = format!("add {shown} before every other input");
        return vec![Fix::edit(text, vec![Edit::InsertBefore(words, input)])];
    }
    let mut fixes = Vec::new();
    // An archive that follows its last user still comes before whatever it needs itself.
    let is_archive = provider.member.is_some()
        && gaps[0].resolution.stage == Stage::Link
        && !link.plan.linker.is_msvc();
    if let Some(words) = last_referrer(link, gaps).filter(|_| is_archive) {
        fixes.push(Fix::edit(
            format!("add {shown} after what uses it"),
            vec![Edit::InsertAfter(words, input.clone())],
        ));
    }
    fixes.push(Fix::edit(format!("add {shown} at the end"), vec![Edit::Append(input)]));
    fixes
}

/// A way to have `flag`, a `-l` that finds nothing, find this library.
pub fn add_folder(scene: &Scene, link: &Link, flag: &str, library: &Binary) -> Fix {
    let path = spell_path(scene, link, &library.path);
    let is_flag = |item: &&Item| matches!(&item.step, Step::Library(name) if flag.strip_prefix("-l") == Some(name));
    // `-lfoo` does not find `libfoo.so.1`.
    if file_name(&library.path).contains(".so.") && !flag.starts_with("-l:") {
        let uses = link.plan.items.iter().filter(is_flag).filter_map(|item| item.words.clone());
        return replace(uses, flag, path);
    }
    add_folder_of(scene, link, &library.path)
}

/// For a `-l` that finds only a shared library, where static ones are asked for.
pub fn leave_static(link: &Link, flag: &str) -> Fix {
    let name = flag.strip_prefix("-l").unwrap_or(flag);
    let is_users = |item: &Item| item.words.is_some() && item.step == Step::Library(name.into());
    match link.plan.items.iter().any(is_users) {
        true => Fix::advice(format!(
            "install or build lib{name}.a, or link {flag} without -static or -Bstatic"
        )),
        false => Fix::edit(
            "add -Wl,-Bdynamic at the end, for the libraries that the compiler adds",
            vec![Edit::Append(flags(&["-Bdynamic"]))],
        ),
    }
}

/// Puts a file's folder on the library path.
pub fn add_folder_of(scene: &Scene, link: &Link, file: &Path) -> Fix {
    let path = spell_path(scene, link, file);
    let folder = folder_of(Path::new(&path)).display();
    let (word, addition): (_, fn(String) -> Addition) = match link.plan.linker.is_msvc() {
        true => (format!("/LIBPATH:{folder}"), |word| Addition::Linker(vec![word])),
        false => (format!("-L{folder}"), Addition::Input),
    };
    Fix::edit(format!("add {}", shell_word(&word)), vec![Edit::Append(addition(word))])
}

/// Writes a path in place of each use of a `-l`.
pub fn replace(uses: impl Iterator<Item = Words>, flag: &str, path: String) -> Fix {
    let swap = |words: Words| {
        [Edit::InsertAfter(words.clone(), Addition::Input(path.clone())), Edit::Remove(words)]
    };
    Fix::edit(
        format!("write {} in place of {flag}", shell_word(&path)),
        uses.unique().flat_map(swap).collect(),
    )
}

/// Ways to have the output find a library when it is loaded.
pub fn reach(
    scene: &Scene,
    link: &Link,
    library: &Binary,
    asker: &Binary,
    wanted: Priority,
) -> Vec<Fix> {
    // A Windows binary has no search path of its own.
    if library.platform.format == Format::Coff {
        let (name, folder) = (link.output.name(), folder_of(&library.path).display());
        let or_path = if matches!(wanted, Priority::Last) {
            format!(", or put {folder} on PATH")
        } else {
            String::new()
        };
        return vec![Fix::advice(format!("copy {} beside {name}{or_path}", library.label()))];
    }
    let entry = origin_path(scene, &link.output.path, folder_of(&library.path));
    let rpath = flags(&["-rpath", &entry]);
    let add = match wanted {
        Priority::First => {
            Edit::InsertBefore(link.plan.first_argument..link.plan.first_argument + 1, rpath)
        }
        Priority::Last => Edit::Append(rpath),
    };
    let text = format!("add -Wl,-rpath,{}", shell_word(&entry));
    let inherited = Fix::edit(
        format!(
            "{text} -Wl,--disable-new-dtags, which holds for every library and comes first in the search"
        ),
        vec![add.clone(), Edit::Append(flags(&["--disable-new-dtags"]))],
    );
    if asker.id() == link.output.id() {
        return vec![Fix::edit(text, vec![add]), inherited];
    }
    // RUNPATH serves only the output's own needs, so the library has to become one of them.
    let word = spell_library(scene, link, library);
    let text = format!(
        "{text}, and link {} under --no-as-needed so that the output loads it itself",
        shell_word(&word)
    );
    let direct = [
        flags(&["--push-state", "--no-as-needed"]),
        Addition::Input(word),
        flags(&["--pop-state"]),
    ];
    vec![Fix::edit(text, [add].into_iter().chain(direct.map(Edit::Append)).collect()), inherited]
}

/// Where a new folder goes in the output's search path.
#[derive(Clone, Copy)]
pub enum Priority {
    First,
    Last,
}

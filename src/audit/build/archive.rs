//! The archive that an archive step would write.

use crate::catalog::Catalog;
use crate::model::{Archive, Member, Reason, Result, file_name};
use crate::read::{self, Contents};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub fn predict<'a>(catalog: &Catalog<'a>, files: &[PathBuf], indexed: bool) -> Result<Archive<'a>> {
    let members: Vec<_> = files.par_iter().map(|file| members(catalog, file)).collect();
    let members: Vec<_> =
        members.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let modules =
        members.iter().zip(0..).filter_map(|(member, at)| Some((member.module.as_ref().ok()?, at)));
    let index = modules.flat_map(|(module, at)| {
        module.definitions.all().iter().map(move |symbol| (symbol.name, at))
    });
    Ok(Archive { index: indexed.then(|| index.collect()), members })
}

/// One object, or all those of an archive that is merged in.
fn members<'a>(catalog: &Catalog<'a>, file: &Path) -> Result<Vec<Member<'a>>> {
    let is_archive = file.extension().is_some_and(|end| end == "a" || end == "lib");
    if is_archive && let Contents::Archive(archive) = catalog.open(file)? {
        let copy =
            |member: &Member<'a>| Member { name: member.name, module: member.module.clone() };
        return Ok(archive.members.iter().map(copy).collect());
    }
    let (name, data) = (catalog.arena.keep(file_name(file)), catalog.bytes(file)?);
    // The catalog's own module is shared, and has no member name.
    let module = match read::contents(data, catalog.arena, &|_| Err(Reason::Foreign)) {
        Ok(Contents::Module(mut module)) => {
            Arc::get_mut(&mut module).into_iter().for_each(|module| module.member = Some(name));
            Ok(module)
        }
        Err(reason) if read::is_binary(data) => return Err(reason.at(file)),
        _ if data.is_empty() => return Err(Reason::Empty.at(file)),
        _ => Err(Reason::Foreign),
    };
    Ok(vec![Member { name, module }])
}

//! Seeded random link graphs: objects, static libraries and DLLs that use each other.

use crate::common::Dir;
use fastrand::Rng;
use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolchain {
    LldLink,
    MinGw,
}

/// Names that start with `f` are functions, and the rest are data.
const NAMES: &[&str] = &[
    "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12", "f13", "d0",
    "d1", "d2", "d3", "d4", "d5",
];

pub struct Graph {
    pub dir: Dir,
    pub command: String,
    /// The output is a program that wine can start.
    pub runs: bool,
}

pub fn generate(toolchain: Toolchain, seed: u64) -> Graph {
    let mut rng = Rng::with_seed(seed);
    let arch = match (rng.u8(..10), toolchain) {
        (0 | 1, _) => "i686",
        (2, Toolchain::LldLink) => "aarch64",
        _ => "x86_64",
    };
    let mut names = NAMES.to_vec();
    rng.shuffle(&mut names);
    let libraries = rng.usize(..4);
    let (dir, script) = (Dir::new(), String::new());
    let mut builder = Builder {
        toolchain,
        arch,
        rng,
        dir,
        script,
        unclaimed: names,
        libraries,
        sources: vec![],
        in_dlls: vec![],
    };
    let (command, program) = builder.link();
    builder.compile();
    Graph { dir: builder.dir, command, runs: program && arch == "x86_64" }
}

struct Builder {
    toolchain: Toolchain,
    arch: &'static str,
    rng: Rng,
    dir: Dir,
    /// What to run once the sources are compiled.
    script: String,
    /// Names that nothing defines yet.
    unclaimed: Vec<&'static str>,
    in_dlls: Vec<&'static str>,
    libraries: usize,
    sources: Vec<(String, Vec<&'static str>)>,
}

fn is_function(name: &str) -> bool {
    name.starts_with('f')
}

impl Builder {
    fn msvc(&self) -> bool {
        self.toolchain == Toolchain::LldLink
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    /// Mostly a name that something defines, so that many graphs link.
    fn name(&mut self) -> &'static str {
        let name = NAMES[self.rng.usize(..NAMES.len())];
        let again = self.unclaimed.len() < NAMES.len() && self.unclaimed.contains(&name);
        if again && !self.one_in(50) { self.name() } else { name }
    }

    /// The name as an object's symbol table has it.
    fn symbol(&mut self) -> String {
        format!("{}{}", if self.arch == "i686" { "_" } else { "" }, self.name())
    }

    fn claim(&mut self, most: usize) -> Vec<&'static str> {
        let mut names = Vec::new();
        for _ in 0..self.rng.usize(1..=most) {
            let fresh = if self.one_in(10) { None } else { self.unclaimed.pop() };
            let name = fresh.unwrap_or_else(|| self.name());
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    fn object(&mut self, stem: String) -> String {
        let names = self.claim(2);
        self.sources.push((stem.clone(), names));
        format!("{stem}.o")
    }

    fn definition(&mut self, name: &str) -> String {
        let body = if is_function(name) { "(void) { return 1; }" } else { " = 1;" };
        match (self.rng.u8(..14), is_function(name)) {
            (0, _) if self.one_in(2) => format!("__attribute__((weak)) int {name}{body}"),
            (1, _) if self.one_in(2) => format!("__attribute__((used)) static int {name}{body}"),
            (2, _) => format!("__declspec(dllexport) int {name}{body}"),
            (3 | 4, false) => format!("__declspec(selectany) int {name}{body}"),
            (5 | 6, false) => format!("int {name};"),
            _ => format!("int {name}{body}"),
        }
    }

    fn pragma(&mut self) -> String {
        let directive = match self.rng.u8(..16) {
            0 => format!("/include:{}", self.symbol()),
            1 | 2 => format!("/alternatename:{}={}", self.symbol(), self.symbol()),
            3 | 4 if self.libraries > 0 => {
                format!("/defaultlib:a{}", self.rng.usize(..self.libraries))
            }
            5 => format!("/failifmismatch:level={}", self.rng.u8(..2)),
            _ => return String::new(),
        };
        format!("#pragma comment(linker, \"{directive}\")\n")
    }

    fn source(&mut self, stem: &str, defined: &[&'static str]) -> String {
        let mut source = if self.msvc() { self.pragma() } else { String::new() };
        let (mut uses, mut seen) = (String::new(), defined.to_vec());
        for name in defined {
            writeln!(source, "{}", self.definition(name)).unwrap();
        }
        for _ in 0..self.rng.usize(..4) {
            let name = self.name();
            if seen.contains(&name) {
                continue;
            }
            seen.push(name);
            let how = match self.rng.u8(..10) {
                0 if self.one_in(2) => "__attribute__((weak))",
                1 if self.one_in(2) => "__declspec(dllimport)",
                2..7 if self.in_dlls.contains(&name) => "__declspec(dllimport)",
                _ => "",
            };
            let (list, call) = if is_function(name) { ("(void)", "()") } else { ("", "") };
            writeln!(source, "{how} extern int {name}{list};").unwrap();
            write!(uses, " + {name}{call}").unwrap();
        }
        writeln!(source, "int use_{stem}(void) {{ return 0{uses}; }}").unwrap();
        if stem == "o0" {
            source += "int main(int count) { volatile int no = 0; return no ? use_o0() : 0; }\n";
            source += "void *__stdcall __delayLoadHelper2(void *a, void *b) { return 0; }\n";
        }
        source
    }

    fn compile(&mut self) {
        for (stem, defined) in std::mem::take(&mut self.sources) {
            let source = self.source(&stem, &defined);
            self.dir.write(&format!("{stem}.c"), source);
        }
        let compiler = match self.toolchain {
            Toolchain::LldLink => format!("clang --target={}-pc-windows-msvc", self.arch),
            Toolchain::MinGw => format!("{}-w64-mingw32-gcc", self.arch),
        };
        let split = if self.one_in(2) { "-ffunction-sections -fdata-sections" } else { "" };
        let script = format!("{compiler} -w -fcommon {split} -c *.c\n{}", self.script);
        self.dir.write("build.sh", &script).sh(&script);
    }

    fn archive(&mut self, n: usize) -> String {
        let members: Vec<_> =
            (0..self.rng.usize(1..4)).map(|m| self.object(format!("a{n}m{m}"))).collect();
        let members = members.join(" ");
        let (line, word) = match self.toolchain {
            Toolchain::LldLink => {
                (format!("llvm-lib /out:a{n}.lib {members}"), format!("a{n}.lib"))
            }
            Toolchain::MinGw => {
                (format!("{}-w64-mingw32-ar rcs liba{n}.a {members}", self.arch), format!("-la{n}"))
            }
        };
        writeln!(self.script, "{line}").unwrap();
        let toolchain = self.toolchain;
        match toolchain {
            Toolchain::LldLink if self.one_in(8) => format!("/wholearchive:{word}"),
            Toolchain::LldLink if self.one_in(8) => format!("/defaultlib:a{n}"),
            Toolchain::LldLink if self.one_in(12) => format!("/nodefaultlib:{word}"),
            Toolchain::MinGw if self.one_in(8) => {
                format!("-Wl,--whole-archive {word} -Wl,--no-whole-archive")
            }
            _ => word,
        }
    }

    /// A DLL and its import library. Some are then replaced by an older DLL, or lost.
    fn dll(&mut self, n: usize) -> String {
        let (mut source, mut exports) = (String::new(), Vec::new());
        for (ordinal, name) in (20..).zip(self.claim(3)) {
            self.in_dlls.push(name);
            let (body, data) = match is_function(name) {
                true => ("(void) { return 1; }", ""),
                false => (" = 1;", " DATA"),
            };
            writeln!(source, "int {name}{body}").unwrap();
            let number = if self.one_in(6) { format!(" @{ordinal} NONAME") } else { String::new() };
            exports.push(format!("{name}{number}{data}\n"));
        }
        source += "int other(void) { return 0; }\n";
        self.dir.write(&format!("s{n}.c"), source);
        self.dir.write(&format!("s{n}.def"), format!("EXPORTS\nother @1\n{}", exports.concat()));
        self.dir
            .write(&format!("old{n}.def"), format!("EXPORTS\nother @1\n{}", exports[1..].concat()));
        let (msvc, arch) = (self.msvc(), self.arch);
        let link = |def: &str, implib: &str| match msvc {
            true => format!("lld-link /dll /noentry s{n}.o /def:{def}{n}.def /implib:{implib}.lib"),
            false => format!(
                "{arch}-w64-mingw32-ld --shared -e0 s{n}.o {def}{n}.def -o s{n}.dll --out-implib lib{implib}.dll.a"
            ),
        };
        writeln!(self.script, "{}", link("s", &format!("s{n}"))).unwrap();
        match self.rng.u8(..10) {
            0 | 4 => writeln!(self.script, "{}", link("old", "unused")).unwrap(),
            1 => writeln!(self.script, "mv s{n}.dll lost{n}").unwrap(),
            2 | 3 if !msvc => return format!("s{n}.dll"),
            2 if msvc => return format!("s{n}.lib /delayload:S{n}.dll"),
            _ => {}
        }
        if msvc { format!("s{n}.lib") } else { format!("-ls{n}") }
    }

    fn link(&mut self) -> (String, bool) {
        let mut inputs: Vec<_> = (0..self.rng.usize(..3)).map(|n| self.dll(n)).collect();
        inputs.extend((0..self.libraries).map(|n| self.archive(n)).collect::<Vec<_>>());
        self.rng.shuffle(&mut inputs);
        if !self.msvc() && self.one_in(2) {
            inputs = vec![format!("-Wl,--start-group {} -Wl,--end-group", inputs.join(" "))];
        }
        for n in 0..self.rng.usize(1..4) {
            let at = if self.one_in(4) { self.rng.usize(..=inputs.len()) } else { 0 };
            inputs.insert(at, self.object(format!("o{n}")));
        }
        let program = !self.one_in(4);
        let mut words = vec![match (self.toolchain, program) {
            (Toolchain::LldLink, true) => {
                "lld-link /entry:main /subsystem:console /out:out.exe".into()
            }
            (Toolchain::LldLink, false) => "lld-link /dll /noentry /out:out.dll".into(),
            (Toolchain::MinGw, true) => format!("{}-w64-mingw32-gcc -L. -o out.exe", self.arch),
            (Toolchain::MinGw, false) => {
                format!("{}-w64-mingw32-gcc -L. -shared -o out.dll", self.arch)
            }
        }];
        words.extend(inputs);
        for _ in 0..self.rng.usize(..3) {
            words.push(if self.msvc() { self.msvc_flag() } else { self.mingw_flag() });
        }
        (words.join(" "), program)
    }

    fn definition_file(&mut self) -> &'static str {
        let text = format!(
            "EXPORTS\n  {}\n  renamed={}\n  away=kernel32.Sleep\n",
            self.name(),
            self.name()
        );
        self.dir.write("out.def", text);
        "out.def"
    }

    fn msvc_flag(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => format!("/include:{}", self.symbol()),
            1 | 2 => format!("/alternatename:{}={}", self.symbol(), self.symbol()),
            3 => format!("/export:{}", self.name()),
            4 => format!("/def:{}", self.definition_file()),
            5 => "/nodefaultlib".into(),
            6 => "/opt:noref".into(),
            7 => "/force:multiple".into(),
            8 if self.in_dlls.is_empty() => "/wholearchive".into(),
            _ => "/debug".into(),
        }
    }

    fn mingw_flag(&mut self) -> String {
        match self.rng.u8(..8) {
            0 => format!("-u {}", self.symbol()),
            1 => "-Wl,--disable-auto-import".into(),
            2 => self.definition_file().into(),
            3 => "-Wl,--gc-sections".into(),
            4 => "-Wl,--allow-multiple-definition".into(),
            5 => "-Wl,--export-all-symbols".into(),
            6 => format!("-Wl,--require-defined={}", self.symbol()),
            _ => "-s".into(),
        }
    }
}

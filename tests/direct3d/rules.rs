//! The rules of Direct3D 9's validator, checked on vkd3d's listing of the code. vkd3d itself enforces none of them.

use std::collections::HashSet;

/// Each broken rule, with its line.
pub fn broken(listing: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut written = HashSet::new();
    for line in listing.lines().skip(1).filter(|line| !line.starts_with("def")) {
        let (opcode, operands) = line.split_once(' ').unwrap_or((line, ""));
        let opcode = opcode.split('_').next().unwrap();
        let operands: Vec<_> = operands.split(", ").filter(|text| !text.is_empty()).map(Operand::parse).collect();
        let (dest, sources) = match opcode {
            "if" | "else" | "endif" | "texkill" => (None, operands.as_slice()),
            _ => (operands.first(), &operands[1..]),
        };
        let mut require = |holds: bool, rule: &str| found.extend((!holds).then(|| format!("{rule}: {line}")));
        let from = |files: &'static str| sources.iter().filter(move |source| source.is_in(files));
        let registers = |files| from(files).map(|source| source.register).collect::<HashSet<_>>().len();

        require(opcode != "if" || listing.starts_with("vs"), "pixel flow control");
        require(registers("vt") <= 1, "input ports");
        let most_reads = if line.contains("c[") { 1 } else { 2 };
        require(opcode == "sincos" || (registers("c") <= 1 && from("c").count() <= most_reads), "constant ports");
        if opcode.starts_with("tex") {
            let files = if opcode == "texkill" { "r" } else { "rt" };
            require(
                sources[0].is_in(files) && sources[0].components == "xyzw" && !line.contains('-'),
                "texture operand",
            );
        }
        if let Some(dest) = dest {
            require(opcode == "mov" || !dest.register.starts_with("oC"), "colour output");
            require(opcode != "sincos" || (dest.is_in("r") && dest.register != sources[0].register), "sincos result");
        }
        let lanes = match opcode {
            "texld" | "dp2add" => "xy",
            "texldb" | "texldp" => "xyw",
            "dp3" => "xyz",
            "dp4" => "xyzw",
            _ => dest.map_or("xyzw", |dest| dest.components),
        };
        let is_written =
            |source: &Operand| lanes.chars().all(|lane| written.contains(&(source.register, source.read(lane))));
        require(from("r").all(is_written), "uninitialised read");
        written
            .extend(dest.iter().flat_map(|dest| dest.components.chars().map(|component| (dest.register, component))));
    }
    found
}

struct Operand<'a> {
    register: &'a str,
    components: &'a str,
}

impl<'a> Operand<'a> {
    fn parse(text: &'a str) -> Operand<'a> {
        let text = text.trim_start_matches('-');
        let (register, components) = text.rsplit_once('.').unwrap_or((text, "xyzw"));
        Operand { register, components }
    }

    fn is_in(&self, files: &str) -> bool {
        self.register.starts_with(|file| files.contains(file))
    }

    /// A listing gives one component for all lanes, or all four.
    fn read(&self, lane: char) -> char {
        self.components.chars().take("xyzw".find(lane).unwrap() + 1).last().unwrap()
    }
}

//! The engine project's `.fomain`: its effect packs and its bake settings.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fofx_format::sections::{Document, Entry};
use fofx_format::{Span, value};
use fofx_proto::address::is_fomain;

use super::pack::{Pack, PackSpec};
use super::reader::{ConfigFile, Reader, display};

pub struct Fomain {
    pub file: ConfigFile,
    folder: PathBuf,
}

impl Fomain {
    pub fn find(configured: Option<&Path>, reader: &mut Reader) -> Result<Option<Fomain>> {
        let root = reader.root;
        let found: Vec<PathBuf> = match configured {
            Some(path) => vec![root.join(path)],
            None => reader.list(root).into_iter().filter(|path| is_fomain(path) && path.is_file()).collect(),
        };
        match &found[..] {
            [] => Ok(None),
            [path] => match reader.read(path)? {
                Some(file) => Ok(Some(Fomain { file, folder: path.parent().unwrap_or(root).to_owned() })),
                None => bail!("there is no {}", path.display()),
            },
            [first, second, ..] => {
                let (first, second) = (display(first, root), display(second, root));
                bail!("there are both {first} and {second}: choose one with `fomain = \"{first}\"` in fofxd.toml")
            }
        }
    }

    /// The packs that run the `Effect` baker, in order.
    pub fn packs(&self, reader: &mut Reader) -> Result<Vec<Pack>> {
        self.check_characters()?;
        let mut packs = Vec::new();
        for section in Document::parse(&self.file.text).sections.iter().filter(|it| it.name == "ResourcePack") {
            let entries = section.entries();
            let entry = |key: &str| entries.iter().find(|entry| entry.key == key && !entry.value.is_empty());
            let list = |key: &str| entry(key).map(words).unwrap_or_default();
            let patterns = |key: &str| list(key).into_iter().map(|(pattern, _)| pattern.to_owned()).collect();
            let is_on = |key: &str| entry(key).is_some_and(|entry| value::boolean(&entry.value) == Some(true));
            if let Some((_, span)) =
                list("Bakers").into_iter().find(|(word, _)| word.contains('\t') && word.contains("Effect"))
            {
                return Err(self
                    .file
                    .error(span, "the engine does not split a list at a tab: put a space between the bakers"));
            }
            if !list("Bakers").iter().any(|(baker, _)| *baker == "Effect") {
                continue;
            }
            let Some(name) = entry("Name") else {
                return Err(self.file.error(section.header, "this pack has no `Name`"));
            };
            let spec = PackSpec {
                name: (&name.value, name.value_span),
                folders: list("InputDirs"),
                archives: list("InputFiles"),
                include: patterns("IncludePatterns"),
                exclude: patterns("ExcludePatterns"),
                for_client: !is_on("ServerOnly") && !is_on("MapperOnly"),
            };
            packs.push(spec.resolve(&self.file, &self.folder, reader)?);
        }
        if packs.is_empty() {
            bail!(
                "{} has no [ResourcePack] with `Effect` among its `Bakers`: add one, or a [[pack]] to fofxd.toml",
                self.file.name
            );
        }
        Ok(packs)
    }

    /// The engine takes an invisible character for part of a name, so a pack with one would silently not be a pack.
    fn check_characters(&self) -> Result<()> {
        let is_invisible = |c: char| {
            !matches!(c, ' ' | '\t') && (c.is_control() || c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}'))
        };
        let text = &self.file.text;
        let lines =
            text.lines().filter(|line| line.contains("ResourcePack") || line.contains("Bakers") || line.contains('\0'));
        let code = lines.map(|line| line.split('#').next().unwrap_or(line).trim_end_matches('\r'));
        let Some(found) = code.flat_map(|line| line.matches(is_invisible)).next() else { return Ok(()) };
        let cause = match found {
            "\r" => "a line ends in a lone carriage return: save the file with LF or CRLF line endings".to_owned(),
            _ => format!(
                "the engine takes the invisible character {} for part of a name: remove it",
                found.escape_unicode()
            ),
        };
        Err(self.file.error(Span::of(found, text), cause))
    }

    /// A root setting of the `Baking` group, with `$ENV{}` and `$FILE{}` filled in.
    pub fn baking_setting(&self, name: &str, reader: &mut Reader) -> Result<Option<String>> {
        let entries = Document::parse(&self.file.text).sections[0].entries();
        let is_it = |entry: &&Entry| entry.key.strip_prefix("Baking.").unwrap_or(&entry.key) == name;
        let Some(entry) = entries.iter().rfind(is_it).filter(|entry| !entry.value.is_empty()) else { return Ok(None) };
        let mut pieces = entry.value.split('$');
        let mut value = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let reference = piece.split_once('{').and_then(|(kind, rest)| Some((kind, rest.split_once('}')?)));
            let (filled, rest) = match reference {
                Some(("ENV", (variable, rest))) => (std::env::var(variable).ok(), rest),
                Some(("FILE", (path, rest))) => {
                    (reader.read(&self.folder.join(path))?.map(|it| it.text.trim().to_owned()), rest)
                }
                _ => (Some("$".to_owned()), piece),
            };
            value += &filled
                .ok_or_else(|| self.file.error(entry.value_span, format!("`${piece}` names nothing that exists")))?;
            value += rest;
        }
        Ok(Some(value))
    }
}

fn words(entry: &Entry) -> Vec<(&str, Span)> {
    value::words(&entry.value).map(|word| (word, entry.span_of(word))).collect()
}
